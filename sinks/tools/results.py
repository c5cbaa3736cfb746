"""An MCP tool's result, as the text that a model is shown."""

import json
import re
from collections.abc import Iterator
from typing import Any


def result_text(result: dict[str, Any]) -> str:
    """Of a result as the protocol spells it. Structured content is added if it says more."""
    parts = [_text(block) for block in result["content"]]
    structured = result.get("structuredContent")
    said = {word for part in parts for word in _words(part)}
    if not said.issuperset(word for value in _values(structured) for word in _words(value)):
        parts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(parts) or ("(nothing)" if structured is None else json.dumps(structured))


def _text(block: dict[str, Any]) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link"}:
            return " ".join(filter(None, map(block.get, ("name", "uri", "description"))))
    return f"[{block['type']} left out]"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None:
        yield str(value)
