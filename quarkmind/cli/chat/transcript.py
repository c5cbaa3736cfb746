"""Chat, as a person reads it."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from quarkmind.cli.common.screen import Part, Screen
from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action, Attention, NeedChange, Refusal
from quarkmind.model.chat.events import Join, Message, Place
from quarkmind.model.record import DAY, SECOND
from quarkmind.model.topic import Envelope

_MARKS: dict[str, Part] = {
    "direct": ("● ", "bold magenta"),
    "elevated": ("◐ ", "cyan"),
    "ambient": ("· ", "dim"),
    "own": ("◆ ", "green"),
}
_RANK = list(_MARKS)
_NOTE = " " * 11
_NAMES_KEPT = 500


class Transcript:
    """Each message with its attention mark, and what the characters did or held back."""

    def __init__(self, screen: Screen, live: bool = False) -> None:
        self._screen, self._live = screen, live
        self._message: Message | None = None  # held until its attention is known
        self._mark: str | None = None
        self._seats: dict[str, Join] = {}  # by user id
        self._places: dict[str, Place] = {}
        self._authors: dict[str, str] = {}  # by message id
        self._heading: tuple[str, int] | None = None
        self._handlers: dict[type, Callable[[Any], None]] = {
            Join: self._join,
            Message: self._hold,
            Attention: self._attend,
            NeedChange: self._need,
            Action: self._act,
            Refusal: self._refuse,
        }

    def show(self, envelope: Envelope) -> None:
        if handle := self._handlers.get(type(envelope.value)):
            handle(envelope.value)

    def legend(self) -> None:
        parts = [part for name in _RANK[:3] for part in (_MARKS[name], (f"{name}   ", "dim"))]
        self._screen.line(*parts, _MARKS["own"], ("the character   (times are UTC)", "dim"))

    def release(self) -> None:
        """Print the message in hand."""
        message, mark, self._message, self._mark = self._message, self._mark, None, None
        if message is None:
            return
        member = self._seats.get(message.author.id)
        if member and member.mode != "as":
            return  # its action has been shown
        mark = "own" if member else mark
        if mark:
            text = " ".join([message.text, *(f"[{a.name}]" for a in message.attachments)]).strip()
            faint = mark == "ambient"
            name = (f"{message.author.name[:32]}: ", "dim bold" if faint else "bold")
            time = self._when(message.channel.id, message.at)
            self._screen.line(time, _MARKS[mark], name, (text, "dim" if faint else "none"))

    def note(self, text: str, style: str = "dim italic") -> None:
        self.release()
        self._screen.line(_NOTE, (text, style))

    def _join(self, join: Join) -> None:
        self._seats[join.user] = join

    def _hold(self, message: Message) -> None:
        self.release()
        self._message = None if self._live and message.id in self._authors else message
        self._places[message.channel.id] = message.channel
        self._authors[message.id] = message.author.name
        if len(self._authors) > _NAMES_KEPT:
            del self._authors[next(iter(self._authors))]

    def _attend(self, attention: Attention) -> None:
        if self._message and self._message.id == attention.message:
            self._mark = min(attention.attention, self._mark or "ambient", key=_RANK.index)
            if self._live:  # each character's gateway brings the message by itself
                self.release()

    def _need(self, change: NeedChange) -> None:
        if change.reason == "urgent with time":
            self.note(f"{change.character} wakes: {change.need} is at {change.after:.0f}")

    def _act(self, action: Action) -> None:
        self.release()
        whom = self._authors.get(action.target or "", "")[:32]
        verb = ACTION_KINDS[action.kind].verb.format(whom)
        notes = ["would say"] * (action.mode in ("as", "shadow"))
        notes += [f"pings {action.role}"] if action.role else ["stock line"] * action.stock
        self._screen.line(
            self._when(action.channel, action.at),
            _MARKS["own"],
            (action.character, "bold green"),
            (verb.removesuffix(" to "), "green"),
            (f" ({', '.join(notes)})" if notes else "", "dim"),
            (": ", "green"),
            (action.text, "green"),
        )

    def _refuse(self, refusal: Refusal) -> None:
        if refusal.is_choice:
            self.note(f"{refusal.character} chooses to wait")
        else:
            cause = f"({refusal.layer}): {refusal.reason}"
            self.note(f"{refusal.character} holds back {cause}", "yellow")

    def _when(self, channel: str, at: int) -> Part:
        """The time of day, under a new heading if the channel or the day has changed."""
        if self._heading != (channel, at // DAY):
            self._heading = (channel, at // DAY)
            place = self._places.get(channel) or Place(id=channel, name=channel)
            title = f"DM with {place.name}" if place.kind == "dm" else f"#{place.name}"
            self._screen.heading(title, f"{datetime.fromtimestamp(at / SECOND, UTC):%a %d %b %Y}")
        minutes, seconds = divmod(at % DAY // SECOND, 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02} ", "dim"
