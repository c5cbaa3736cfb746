"""From format 1 to format 2, whose timers, windows and waits are the durable operators' rows."""

from typing import Any

from quarkmind.model.record import DAY, FOREVER, HOUR, NEVER
from quarkmind.runtime.migration.format_2 import Rows

# Format 1 kept when a cooldown ends, and format 2 when it began. These were the lengths, in loops.
_ADVICE = {"crisis": 150, "strategic": 110, "economic": 110}
_COMMENTARY, _ADVISORY = 110, 448
_PHASE = 672


_RANK = {"economic": 0, "strategic": 1, "crisis": 2}


def upgrade(rows: Rows) -> None:
    for step in (_chat, _mind, _game):
        step(rows)


def _chat(rows: Rows) -> None:
    deadlines, rows["chat.deadlines"] = rows["chat.deadlines"], {}
    for name, deadline in deadlines.items():
        kind, _, character = name.partition("/")
        if kind in ("heartbeat", "idle"):
            payload = {"type": kind} | ({"character": character} if character else {})
            rows["chat.deadlines"][name] = deadline | {"payload": payload}

    if any(member.get("mode") in ("live", "shadow") for member in rows["chat.seats"].values()):
        # It falls due at once, and then finds out what kind of key this is.
        timer = {"at": rows["chat.clock"]["clock"]["now"]}
        rows["chat.deadlines"]["retention"] = timer | {"payload": {"type": "retention"}}

    for name, state in rows["chat.focus"].items():
        waiting, since = state.pop("waiting", []), state.pop("waiting_since", NEVER)
        if waiting:
            rows["chat.core.bursts"][name] = deadlines.get(f"wake/{name}", {"at": FOREVER}) | {
                "since": since,
                "items": waiting,
            }

    for name, decision in rows["chat.decisions"].items():
        rows["chat.decisions"][name] = deadlines.get(f"lost/{name}", {}) | {"request": decision}

    for character, allowance in rows["chat.allowances"].items():
        rows["chat.allowances"][character] = {"uses": allowance.get("answers", [])}
        if reason := allowance.get("objection"):
            rows["chat.core.objections"][character] = {"reason": reason}
        for name in ("addressed", "acted", "unprompted", "floor"):
            if (since := allowance.get(f"{name}_at", NEVER)) != NEVER:
                times = allowance.get("unanswered", 0) if name == "floor" else 1
                rows["chat.core.cooldowns"][f"{name}/{character}"] = {
                    "since": since,
                    "times": times,
                }


def _mind(rows: Rows) -> None:
    for name, question in rows["mind.questions"].items():
        rows["mind.questions"][name] = {"request": question}
    for name, job in rows["mind.jobs"].items():
        until = job["idle"]["at"] + 12 * HOUR if job["idle"]["live"] else FOREVER
        rows["mind.jobs"][name] = {"at": until, "request": job}
    for window in rows["mind.signals"].values():
        if days := window.get("days"):
            window["at"] = (max(map(int, days)) + 1) * DAY


def _game(rows: Rows) -> None:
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
        rows["game.core.commentary_cooldowns"][f"{game}/any"] = reacted
        rows["game.booths"][game] = {}  # the arcs now hold what its counters did
    for game, state in rows["game.councils"].items():
        for role, until in state.pop("quiet_until").items():
            rows["game.core.advisory_cooldowns"][f"{game}/{role}"] = {"since": until - _ADVISORY}


def _window(period: dict[str, Any], closes: int) -> dict[str, Any]:
    return {"panes": {str(period["since"]): period}, "at": closes}


def _upgrade_pace(game: str, pace: dict[str, Any], rows: Rows) -> None:
    cooldowns, tier = rows["game.core.advice_cooldowns"], pace.pop("tier")
    since = pace.pop("quiet_until") - _ADVICE[tier]
    cooldowns[f"{game}/any"] = {"since": since, "rank": _RANK[tier]}
    for topic, said in pace.pop("said").items():
        cooldowns[f"{game}/{topic}"] = {"since": said["loop"], "times": said["times"]}
    rows["game.core.advice_rates"][game] = {"uses": [[loop, []] for loop in pace.pop("recent")]}
