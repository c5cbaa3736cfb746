"""Reading a model's answer."""

import json
import re
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from quarkmind.model.errors import describe_invalid

Answer = TypeVar("Answer", bound=BaseModel)

_TAG = r"(?:think|thinking|thought|reasoning|seed:think)"
_OPENS = rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought"
_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final|<channel\|>", re.I)
_OBJECT_OR_THINKING = re.compile(rf'(?P<object>\{{\s*["}}])|{_OPENS}', re.I)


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
