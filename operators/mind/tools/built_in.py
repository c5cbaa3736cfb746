"""What a built-in tool is. Its file defines `TOOL`, and `BUILT_IN` holds the file's name."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.chat.reminders import ReminderRequest
from quarkmind.model.knowledge.records import Lookup
from quarkmind.model.provenance import Sources
from quarkmind.operators.mind.remembering import Memories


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


class Tool(NamedTuple):
    description: str
    parameters: Mapping[str, str]
    """What each argument is. All are texts, and all must be given."""
    run: Callable[[Context, Mapping[str, str]], Result | Lookup | ReminderRequest]
    """It is part of an operator, so it does no I/O."""


@cache
def built_in(name: str) -> Tool:
    tool: Tool = import_module(f"{__package__}.{name}").TOOL
    return tool
