"""From format 2 to format 3, in which each feature has tables of its own, under plain names."""

from collections import defaultdict
from typing import Any, TypeAlias

Rows: TypeAlias = defaultdict[str, dict[str, Any]]
"""One key's parsed rows, by stored table name and row name. A step edits it in place."""

_WERE_CORE = {
    "chat": "early notices cooldowns reminders latest_turns quotes key_lines temperaments "
    "objections commands summary_requests help bursts summaries",
    "mind": "searches people",
    "game": "matches timings prompt_cooldowns prompt_rates conditions phases arcs builds_so_far "
    "advice_cooldowns advice_rates outlines commentary_cooldowns advisory_cooldowns past_drills "
    "builds",
}
_RENAMED = {
    **{f"{p}.core.{name}": f"{p}.{name}" for p, its in _WERE_CORE.items() for name in its.split()},
    "chat.seats": "chat.members",
    "chat.focus": "chat.channel_states",
    "chat.allowances": "chat.answers",
    "chat.core.spend": "chat.dm_spend",
    "mind.core.gaps": "chat.gaps",
    "mind.shelves": "mind.memory_progress",
    "game.core.tolls": "game.losses",
    "game.watches": "game.moments",
    "game.chronicles": "game.summaries",
    "game.paces": "game.waiting_moments",
    "game.booths": "game.stories",
    "game.councils": "game.advisories",
}
# Features shared these two tables. The start of a row's name says whose it is, and what it becomes.
_SPLIT = {
    "chat.deadlines": {
        "heartbeat": ("chat.heartbeat", "heartbeat"),
        "retention": ("chat.retention", "retention"),
        "idle/": ("chat.idle_timers", ""),
        "help/": ("chat.help_timers", ""),
        "restriction/": ("chat.restriction_timers", ""),
    },
    "chat.core.cooldowns": {
        "skew/": ("chat.skew_cooldowns", ""),
        "addressed/": ("chat.idle_cooldowns", ""),
        "alert/": ("chat.alerts", ""),
        "no model/": ("chat.summary_cooldowns", "no model/"),
        "summary failed/": ("chat.summary_cooldowns", "summary failed/"),
    },
}
_TAKEN = {*_RENAMED.values(), *(new for split in _SPLIT.values() for new, _ in split.values())}
_TAKEN |= {"chat.audiences", "chat.help_pings", "chat.leads", "chat.note_timers"}
"""Names that were free for plug-ins."""
_FALL_DUE = (
    *("chat.deadlines", "chat.decisions", "chat.core.reminders", "chat.core.bursts"),
    *("chat.core.summary_requests", "mind.jobs", "mind.questions", "mind.core.searches"),
    *("game.deadlines", "game.questions"),
)

TABLES = {*_RENAMED, *_SPLIT, *_TAKEN, *_FALL_DUE, "chat.channels", "chat.history", "mind.memories"}
TABLES |= {"game.intel", "game.drills", "game.history"}


def upgrade(rows: Rows) -> None:
    for table in _TAKEN & rows.keys():
        rows[table.replace(".", ".own_")] = rows.pop(table)
    for table in _FALL_DUE:
        for row in rows[table].values():
            row.pop("live", None)  # the key says it
            row.get("payload", {}).pop("type", None)  # and the table this
    for table, split in _SPLIT.items():
        for start, (new, new_start) in split.items():
            for name in [name for name in rows[table] if name.startswith(start)]:
                rows[new][new_start + name.removeprefix(start)] = rows[table].pop(name)
    for table, new in _RENAMED.items():
        rows[new] = rows.pop(table, {})
    _place_memories(rows)
    _block_history(rows)
    _game(rows)
    for member in rows["chat.members"].values():
        if member.get("present") is False:  # its gateway will say if the server removed it
            member["kept"] = True


def _block_history(rows: Rows) -> None:
    """Each line had a row. Now eight share one, in a ring of 26."""
    lines, blocks = rows.pop("chat.history", {}), rows["chat.history"]
    for name, line in sorted(lines.items(), key=lambda item: item[1]["number"]):
        slot = f"{name.rpartition('/')[0]}/{line['number'] // 8 % 26}"
        blocks.setdefault(slot, {"lines": []})["lines"].append(line)


def _game(rows: Rows) -> None:
    for intel in rows["game.intel"].values():
        fight, raid = intel.pop("fight", None), intel.pop("raid", None)
        if fight and raid:  # a raid is now a fight in which workers died
            fight |= {"raiders": raid["attackers"], "last_worker_lost": raid["end"]}
        intel["fights"] = [fight] if fight else []
    for race, sheet in list(rows["game.drills"].items()):
        opponents = rows["game.history"].get(sheet["game"], {}).get("opponents")
        if opponents and not any(one["human"] for one in opponents):
            rows["game.drills"][f"{race} practice"] = rows["game.drills"].pop(race)
            for drill in sheet["drills"]:
                drill["off_record"] = True


def _place_memories(rows: Rows) -> None:
    """What was public had no scope. Now each memory names the places that it comes from."""
    places = {name: channel["place"] for name, channel in rows["chat.channels"].items()}

    def scope_of(channel: str) -> str:
        place = places.get(channel, {})
        is_open = place.get("parent") and not place.get("private")
        return f"{place['parent']}/{channel}" if is_open else channel

    memories = [one for one in rows["mind.memories"].values() if one["channel"] != "taught"]
    public = [one for one in memories if not one["scope"]]
    said = [(one["sources"][0], one["channel"]) for one in public if one["kind"] == "episode"]
    for notice in rows["chat.notices"].values():
        if notice["scope"] != notice["place"]["id"]:
            places.setdefault(notice["place"]["id"], notice["place"])
            said += [(source, notice["place"]["id"]) for source in notice["sources"]]
    wrote_in = defaultdict[str, set[str]](set)
    for source, channel in said:
        wrote_in[source[1]].add(scope_of(channel))
    for memory in memories:
        scope = [memory["scope"] or scope_of(memory["channel"])]
        if memory["kind"] != "episode":  # it may list only one message of each author
            for _, author, _ in (*memory["sources"], *memory.get("drawn_from", ())):
                scope += sorted(wrote_in[author])
        memory["scope"] = " ".join(dict.fromkeys(scope))
    # A decision in flight goes on as it began. Chat checks what it drew on before it is posted.
    were_public = sorted(set[str]().union(*wrote_in.values()))
    for waiting in (*rows["mind.searches"].values(), *rows["mind.questions"].values()):
        seen = waiting["request"]["observation"]
        seen["showable"] = {"places": [seen["channel"]["id"], *were_public]}
    for question in rows["mind.questions"].values():
        question["request"]["scope"] = " ".join(were_public)
