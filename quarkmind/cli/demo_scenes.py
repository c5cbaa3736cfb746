"""The scenes of `quarkmind demo` that are simulated: weeks of growth, and a practice game."""

import random
from collections.abc import Iterator

from quarkmind.cli.chat.portrait import draw_evolution
from quarkmind.cli.common.output import Printer
from quarkmind.cli.game.timeline import Gatherer, print_review
from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.mind.records import Evolution, Signal, describe_temperament
from quarkmind.model.record import DAY, HOUR, MINUTE, Event, Tick
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.model.wording import plural
from quarkmind.operators.mind.growth.weights import UNFORMED, GrowthTables, present_manner
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.services.game.practice import Fixture, Practice
from quarkmind.streams.sources.exports.history import stand_in_id

_KEY, _PLACE = replayed_key("102"), Place(id="300", name="allotment")
_MONDAY = 1_773_014_400_000  # 9 March 2026, in the server of the sample chat
_WEEKS = 3
_PEOPLE = [
    Author(id=str(21 + n), name=name) for n, name in enumerate(("seedling", "mulch", "trowel"))
]
_QUESTION = "Slugs ate my beans. What now?"
_LINES = (
    "I had a rough day, thanks for being so kind about my tomatoes",
    "we have a new neighbour on our plot, can you help me welcome them to the community?",
    "my family came to dig with me and it made me feel so warm",
    "I worry about our oldest member, how do we support a friend who won't ask?",
    "I think we grow better together, and I care about this lot",
    "my seedlings died, I could use some comfort from my friends",
)
SAMPLE = Fixture("coach", 7, "rush", coach="instructor", heed=0.6, limit=7 * LOOPS_PER_MINUTE)


class _Diary:
    """Prints each evolution, and keeps the count of signals and the latest answer."""

    def __init__(self, printer: Printer) -> None:
        self._screen, self.signals = printer.screen, 0
        self.answer: Action | None = None

    def show(self, envelope: Envelope) -> None:
        if isinstance(envelope.value, Evolution):
            draw_evolution(self._screen, envelope.value)
        elif isinstance(envelope.value, Action):
            self.answer = envelope.value
        self.signals += isinstance(envelope.value, Signal)


def show_growth(replay: Replay, printer: Printer, character: Character) -> None:
    diary = printer.view = _Diary(printer)
    quiet = character.but(restraint=character.restraint.but(unprompted=False))
    join = Join(at=_MONDAY, server=_KEY, character=quiet, user=stand_in_id(quiet), mode="rehearsal")
    printer.say((f"Each day, gardeners tell {character.name} things like: “{_LINES[0]}”", "dim"))
    replay.run([Envelope(EVENTS, _KEY, join)])
    printer.say(("  At first  ", "bold"), _manner(replay, character, _MONDAY))
    _ask(replay, printer, diary, join.user, _MONDAY + HOUR)
    for week in range(_WEEKS):
        diary.signals, end = 0, _MONDAY + (week + 1) * 7 * DAY
        events = [*_week(join.user, end - 7 * DAY), Tick(at=end - 1)]
        replay.run(Envelope(EVENTS, _KEY, event) for event in events)
        signals = f"({plural(diary.signals, 'signal')}) "
        printer.say(
            (f"  Week {week + 1}    ", "bold"), signals + _manner(replay, character, end - 1)
        )
    _ask(replay, printer, diary, join.user, end + HOUR)
    tables = replay.runner.tables(GrowthTables, _KEY)
    temperament = tables.dispositions.get(character.key, UNFORMED).temperament
    printer.say(("  Behaves   ", "bold"), describe_temperament(temperament))
    printer.say((f"  Used      {printer.take_model_summary()}", "dim"))


def _ask(replay: Replay, printer: Printer, diary: _Diary, user: str, at: int) -> None:
    asked = Message(
        at=at, id=str(at), channel=_PLACE, author=_PEOPLE[0], text=_QUESTION, mentions=[user]
    )
    replay.run(Envelope(EVENTS, _KEY, event) for event in (asked, Tick(at=at + MINUTE)))
    if answer := diary.answer:
        printer.say((f"{'':12}{asked.author.name}: ", "bold"), _QUESTION)
        who = f"{'':12}{answer.character}{' (stock line)' * answer.stock}: "
        printer.say((who, "bold green"), (answer.text, "green"))


def _week(user: str, monday: int) -> Iterator[Event]:
    chance = random.Random(monday)
    for day in range(7):
        for hour in (19,) if monday == _MONDAY else (9, 19):
            for minute, text in enumerate(chance.sample(_LINES, 4)):
                at = monday + day * DAY + hour * HOUR + minute * MINUTE // 2
                author = chance.choice(_PEOPLE)
                yield Message(
                    at=at, id=str(at), channel=_PLACE, author=author, text=text, mentions=[user]
                )


def _manner(replay: Replay, character: Character, at: int) -> str:
    """The sentence about itself that its prompts now carry."""
    tables = replay.runner.tables(GrowthTables, _KEY)
    grown, window = tables.dispositions.get(character.key), tables.signals.get(character.key)
    return present_manner(character.disposition, grown, window, at // DAY)


def show_sample_game(replay: Replay, printer: Printer) -> None:
    """Coach a simulated student through a practice game. `printer` must listen to `replay`."""
    practice = Practice()
    printer.view = gatherer = Gatherer()
    printer.also.append(practice.hear)
    practice.play(replay, SAMPLE)
    printer.also.remove(practice.hear)
    printer.view = None
    if gatherer.log:  # with --json there is none
        print_review(printer.screen, gatherer.log)
