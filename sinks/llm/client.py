"""One language model, through litellm. Import this only where a model is called."""

import os

# Set before the import, which would otherwise go to the network and load any .env it finds.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import logging
from collections.abc import Iterator
from typing import Any

import httpx
import litellm

from quarkmind.model.errors import InputError
from quarkmind.model.llm import (
    CHARACTERS_PER_TOKEN,
    Failure,
    ModelReply,
    ModelRequest,
    PromptPart,
    Usage,
)
from quarkmind.model.spend import Spend
from quarkmind.sinks.secrets import redact

litellm.suppress_debug_info = True  # it prints to stdout, where only records belong
litellm.disable_aiohttp_transport = True  # its sessions outlive the event loop and complain
logging.getLogger("LiteLLM").disabled = True  # its messages can hold prompts and keys

_FORMATS: tuple[str | None, ...] = ("json_schema", "json_object", None)
_TOKENS_PER_IMAGE = 2000


class LanguageModel:
    def __init__(self, name: str, api_base: str | None = None) -> None:
        self.name = name
        self._api_base = api_base
        try:
            litellm.get_llm_provider(name, api_base=api_base)
        except litellm.BadRequestError:
            cause = "no such provider; write PROVIDER/MODEL, such as openai/gpt-5-mini"
            raise InputError(f"model {name}", cause) from None
        missing = litellm.validate_environment(name, api_base=api_base)["missing_keys"]
        keys = [variable for variable in missing if not variable.endswith("_BASE")]
        if keys and not api_base:
            raise InputError(f"model {name}", f"its key is missing: set {' and '.join(keys)}")
        self._api_key = "none" if keys else None  # a local server needs none, but the client does
        self._formats = _FORMATS
        self._taken: set[str | None] = set()
        self._prices, self._sees = prices(name) or (0.0, 0.0), _info(name).get("supports_vision")

    def greatest_cost(self, request: ModelRequest) -> Spend:
        """No token is shorter than a byte."""
        prompt = len(str(request.answer_schema)) + sum(
            len(part.content.encode()) + _TOKENS_PER_IMAGE * len(part.images)
            for part in request.prompt
        )
        dollars = prompt * self._prices[0] + request.max_tokens * self._prices[1]
        return Spend(tokens=prompt + request.max_tokens, dollars=dollars)

    async def call(self, request: ModelRequest) -> ModelReply:
        try:
            response = await self._complete(request)
            text = (response.choices[0].message.content or "").encode(errors="replace").decode()
        except Exception as error:
            return ModelReply.to(request, model=self.name, failure=self._explain(error))
        return ModelReply.to(
            request, model=self.name, text=text, usage=self._usage(request, response, text)
        )

    async def _complete(self, request: ModelRequest) -> Any:
        """Ask for a JSON schema, then for any JSON, then plainly; and remember what was taken.

        Prompts describe the answer too, and pydantic checks it whichever way it came.
        """
        *stricter, plainest = self._formats
        for form in stricter:
            try:
                return await self._complete_as(request, form)
            except litellm.ContextWindowExceededError:
                raise
            except Exception as error:
                if not _refuses_format(error):
                    raise
        return await self._complete_as(request, plainest)

    async def _complete_as(self, request: ModelRequest, form: str | None) -> Any:
        response_format: dict[str, object] | None = {"type": form} if form else None
        if form == "json_schema":
            schema = {"name": request.purpose, "strict": True, "schema": request.answer_schema}
            schema["schema"] = request.local_schema or request.answer_schema
            response_format = {"type": form, "json_schema": schema}
        response = await litellm.acompletion(
            model=self.name,
            messages=[self._message(part) for part in request.prompt],
            response_format=response_format,
            max_tokens=request.max_tokens,
            api_base=self._api_base,
            api_key=self._api_key,
            max_retries=0,
            drop_params=True,
        )
        # A provider also refuses for its own reasons, such as a filter or an image. So one refusal
        # settles nothing once a stricter format has worked.
        self._taken.add(form)
        if not any(part.images for part in request.prompt):
            self._formats = _FORMATS[min(map(_FORMATS.index, self._taken)) :]
        return response

    def _message(self, part: PromptPart) -> dict[str, object]:
        if not (part.images and self._sees):
            return {"role": part.role, "content": part.content}
        images = [{"type": "image_url", "image_url": {"url": url}} for url in part.images]
        return {"role": part.role, "content": [{"type": "text", "text": part.content}, *images]}

    def _usage(self, request: ModelRequest, response: Any, text: str) -> Usage:
        counted = getattr(response, "usage", None)
        estimated = not (counted and counted.prompt_tokens)
        if counted and not estimated:
            prompt, completion = counted.prompt_tokens, counted.completion_tokens
        else:
            prompt, completion = (
                n // CHARACTERS_PER_TOKEN for n in (request.prompt_length, len(text))
            )
        cost = prompt * self._prices[0] + completion * self._prices[1]
        return Usage(
            prompt_tokens=prompt, completion_tokens=completion, cost=cost, estimated=estimated
        )

    def _explain(self, error: Exception) -> Failure:
        where = f" at {redact(self._api_base)}" if self._api_base else ""
        unreachable = (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol)
        if any(
            isinstance(cause, (*unreachable, ConnectionRefusedError)) for cause in _causes(error)
        ):
            return Failure(kind="unusable", detail=f"model {self.name}{where} is unreachable")
        if getattr(error, "status_code", None) in (401, 403):
            return Failure(kind="unusable", detail=f"model {self.name}{where} refused the API key")
        if isinstance(error, litellm.NotFoundError):
            return Failure(kind="unusable", detail=f"model {self.name} was not found{where}")
        return Failure(kind="provider", detail=redact(str(error)).partition("\n")[0][:200])


def prices(model: str) -> tuple[float, float] | None:
    """Dollars for a prompt token and for an answer token, if litellm knows them."""
    info = _info(model)
    if info.get("input_cost_per_token") is None:
        return None
    return info["input_cost_per_token"], info.get("output_cost_per_token") or 0.0


def _info(model: str) -> dict[str, Any]:
    # The bundled table alone: get_model_info would ask some providers over the network.
    return dict(
        litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2], {})
    )


def _refuses_format(error: Exception) -> bool:
    about_format = any(word in str(error).lower() for word in ("response_format", "json_schema"))
    return about_format or getattr(error, "status_code", None) in (400, 422)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
