"""The sentences of the status line, from what was measured."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.record import DAY, SECOND
from quarkmind.model.wording import plural, spell_lead, spell_length
from quarkmind.services.backend.protocol import (
    CONNECTING,
    OFFLINE,
    RUNNING,
    SHADOW,
    STOPPED,
    CheckIn,
)
from quarkmind.streams.installed import PROCESSORS

Level: TypeAlias = Literal["down", "unknown", "warning", "idle", "ok"]
BACKLOG = "Backlog:"
_BACKLOG_AGE, _BACKLOG_SIZE = 5 * SECOND, 1000
_CLOCKS_DIFFER = 30 * SECOND
_BOT_REMEMBERED = 7 * DAY


class Note(NamedTuple):
    level: Level
    text: str


def runner_note(running: set[str], deployed: bool, waiting: int, used: Collection[str]) -> Note:
    """Beside a builder's own processors, a built-in one counts only if a topic of its is `used`."""
    all_count = all(one.built_in for one in PROCESSORS)
    needed = [
        one
        for one in PROCESSORS
        if all_count or not one.built_in or any(topic.name in used for topic in one.reads)
    ]
    absent = [processor.name for processor in needed if processor.name not in running]
    if not absent:
        return Note(
            "ok",
            f"Every processor{'' if len(running) == len(PROCESSORS) else ' in use'} is running.",
        )
    if not deployed:
        level: Level = "down" if waiting else "idle"
        return Note(level, "No bot or other command is running on this home.")
    if not running:
        return Note("down", "No worker is running.")
    return Note("down", f"No worker runs {', '.join(absent)}.")


def bot_notes(check_ins: Mapping[str, CheckIn], may_be_alive: bool) -> Iterator[Note]:
    bots = defaultdict[str, list[tuple[set[str], CheckIn]]](list)
    for name, last in sorted(check_ins.items()):
        kind, who, *rest = name.split("/")
        if kind == "bot" and last.age < _BOT_REMEMBERED:
            bots[who].append((set(re.findall(r"\d+", "".join(rest))), last))
    for who, parts in bots.items():
        live = [shards for shards, last in parts if last.fresh]
        notes = (
            _bot_note(who, last, last.fresh and may_be_alive)
            for shards, last in parts
            if last.fresh or not _taken_over(shards, live)
        )
        yield from dict.fromkeys(notes)  # its shards often say the same


def clock_notes(check_ins: Mapping[str, CheckIn]) -> Iterator[Note]:
    """Machines whose clocks differ take each other's records for stale."""
    fresh = {name.split("/")[1]: last.ahead for name, last in check_ins.items() if last.fresh}
    if wrong := {who: by for who, by in sorted(fresh.items()) if abs(by) > _CLOCKS_DIFFER}:
        how = spell_lead(max(wrong.values(), key=abs))
        yield Note("warning", f"The clock of {', '.join(wrong)} is {how} Redis's.")


def _taken_over(shards: set[str], live: Sequence[set[str]]) -> bool:
    """Whether its shards were shared out anew. A process that names none runs them all."""
    return bool(live) and (not all(live) or shards <= set().union(*live))


def _bot_note(who: str, last: CheckIn, alive: bool) -> Note:
    ago = spell_length(last.age)
    if last.state == STOPPED:
        return Note("down", f"The bot {who} was stopped {ago} ago.")
    if last.state.startswith(OFFLINE):
        return Note("down", f"The bot {who} {last.state}.")
    if not alive:
        return Note("down", f"The bot {who} is not running: it was last heard from {ago} ago.")
    return {
        RUNNING: Note("ok", f"{who} is connected."),
        SHADOW: Note("ok", f"{who} is connected as a shadow, and posts nothing."),
        CONNECTING: Note("down", f"{who} is not connected, and is trying to connect."),
    }.get(last.state, Note("warning", f"{who} {last.state}."))


def backlog_notes(waiting: int, longest: int, running: bool) -> Iterator[Note]:
    """A few records are always on their way through a busy system."""
    records = _count(waiting, "record")
    if longest >= _BACKLOG_AGE:
        since = f"{'some ' * (waiting > 1)}for {spell_length(longest)}"
        yield Note("warning", f"{BACKLOG} {records} waiting, {since}.")
    elif waiting >= _BACKLOG_SIZE or not running:
        yield Note("warning", f"{BACKLOG} {records} waiting.")


def _count(number: int, noun: str) -> str:
    return f"{plural(number, noun)} {'is' if number == 1 else 'are'}"


def dead_letter_note(count: int) -> Note:
    return Note("warning", f"{_count(count, 'dead letter')} open.")
