"""An OpenAPI or Swagger description as Markdown: a section for each operation and each schema."""

import json
from collections.abc import Iterator
from typing import Any

from quarkmind.streams.sources.pages.page import LARGEST_TEXT, Unreadable

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_FACTS = ("type", "format", "enum", "default", "minimum", "maximum", "maxLength", "deprecated")
_DEEPEST = 4
_NOT_ONE = "it is not an OpenAPI description"


def openapi_as_markdown(text: str) -> str:
    if "openapi" not in text and "swagger" not in text:
        raise Unreadable(_NOT_ONE)
    import yaml

    spec = json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    if not (isinstance(spec, dict) and spec.keys() & {"openapi", "swagger"}):
        raise Unreadable(_NOT_ONE)
    blocks, length = [], 0
    for block in _blocks(spec):
        blocks.append(block)
        if (length := length + len(block) + 2) > LARGEST_TEXT:  # YAML's aliases can multiply it
            raise Unreadable(f"its text is over the limit of {LARGEST_TEXT:,} characters")
    return "\n\n".join(blocks)


def _blocks(spec: dict[str, Any]) -> Iterator[str]:
    info, shared = spec.get("info") or {}, spec.get("components") or {}
    yield from (
        f"# {' '.join(_text(info.get('title')).split()) or 'API'}",
        _text(info.get("description")),
    )
    yield from (f"Server: `{_text(server.get('url'))}`" for server in spec.get("servers", ()))
    yield from (_text(tag.get("description")) for tag in spec.get("tags") or ())
    for path, item in ((spec.get("paths") or {}) | (spec.get("webhooks") or {})).items():
        for method in filter(item.get, _METHODS) if isinstance(item, dict) else ():
            operation = item[method]
            yield f"## {method.upper()} `{path}` {_text(operation.get('summary'))}"
            yield _text(operation.get("description")) + " Deprecated." * bool(
                operation.get("deprecated")
            )
            for given in (*item.get("parameters", ()), *operation.get("parameters", ())):
                one = _followed(spec, given)
                where = f"`{_text(one.get('name'))}` in {_text(one.get('in'))}"
                yield from _described(where, one.get("schema", {}) | one)
            bodies = {
                f"Response {code}": one for code, one in operation.get("responses", {}).items()
            }
            for name, given in ({"Request body": operation.get("requestBody")} | bodies).items():
                if isinstance(given, dict) and (one := _followed(spec, given)):
                    media = next(iter(one.get("content", {}).values()), one)
                    about = {"description": one.get("description")}
                    yield from _described(name, media.get("schema", {}) | about)
    for group in (shared.get("schemas"), spec.get("definitions"), shared.get("securitySchemes")):
        for name, schema in (group or {}).items():
            yield f"## {name}"
            yield " ".join(
                f"{n} `{_text(schema[n])}`" for n in ("scheme", "in", "name") if n in schema
            )
            yield from _described(f"`{name}`", schema)


def _described(name: str, schema: Any, depth: int = 0) -> Iterator[str]:
    """A schema that has a section of its own is only named."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    facts = [f"{fact} {_text(schema[fact])}" for fact in _FACTS if fact in schema]
    facts += [_text(schema["$ref"]).rpartition("/")[2]] if "$ref" in schema else []
    facts += ["required"] * (schema.get("required") is True)
    about = f" ({', '.join(facts)})" * bool(facts)
    description = " ".join(_text(schema.get("description")).split())
    yield f"{'  ' * depth}- {name}{about}: {description}".rstrip(": ")
    required = schema.get("required") if isinstance(schema.get("required"), list) else None
    for field, inner in (schema.get("properties") or {}).items():
        yield from _described(
            f"`{field}`" + ", required" * (field in (required or ())), inner, depth + 1
        )
    yield from _described("each", schema.get("items"), depth + 1)
    for joint in ("allOf", "oneOf", "anyOf"):
        for inner in schema.get(joint, ()):
            yield from _described(f"{joint[:-2]} of", inner, depth + 1)


def _followed(spec: dict[str, Any], part: dict[str, Any]) -> dict[str, Any]:
    """What a reference within the file stands for."""
    if not (reference := _text(part.get("$ref"))).startswith("#/"):
        return part
    for step in reference[2:].split("/"):
        spec = spec.get(step.replace("~1", "/"), {})
    return spec


def _text(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    return " / ".join(str(one) for one in values if not isinstance(one, dict | list | None))
