"""A running game in the terminal, line by line as its records come."""

from quarkmind.cli.common.screen import Part, Screen
from quarkmind.cli.game.timeline import TIER_STYLES, print_drills, print_verdict
from quarkmind.model.game import wording
from quarkmind.model.game.advice import (
    Action,
    Advice,
    Advisory,
    Commentary,
    Compliance,
    Outcome,
    Route,
)
from quarkmind.model.game.clock import game_time
from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.review import Briefing, Notice, Review
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK


class Ticker:
    def __init__(self, screen: Screen, commentary: bool) -> None:
        self._screen = screen
        self._commentary = commentary
        self._open: dict[str, Advice] = {}

    def show(self, envelope: Envelope) -> None:
        screen = self._screen
        match record := envelope.value:
            case Briefing(setup=setup):
                screen.heading(wording.title(setup), f"{setup.matchup} · {setup.map}")
                if setup.mode == "coach":
                    coach = f"{record.coach.title()}, {PLAYBOOK.coaches[record.coach].style}"
                    screen.line(f"Coach: {coach}  ", (record.reason, "dim"))
            case Route():
                name = record.strategy.replace("_", " ")
                screen.line(f"Strategy: {name}  ", (record.reason, "dim"))
            case Advice():
                self._open[record.id] = record
                self._line(record, ("▶ ", TIER_STYLES[record.tier]), (record.text, "bold"))
            case Outcome() if advice := self._open.pop(record.advice, None):
                print_verdict(screen, _clock(record), advice, record, dated=True)
            case Advisory():
                who = f"◇ {record.advisor.title()} advisor: "
                self._line(record, (who, TIER_STYLES[record.role]), record.text)
            case Commentary() if self._commentary:
                self._line(record, ("· ", "dim"), (record.text, "dim"))
            case Action(kind="move" | "scout", to=place) if place:
                who = "Army" if record.kind == "move" else "Scout"
                self._line(
                    record, ("→ ", "green"), f"{who} to {place.replace('_', ' ')}: {record.reason}"
                )
            case Notice():
                self._line(record, ("! ", "yellow"), record.text)
            case Compliance():
                screen.line()
                screen.line("  ", wording.tally(record))
            case Review():
                screen.heading(wording.result(record))
                print_drills(screen, "Your drills from last time", record.verdicts)
                print_drills(screen, "Drills for your next game", record.drills)

    def _line(self, record: GameEvent, *parts: Part) -> None:
        self._screen.line(_clock(record), *parts)


def _clock(record: GameEvent) -> Part:
    return f"{game_time(record.loop):>7}  ", "dim"


class Scoreboard:
    """One line for each game."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._note = ""

    def show(self, envelope: Envelope) -> None:
        match record := envelope.value:
            case Route():
                self._note = record.strategy.replace("_", " ")
            case Compliance():
                checked = record.endorsed + record.challenged
                self._note = f"{record.coach.title()}: {record.endorsed} of {checked} endorsed"
            case Review():
                against = f"{record.game:<28}vs {record.setup.opponents[0].name:<8}"
                self._screen.line((against, "dim"), f"{wording.result(record):<18}", self._note)
