"""Moves a format-1 game in progress into the rows of the durable operators."""

from collections import defaultdict
from typing import Any

from quarkmind.model.game.moments import RANK
from quarkmind.model.game.tables import row_name
from quarkmind.model.record import FOREVER
from quarkmind.operators.game.coach.pacing import ANY_TOPIC
from quarkmind.operators.game.remarks.commentary import ANY_REACTION

TABLES = tuple(
    f"game.{name}"
    for name in (
        *("deadlines", "questions", "compliance", "watches", "chronicles", "paces", "booths"),
        *("councils", "core.conditions", "core.phases", "core.arcs", "core.advice_rates"),
        *("core.advice_cooldowns", "core.commentary_cooldowns", "core.advisory_cooldowns"),
    )
)

# Format 1 kept when a cooldown ends, and format 2 when it began. These were the lengths, in loops.
_ADVICE = {"crisis": 150, "strategic": 110, "economic": 110}
_COMMENTARY, _ADVISORY = 110, 448
_PHASE = 672


def upgrade(key: str, rows: defaultdict[str, dict[str, Any]]) -> None:
    """Rewrite one player's rows in place."""
    for game, deadline in rows["game.deadlines"].items():
        deadline["payload"] = {"game": game}
    for name, question in rows["game.questions"].items():
        rows["game.questions"][name] = {"at": FOREVER, "request": question | {"id": name}}
    for game, tally in rows["game.compliance"].items():
        rows["game.compliance"][game] = {"panes": {"0": tally}, "at": FOREVER}
    for game, state in rows["game.watches"].items():
        held = {"since": state.pop("since"), "standing": state.pop("standing")}
        if held["since"]:
            rows["game.core.conditions"][game] = held
    for game, state in rows["game.chronicles"].items():
        phase, arc = state.pop("phase"), state.pop("arc")
        rows["game.core.phases"][game] = _window(phase, phase["since"] + _PHASE)
        rows["game.core.arcs"][game] = _window(arc, FOREVER)
    for game, pace in rows["game.paces"].items():
        _upgrade_pace(game, pace, rows)
    for game, state in rows["game.booths"].items():
        reacted = {"since": state["quiet_until"] - _COMMENTARY}
        rows["game.core.commentary_cooldowns"][row_name(game, ANY_REACTION)] = reacted
        rows["game.booths"][game] = {}  # the arcs now hold what its counters did
    for game, state in rows["game.councils"].items():
        for role, until in state.pop("quiet_until").items():
            rows["game.core.advisory_cooldowns"][row_name(game, role)] = {
                "since": until - _ADVISORY
            }


def _window(period: dict[str, Any], closes: int) -> dict[str, Any]:
    return {"panes": {str(period["since"]): period}, "at": closes}


def _upgrade_pace(game: str, pace: dict[str, Any], rows: defaultdict[str, dict[str, Any]]) -> None:
    cooldowns, tier = rows["game.core.advice_cooldowns"], pace.pop("tier")
    since = pace.pop("quiet_until") - _ADVICE[tier]
    cooldowns[row_name(game, ANY_TOPIC)] = {"since": since, "rank": RANK[tier]}
    for topic, said in pace.pop("said").items():
        cooldowns[row_name(game, topic)] = {"since": said["loop"], "times": said["times"]}
    rows["game.core.advice_rates"][game] = {"uses": [[loop, []] for loop in pace.pop("recent")]}
