"""Adds up a rehearsal from its records, in memory that grows only with its hours of talk."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from quarkmind.model.chat.decisions import Action, Attention, Intent, Observation, Refusal
from quarkmind.model.chat.events import Join, Message, Place
from quarkmind.model.chat.topics import CHAT_REPLIES
from quarkmind.model.llm import EMBED, LIST_TOOLS, STOCK, TOOL, ModelReply
from quarkmind.model.mind.records import MIND_REPLIES
from quarkmind.model.record import DAY, HOUR, DeadLetter
from quarkmind.model.rehearsal import Rehearsal, Scene, Scenes, Trouble, TroubleKind
from quarkmind.model.topic import Envelope
from quarkmind.operators.chat.acting import SIGN
from quarkmind.services.rehearsal.counts import HelpTally, Spending
from quarkmind.services.rehearsal.outcomes import EvenSample, Outcomes, Rank, answered_by
from quarkmind.services.rehearsal.period import Talk

MOST_SCENES = {"answers": 240, "unprompted": 60}

_NO_LANGUAGE_MODEL = (EMBED, TOOL, LIST_TOOLS)
_TROUBLE_KINDS: dict[str, TroubleKind] = {
    "budget": "budget",
    **dict.fromkeys(("malformed", "refused", "truncated"), "answer"),
}
_RARE = 0.05  # of the decisions, at most
_LENGTH_OF_REST = re.compile(r" for \d+ min$")
_FAILED = "the model gave no usable answer"


class Tally:
    """Listens to a replay. `finish` ends it."""

    def __init__(self) -> None:
        self.channels: defaultdict[str, list[Talk]] = defaultdict(list)
        """The hours in which messages were heard. A thread's short life counts in its channel."""
        self.names: dict[str, str] = {}
        """Of those channels."""
        self.spending = Spending()
        self.spoke: Counter[tuple[str, str]] = Counter()
        """By character, and `answers` or `unprompted`."""
        self._outcomes = Outcomes()
        self._desk = HelpTally(self._outcomes.is_at_help_desk)
        self._scenes = {kind: EvenSample[Scene](most) for kind, most in MOST_SCENES.items()}
        self._by_day: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._did: Counter[str] = Counter()
        self._held_back: Counter[str] = Counter()
        self._calls: Counter[str] = Counter()
        self._troubles: dict[str, Trouble] = {}
        self._modes: dict[str, str] = {}  # of the cast, by user id
        self._deciding: dict[str, str] = {}  # channels, by open decision
        self._woke_in: dict[str, str] = {}  # the last, by character
        self._heard_in = ""
        self._latest: Message | None = None
        self._stands_in_for: str | None = None
        self._unheard = self._own = 0
        self._is_heard = self._stock = False
        self._handlers: dict[type, Callable[[Any], None]] = {
            Message: self._arrive,
            Attention: self._attend,
            Join: self._join,
            Observation: self._wake,
            Intent: self._intend,
            Action: self._act,
            Refusal: self._refuse,
            MIND_REPLIES.holds: self._pay,
            CHAT_REPLIES.holds: self._pay,
            DeadLetter: lambda letter: self._note_trouble("processor", letter.at, letter.cause),
        }

    def __call__(self, envelopes: Sequence[Envelope]) -> None:
        handlers = self._handlers
        for envelope in envelopes:
            if handle := handlers.get(type(envelope.value)):
                handle(envelope.value)
        self._desk.add(envelopes)

    def finish(self, history: Callable[[], Iterable[Envelope]], late: int = 0) -> Rehearsal:
        """`history` is read again only if a scene lacks a message that it answers."""
        ignored = self._outcomes.finish()
        answers, unprompted = (
            Scenes(_completed(sample.items(), history), sample.total)
            for sample in self._scenes.values()
        )
        # Its own messages get no attention, so nothing tells whether one is a repeat.
        own = 0 if self._unheard and not self.channels else self._own
        unusable = self._troubles.get("answer")
        rare = unusable if unusable and unusable.times <= _RARE * self._calls["decide"] else None
        return Rehearsal(
            heard=self._outcomes.heard + Counter(own=own),
            repeats=self._unheard + self._own - own,
            late=late,
            first=min((hours[0].first for hours in self.channels.values()), default=None),
            last=max((hours[-1].last for hours in self.channels.values()), default=None),
            did=self._did,
            answered=self._outcomes.answered,
            answers=answers,
            unprompted=unprompted,
            by_day=dict(self._by_day),
            ignored=ignored,
            held_back=self._held_back,
            calls=self._calls,
            troubles=[trouble for trouble in self._troubles.values() if trouble is not rare],
            rare_trouble=rare,
            desk=self._desk.finish(),
            stock=self._stock,
            stands_in_for=self._stands_in_for,
        )

    def _join(self, join: Join) -> None:
        self._modes[join.user] = join.mode

    def _arrive(self, message: Message) -> None:
        if mode := self._modes.get(message.author.id):
            if mode == "as":
                self._own += 1
                self._stands_in_for = message.author.name
            self._outcomes.add(message)
        else:  # a repeat, unless attention follows
            self._latest, self._is_heard = message, False
            self._unheard += 1

    def _attend(self, attention: Attention) -> None:
        if (message := self._latest) is None or message.id != attention.message:
            return  # one character heard another
        if not self._is_heard:
            self._is_heard = True
            self._unheard -= 1
            self._outcomes.add(message)
            self._heard_in = _channel(message.channel)
            hours = self.channels[self._heard_in]
            if not hours or hours[-1].last // HOUR < message.at // HOUR:
                hours.append(Talk(0, message.at, message.at))
                self.names[self._heard_in] = message.channel.parent_name or message.channel.name
            hours[-1].messages += 1
            hours[-1].last = max(hours[-1].last, message.at)
        self._outcomes.attend(attention)

    def _wake(self, seen: Observation) -> None:
        self._deciding[seen.id] = self._woke_in[seen.character] = _channel(seen.channel)
        if seen.help_desk:
            self._outcomes.join(seen.asked)

    def _intend(self, intent: Intent) -> None:
        self._deciding.pop(intent.decision, None)
        if intent.failure and intent.failure.kind == "malformed":  # the calls themselves succeeded
            self._note_trouble("answer", intent.at, intent.failure.detail)

    def _spent_on(self, reply: ModelReply) -> str:
        """Background work follows from the last decision. A silent channel causes nothing."""
        own = (its for name, its in self._deciding.items() if f"{reply.id}/".startswith(f"{name}/"))
        channel = next(own, self._woke_in.get(reply.account, ""))
        hours = self.channels.get(channel)
        return channel if hours and reply.at - hours[-1].last < DAY else self._heard_in

    def _act(self, action: Action) -> None:
        if action.role or (action.stock and action.text == SIGN):  # neither is an answer
            return
        kind = "unprompted" if action.need else "answers"
        self._did[action.kind] += 1
        self.spoke[action.character, kind] += 1
        self._by_day[action.at // DAY][kind] += 1
        self._outcomes.decide(answered_by(action), Rank.ANSWERED, action.character)
        self._scenes[kind].add(self._outcomes.scene(action))

    def _refuse(self, refusal: Refusal) -> None:
        self._did["wait" if refusal.is_choice else "refusal"] += 1
        # Without a provider's words or the length of a rest, there are few distinct reasons.
        failed = refusal.layer == "model" and not refusal.is_choice
        reason = _FAILED if failed else _LENGTH_OF_REST.sub("", refusal.reason)
        if self._outcomes.is_at_help_desk(refusal):
            self._outcomes.join(refusal.messages)
        if refusal.messages:
            rank = Rank.WAITED if refusal.waits or refusal.is_choice else Rank.REFUSED
            self._outcomes.decide(refusal.messages, rank, refusal.character, reason)
        else:
            self._held_back[reason] += 1

    def _pay(self, reply: ModelReply) -> None:
        if reply.purpose in _NO_LANGUAGE_MODEL:
            return
        self._calls[reply.purpose] += 1
        self._stock |= reply.model == STOCK
        if self._heard_in:
            self.spending.add(reply, self._spent_on(reply))
        if (failure := reply.failure) and failure.kind != "erased":
            self._note_trouble(_TROUBLE_KINDS.get(failure.kind, "model"), reply.at, failure.detail)

    def _note_trouble(self, kind: TroubleKind, at: int, cause: str) -> None:
        so_far = self._troubles.get(kind) or Trouble(kind, 0, at, cause)
        self._troubles[kind] = so_far._replace(times=so_far.times + 1)


def _channel(place: Place) -> str:
    return place.parent if place.kind == "thread" and place.parent else place.id


def _completed(scenes: list[Scene], history: Callable[[], Iterable[Envelope]]) -> list[Scene]:
    def lacking(scene: Scene) -> set[str]:
        return {*answered_by(scene.action)} - {message.id for message in scene.asked}

    if not (wanted := {name for scene in scenes for name in lacking(scene)}):
        return scenes
    records = (envelope.value for envelope in history())
    found = {one.id: one for one in records if type(one) is Message and one.id in wanted}

    def complete(scene: Scene) -> Scene:
        if not (older := [found[name] for name in lacking(scene) if name in found]):
            return scene
        return Scene(scene.action, (), (*sorted(older, key=lambda one: one.at), *scene.asked))

    return [complete(scene) for scene in scenes]
