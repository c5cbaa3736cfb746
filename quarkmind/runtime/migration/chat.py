"""The chat processor's rows, from format 1."""

from quarkmind.model.record import FOREVER, NEVER
from quarkmind.runtime.migration.rows import Rows

TABLES = tuple(
    f"chat.{name}"
    for name in (
        *("seats", "clock", "deadlines", "focus", "decisions", "allowances"),
        *("core.bursts", "core.cooldowns", "core.objections"),
    )
)


def upgrade(key: str, rows: Rows) -> None:
    deadlines, rows["chat.deadlines"] = rows["chat.deadlines"], {}
    for name, deadline in deadlines.items():
        kind, _, character = name.partition("/")
        if kind in ("heartbeat", "idle"):
            payload = {"type": kind} | ({"character": character} if character else {})
            rows["chat.deadlines"][name] = deadline | {"payload": payload}

    if any(member.get("mode") in ("live", "shadow") for member in rows["chat.seats"].values()):
        # It falls due at once, and then finds out what kind of key this is.
        timer = {"at": rows["chat.clock"]["clock"]["now"], "live": True}
        rows["chat.deadlines"]["retention"] = timer | {"payload": {"type": "retention"}}

    for name, state in rows["chat.focus"].items():
        waiting, since = state.pop("waiting", []), state.pop("waiting_since", NEVER)
        if waiting:
            member = rows["chat.seats"].get(name.partition("/")[2], {})
            held = {"at": FOREVER, "live": member.get("mode") in ("live", "shadow")}
            rows["chat.core.bursts"][name] = deadlines.get(f"wake/{name}", held) | {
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
