"""An MCP tool's result, as the text that a model is shown."""

import json
from contextlib import suppress
from typing import Any


def result_text(result: dict[str, Any]) -> str:
    """Of a result as the protocol spells it. Structured content is added unless the text is it."""
    parts = [_text(block) for block in result["content"]]
    structured = result.get("structuredContent")
    if structured is not None and structured not in _forms_of(parts):
        parts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(parts) or "(nothing)"


def _forms_of(parts: list[str]) -> list[object]:
    """The protocol has it repeated as JSON, and the SDKs wrap a plain value as `result`."""
    values: list[object] = [*parts]
    for number, part in enumerate(parts):
        with suppress(ValueError, RecursionError):
            values[number] = json.loads(part)
    return [*values, *({"result": one} for one in (*parts, *values, parts, values))]


def _text(block: dict[str, Any]) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link"}:
            return " ".join(filter(None, map(block.get, ("name", "uri", "description"))))
    return f"[{block['type']} left out]"
