"""The way to a model and back: prompt templates, and answers read from what it wrote."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from pydantic import BaseModel, JsonValue, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from quarkmind.model.errors import describe_invalid

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_NOT_IN_NAMES = str.maketrans("", "", "[]():#（）\r\n")
Answer = TypeVar("Answer", bound=BaseModel)

_TAG = r"(?:think|thinking|thought|reasoning|seed:think)"
_OPENS = rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought"
_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final|<channel\|>", re.I)
_OBJECT_OR_THINKING = re.compile(rf'(?P<object>\{{\s*["}}])|{_OPENS}', re.I)


def quote(text: str) -> str:
    """Mark someone's text as data: every line starts with `>`, so none can pose as ours."""
    # Local servers read <|im_end|> and its kin as control tokens, even inside a message.
    text = text if text.isprintable() else _LINE_BREAK.sub("\n>   ", text)
    return "> " + text.replace("<|", "< |")


def plain_name(name: str) -> str:
    """Without the marks that would let it pose as another speaker, or as the character."""
    return name[:40] if name.isalnum() else name[:40].translate(_NOT_IN_NAMES)


def label(name: str, person: str, staff: bool = False, shared: bool = False) -> str:
    """A speaker in a prompt. `shared`: someone else there has the same name."""
    return plain_name(name) + f" #{person[-4:]}" * shared + " (staff)" * staff


def template(package: str, name: str) -> Template:
    """Load `prompts/NAME` of a package. Call it at import, so that operators read no file."""
    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quote"] = quote
    return environment.get_template(name)


class MalformedAnswer(ValueError):
    """The message is fit to show the model, and quotes nothing of the answer."""


def read_answer(text: str, shape: type[Answer]) -> Answer:
    """Check the first JSON object outside the model's thinking against `shape`.

    Providers without JSON schemas wrap the object in prose, code fences or reasoning.
    """
    value = _find_object(text)
    try:
        # Passing through JSON again rejects half an emoji, which could never be stored.
        return shape.model_validate_json(json.dumps(value))
    except ValidationError as error:
        raise MalformedAnswer(describe_invalid(error)) from None


def _find_object(text: str) -> object:
    """Tags inside the object's strings are text: people ask about `<think>` too."""
    position = 0
    while found := _OBJECT_OR_THINKING.search(text, position):
        value, position = None, found.end()
        if found["object"]:
            with suppress(ValueError, RecursionError):
                value, position = json.JSONDecoder(strict=False).raw_decode(text, found.start())
        # Some templates open the thinking in the prompt, so only its end shows what was a draft.
        if close := _CLOSES.search(text, position):
            if value is not None and re.search(_OPENS, text[position : close.start()], re.I):
                return value
            position = close.end()
        elif value is not None:
            return value
        elif found["object"]:
            break
        else:
            raise MalformedAnswer("its thinking never ended, so it holds no answer")
    raise MalformedAnswer("it holds no complete JSON object")


def object_schema(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """A JSON schema in the form that providers' strict modes take."""
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


class _Strict(GenerateJsonSchema):
    def field_is_required(self, *_: Any, **__: Any) -> bool:
        return True

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": False}


def schema_of(shape: type[BaseModel]) -> dict[str, JsonValue]:
    """A class's JSON schema, in that form too."""
    return shape.model_json_schema(schema_generator=_Strict)
