"""Reading a model's answer."""

import json
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from quarkmind.model.errors import describe_invalid

Answer = TypeVar("Answer", bound=BaseModel)


class MalformedAnswer(ValueError):
    """The message is fit to show the model, and quotes nothing of the answer."""


def read_answer(text: str, shape: type[Answer]) -> Answer:
    """Check the first JSON object in `text` against `shape`.

    Providers without JSON schemas wrap the object in prose, code fences or reasoning.
    """
    answer = text.rpartition("</think>")[2]
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))
        # Passing through JSON again rejects half an emoji, which could never be stored.
        return shape.model_validate_json(json.dumps(value))
    except ValidationError as error:
        raise MalformedAnswer(describe_invalid(error)) from None
    except (ValueError, RecursionError):
        raise MalformedAnswer("it holds no complete JSON object") from None


def object_schema(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """A JSON schema in the form that providers' strict modes take."""
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }
