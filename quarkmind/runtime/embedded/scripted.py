"""Scripted answers in place of a model, for tests."""

import json
from collections.abc import Callable, Mapping
from typing import TypeAlias

from quarkmind.model.llm import Failure, ModelReply, ModelRequest
from quarkmind.sinks.llm.stock import stock_reply

Script: TypeAlias = Callable[[ModelRequest], str | Mapping[str, object] | Failure | None]
"""Gives the answer as text or as a JSON object, a failure, or None for the built-in responder's."""


def scripted_reply(script: Script, request: ModelRequest) -> ModelReply:
    result = script(request)
    if result is None:
        return stock_reply(request)
    if isinstance(result, Failure):
        return ModelReply.to(request, model="scripted", failure=result)
    text = result if isinstance(result, str) else json.dumps(dict(result))
    return ModelReply.to(request, model="scripted", text=text)
