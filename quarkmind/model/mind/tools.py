"""Tool calls, as the mind keeps and records them."""

from typing import Literal

from pydantic import JsonValue

from quarkmind.model.llm import ModelRequest, Usage
from quarkmind.model.provenance import Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic


class ToolSpec(Record):
    """A tool, as a prompt describes it."""

    name: str
    description: str
    parameters: dict[str, JsonValue]
    """A JSON schema."""


class ToolList(Record):
    """The reply to a request for descriptions. It leaves out the tools that cannot be reached."""

    tools: tuple[ToolSpec, ...] = ()


class ToolUse(Event):
    """One call that a model asked for, and what came of it."""

    decision: str
    character: str
    step: int
    tool: str
    arguments: dict[str, JsonValue]
    outcome: Literal["done", "failed", "withheld"] = "done"
    result: str = ""
    sources: Sources = ()


class ToolProgress(Record):
    """How far a decision that has tools has come."""

    plain: ModelRequest
    """Its request as it would be without tools."""
    offered: tuple[ToolSpec, ...] = ()
    done: tuple[ToolUse, ...] = ()
    waiting: ToolUse | None = None
    usage: Usage = Usage()
    """Of its model calls so far."""


TOOL_USES = Topic("mind.tools", ToolUse)
