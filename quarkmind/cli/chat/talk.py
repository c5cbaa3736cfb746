"""A direct-message conversation in the terminal."""

import sys
from contextlib import nullcontext, suppress

from quarkmind.cli.chat.passages import load_pages
from quarkmind.cli.common.output import Printer, say_if_no_model
from quarkmind.cli.common.screen import Screen, notify
from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Intent, Refusal
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import LONGEST_MESSAGE, Event, Tick
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.streams.sources.exports.history import stand_in_id
from quarkmind.wall_clock import wall_clock

_YOU = Author(id="terminal", name="You")
_NO_LIMIT = 1_000_000


class _Answers:
    def __init__(self, screen: Screen, name: str) -> None:
        self._screen, self._name = screen, name

    def show(self, envelope: Envelope) -> None:
        match envelope.value:
            case Action(text=text):
                self._screen.line((f"{self._name}: ", "bold green"), text)
            case Refusal(layer=layer, reason=reason):
                self._screen.line((f"{self._name} holds back ({layer}): {reason}", "yellow"))
            case Intent(kind="wait", failure=None):
                self._screen.line((f"{self._name} says nothing.", "dim italic"))


def converse(settings: Settings, character: Character, as_json: bool) -> None:
    """Take turns until the input ends. Each line is answered before the next is read."""
    printer = Printer(as_json)
    printer.view = _Answers(printer.screen, character.name)
    user = stand_in_id(character)
    settings = settings.model_copy(update={"home": settings.lasting_home})
    key, place = replayed_key(f"talk-{user}"), Place(id=f"talk-{user}", kind="dm", private=True)
    interactive = sys.stdin.isatty() and not as_json
    if interactive:
        with suppress(ImportError):
            import readline  # noqa: F401 (gives input() editing and history, except on Windows)

    with open_replay(settings, printer, [character]) as replay:

        def send(*events: Event) -> None:
            replay.run(Envelope(EVENTS, key, event) for event in events)

        load_pages(replay, [character])
        say_if_no_model(settings, [character])
        notify(f"Talking with {character.name}; kept in {settings.home}. End with Ctrl-C.")
        at = wall_clock()
        send(Join(at=at, server=key, character=_one_to_one(character), user=user, mode="rehearsal"))
        while (text := _next_line("You: " if interactive else "")) is not None:
            if len(text) > LONGEST_MESSAGE:
                notify(f"That is over the limit of {LONGEST_MESSAGE:,} characters.", "red")
            elif text:
                at = max(wall_clock(), at + 1)
                message = Message(at=at, id=str(at), channel=place, author=_YOU, text=text)
                with printer.screen.console.status("") if interactive else nullcontext():
                    send(message, Tick(at=at))
    if not as_json:
        notify(printer.take_model_summary())


def _one_to_one(character: Character) -> Character:
    """At a prompt, a turn ends with Enter and nobody else is kept waiting."""
    return character.but(
        allow_dms=True,
        roles=(),
        perception=character.perception.but(burst_quiet_seconds=0),
        restraint=character.restraint.but(
            answers_per_minute=_NO_LIMIT, answers_per_person=_NO_LIMIT, quiet_hours=None
        ),
    )


def _next_line(prompt: str) -> str | None:
    try:
        return input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        return None
