"""What a built-in tool is, and the two that search."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from quarkmind.model.call_settings import BUILT_IN
from quarkmind.model.character import Character
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Intent, Observation
from quarkmind.model.knowledge.records import Lookup, Query
from quarkmind.model.provenance import Sources
from quarkmind.operators.mind.deciding.consulting import look_up
from quarkmind.operators.mind.deciding.recollection import Recollection
from quarkmind.operators.mind.memory.tables import Memories


class Context(NamedTuple):
    seen: Observation
    memories: Memories
    tokens: int
    """The room for a result."""


class Result(NamedTuple):
    text: str
    sources: Sources = ()
    """The messages that the text is drawn from, so that erasure follows it."""
    failed: bool = False
    scope: str = ""
    """Where those were said."""


class Tool(NamedTuple):
    description: str
    parameters: Mapping[str, str]
    """What each argument is. All are texts, and all must be given."""
    run: Callable[[Context, Mapping[str, str]], Result | Lookup | Intent]
    """It is part of an operator, so it does no I/O. An intent ends the decision."""
    offered: Callable[[Character, bool], bool] = lambda _character, _one_person: True
    """Whether it is of use to this character, given whether a single person asks."""


SEARCH_KNOWLEDGE = Tool(
    "Search your documents for more passages.",
    {"query": "a few key words"},
    lambda context, arguments: look_up(context.seen, Query(question=arguments["query"])),
    lambda character, _: character.has_knowledge,
)


def _search_memory(context: Context, arguments: Mapping[str, str]) -> Result:
    found = Recollection(context.memories, context.seen, f"{arguments['query']}?")
    found.fill(context.tokens, context.tokens)
    text = re.sub(r"(?m)^> ", "", found.text())  # the whole result is quoted
    scope = joined(memory.scope for memory in found.shown)
    return Result(text or "You remember nothing on this.", found.sources, scope=scope)


SEARCH_MEMORY = Tool(
    "Search what you remember people saying.", {"query": "a few key words"}, _search_memory
)


@cache
def built_in(name: str) -> Tool:
    tool: Tool = resolve_name(f"quarkmind.operators.{BUILT_IN[name]}")
    return tool
