"""Memories, for a person or as JSON lines."""

import json
from collections.abc import Iterable

from quarkmind.cli.common.screen import Screen
from quarkmind.model.record import DAY
from quarkmind.model.wording import spell_day
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.mind.memory.tables import Memory


def print_recalled(query: str, memories: list[Memory], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"query": query, "memories": [*map(_fields, memories)]}))
    else:
        _print(query, "" if memories else "nothing comes to mind", memories)


def print_memories(member: Membership, memories: Iterable[Memory], as_json: bool) -> None:
    if as_json:
        for memory in memories:
            print(json.dumps({"character": member.key, "server": member.server} | _fields(memory)))
    else:
        _print(member.key, f"server {member.server}", memories)


def _fields(memory: Memory) -> dict[str, object]:
    sources = [source.message for source in memory.sources]
    fields = memory.model_dump(exclude={"sources", "drawn_from", "scope"})
    return {"text": memory.text, "sources": sources, "private": bool(memory.scope)} | fields


def _print(title: str, detail: str, memories: Iterable[Memory]) -> None:
    screen = Screen()
    screen.heading(title, detail)
    for memory in memories:
        notes = ["private"] * bool(memory.scope)
        notes += ["heuristic"] * (memory.heuristic and memory.kind == "insight")
        screen.line(
            (f"{spell_day(memory.at // DAY):>19}  ", "dim"),
            (memory.speaker[:32] or memory.kind, "bold" if memory.speaker else "cyan"),
            (f" ({', '.join(notes)}): " if notes else ": ", "dim"),
            memory.text,
        )
    screen.flush()
