"""Puts tools and their results into a request, and reads a call out of an answer."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, JsonValue

from quarkmind.model.llm import ModelRequest
from quarkmind.model.mind.records import ToolSpec
from quarkmind.operators.mind.deciding.tables import ToolProgress
from quarkmind.operators.prompting import MalformedAnswer, object_schema, read_answer, template

_TOOLS = template(__package__, "tools.j2")
_RESULTS = template(__package__, "tool_results.j2")
_ACTION = "tool"
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_OPEN = (
    *("anyOf", "oneOf", "allOf", "$ref", "if"),
    *("additionalProperties", "patternProperties", "dependentSchemas"),
)


def _as_object(given: object) -> object:
    """Hosted providers' strict schemas allow no open object, so there it comes as text."""
    try:
        return json.loads(given or "{}") if isinstance(given, str) else given or {}
    except (ValueError, RecursionError):
        return given


class Call(BaseModel):
    action: Annotated[str, BeforeValidator(lambda v: str(v).strip().lower())]
    tool: str | None = None
    arguments: Annotated[JsonValue, BeforeValidator(_as_object)] = {}


def read_call(answer: str) -> Call | None:
    try:
        call = read_answer(answer, Call)
        call.model_dump_json()  # half an emoji in the arguments could never be stored
    except (MalformedAnswer, ValueError):
        return None
    return call if call.action == _ACTION else None


def with_tools(progress: ToolProgress, more: bool, citations: int) -> ModelRequest:
    """The decision's request, with the results so far and, if `more`, the tools to call."""
    plain = progress.plain
    system, user = plain.prompt
    hosted, local = plain.answer_schema, _citing(plain.local_schema, citations)
    if more:
        offered = [{**dict(t), "parameters": _compact(t.parameters)} for t in progress.offered]
        tools = _TOOLS.render(offered=offered).rstrip()
        system = system.but(content=f"{system.content}\n{tools}")
        hosted = _hosted(hosted)
        local = local and {"anyOf": [*map(_local, progress.offered), local]}
    if progress.done:
        done = [{**dict(u), "call": f"{u.tool} {_compact(u.arguments)}"} for u in progress.done]
        user = user.but(content=f"{user.content}\n{_RESULTS.render(done=done, more=more)}")
    return plain.but(prompt=(system, user), answer_schema=hosted, local_schema=local)


def _compact(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False).replace("<|", "< |")


def _hosted(schema: dict[str, Any]) -> dict[str, JsonValue]:
    """It names no tool, so a provider compiles it once."""
    fields = schema["properties"]
    action = fields["action"] | {"enum": [*fields["action"]["enum"], _ACTION]}
    text = {"type": "string"}
    return object_schema(fields | {"action": action, "tool": text, "arguments": text})


def _local(tool: ToolSpec) -> JsonValue:
    return object_schema(
        {
            "action": {"type": "string", "enum": [_ACTION]},
            "tool": {"type": "string", "enum": [tool.name]},
            "arguments": _arguments(tool.parameters),
        }
    )


def _arguments(schema: dict[str, Any]) -> JsonValue:
    """Only their types, as a server's schema may be more than a grammar can hold.

    Unless `properties` names them all, any are allowed. The prompt has the whole schema.
    """
    named, required = schema.get("properties", {}), schema.get("required", [])
    is_plain = type(named) is dict and type(required) is list and not any(map(schema.get, _OPEN))
    if not (is_plain and all(type(name) is str and name in named for name in required)):
        return {"type": "object", "additionalProperties": True}
    fields: JsonValue = {
        name: {"type": its["type"]} if type(its) is dict and its.get("type") in _PLAIN_TYPES else {}
        for name, its in named.items()
    }
    closed = {"properties": fields, "required": required, "additionalProperties": False}
    return {"type": "object", **closed}


def _citing(schema: dict[str, Any] | None, citations: int) -> dict[str, Any] | None:
    """A search may have added passages to those that it can name."""
    if not (schema and citations):
        return schema
    numbers = {"type": "integer", "enum": [*range(1, citations + 1)]}
    sources = {"type": "array", "items": numbers, "maxItems": 3}
    return object_schema(schema["properties"] | {"sources": sources})
