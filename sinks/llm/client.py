"""Chat and embedding models, through litellm. Import this only where a model is called."""

import hashlib
import json
import math
import os
from dataclasses import replace
from typing import Any

from quarkmind.model.call_settings import Effort, LlmSettings
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import pack_vectors
from quarkmind.model.llm import CHARACTERS_PER_TOKEN, REPAIR, ModelRequest, PromptPart, Usage
from quarkmind.model.spend import Spend
from quarkmind.sinks.llm.call import Call, Fault, Format, Result
from quarkmind.sinks.llm.errors import read_error
from quarkmind.sinks.llm.library import complete_as_text, litellm
from quarkmind.sinks.llm.listing import Listing, Prices

_FORMATS: tuple[Format, ...] = ("json_schema", "json_object", "text")
_ROOM_TO_THINK: dict[Effort | None, int] = {
    "none": 0,
    "minimal": 1024,
    "low": 2048,
    "medium": 4096,
    "high": 16_384,
    None: 4096,
}
_TOKENS_PER_IMAGE = 2000
_OLLAMA_CONTEXT = 4096  # its default on most machines
_LOCAL_PROVIDERS = ("ollama", "ollama_chat", "hosted_vllm", "llamafile", "lm_studio")
_UNSEEN_IMAGE = "\n(An image was attached, but you cannot see it.)"

_BROKEN_OFF = ("error", "network_error", "insufficient_system_resource")
_ABOUT_FORMAT = (
    *("response_format", "response format", "output_format", "structured output"),
    *("schema", "json_object", "json mode", "grammar"),
    "failed to parse input",  # llama.cpp, when it could not hold the model to a schema
)
_ABOUT_HINTS = ("cache_control", "prompt_cache")
_ABOUT_EFFORT = ("reasoning", "thinking")
_ABOUT_IMAGES = ("image", "download", "mmproj", "multimodal")


class LanguageModel:
    """Learns from its provider's answers which format it takes, and whether it thinks first."""

    assumed = Prices(15e-6, 75e-6, 15e-6, 15e-6)
    """For a hosted model with no known price: as high as the dearest in common use."""

    def __init__(self, name: str, api_base: str | None = None) -> None:
        self.name, self.api_base, self.listing = name, api_base, Listing(name)
        try:
            self._provider: str = litellm.get_llm_provider(name, api_base=api_base)[1]
        except litellm.BadRequestError:
            cause = "no such provider; write PROVIDER/MODEL, such as anthropic/claude-haiku-4-5"
            raise InputError(f"model {name}", cause) from None
        missing = litellm.validate_environment(name, api_base=api_base)["missing_keys"]
        keys = [variable for variable in missing if not variable.endswith("_BASE")]
        if keys and not api_base:
            raise InputError(f"model {name}", f"its key is missing: set {' and '.join(keys)}")
        self._api_key = "none" if keys else None  # a local server needs none, but the client does
        self._url = api_base or os.getenv("OPENAI_BASE_URL") or os.getenv("OPENAI_API_BASE") or ""
        self._format: Format | None = None
        self._takes_hints = True
        self._context = _OLLAMA_CONTEXT
        self._thinks_at: set[Effort | None] = set()
        self._dearest = 0.0  # the most that its provider has reported for a call

    @property
    def is_local(self) -> bool:
        """Whether it runs on a server such as Ollama or llama.cpp, and not at a hosted provider."""
        unlisted = self._provider == "openai" and not self.listing
        return self._provider in _LOCAL_PROVIDERS or (unlisted and self._url.startswith("http://"))

    def prepare(self, request: ModelRequest, settings: LlmSettings) -> Call:
        sees = self.listing.sees if settings.vision is None else settings.vision
        effort = self._effort(settings, request.quick and self._takes_hints)
        max_tokens = self._within_limit(request.max_tokens + self._room_to_think(effort))
        return Call(
            request,
            settings,
            self._format or _FORMATS[0],
            effort,
            max_tokens,
            frozenset(url for part in request.prompt for url in part.images if sees),
            self._takes_hints,
            self._context_for(request, max_tokens),
        )

    def _context_for(self, request: ModelRequest, max_tokens: int) -> int | None:
        """It doubles and never shrinks, since Ollama loads the model anew for each other size."""
        if not self._provider.startswith("ollama"):
            return None
        needed, context = request.prompt_length // CHARACTERS_PER_TOKEN + max_tokens, self._context
        while context < needed:
            context *= 2
        return context

    def amend(self, call: Call, fault: Fault) -> Call | None:
        """A different call that avoids this fault, if there is one. The same call would fail."""
        if fault.cause == "truncated":
            room = call.request.max_tokens + self._room_to_think(call.effort)
            more = self._within_limit(max(2 * call.max_tokens, room))
            if call.enlarged or more <= call.max_tokens:
                return None
            context = self._context_for(call.request, more)
            return replace(call, max_tokens=more, context=context, enlarged=True)
        if fault.cause == "too_long" and call.context and call.context < self._most_tokens(call):
            return replace(call, context=2 * call.context)
        if fault.cause in ("rejected", "not_found") or fault.status == 500:
            if call.format != "text" and fault.mentions(*_ABOUT_FORMAT):
                plainer = _FORMATS[_FORMATS.index(call.format) + 1]
                return replace(call, format=plainer, format_is_lasting=fault.status != 500)
            our_effort = call.effort and not call.settings.reasoning_effort
            if call.hints and fault.mentions(*_ABOUT_HINTS, *(_ABOUT_EFFORT if our_effort else ())):
                effort = self._effort(call.settings, quick=False)
                return replace(call, hints=False, effort=effort)
        # Providers word a failed download in too many ways to list, so any rejection may be one.
        if call.images and (
            fault.cause in ("rejected", "too_long", "timeout") or fault.mentions(*_ABOUT_IMAGES)
        ):
            named = {url for url in call.images if url.partition("?")[0] in fault.message}
            return replace(call, images=call.images - (named or call.images))
        return None

    def _most_tokens(self, call: Call) -> int:
        """Of the prompt and the answer. No token is shorter than a byte."""
        prompt = len(str(self._schema(call.request))) + _TOKENS_PER_IMAGE * len(call.images)
        prompt += sum(len(part.content.encode()) for part in self._prompt(call))
        return prompt + call.max_tokens

    def greatest_cost(self, call: Call) -> Spend:
        prompt, price = self._most_tokens(call) - call.max_tokens, self._prices(call)
        dollars = prompt * max(price.prompt, price.cache_write) + call.max_tokens * price.answer
        return Spend(tokens=prompt + call.max_tokens, dollars=max(dollars, self._dearest))

    def _prices(self, call: Call) -> Prices:
        return self.listing.prices(call.settings) or (Prices() if self.is_local else self.assumed)

    def _as_billed(self, usage: Usage, response: Any) -> Usage:
        """A router such as OpenRouter reports what each call has cost."""
        cost = getattr(getattr(response, "usage", None), "cost", None)
        if not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            return usage
        # With the owner's own key for the provider, that is only the router's fee.
        upstream = getattr(response.usage, "cost_details", None) or {}
        if getattr(response.usage, "is_byok", False) and isinstance(upstream, dict):
            cost += upstream.get("upstream_inference_cost") or 0
        self._dearest = max(self._dearest, cost)
        return usage.but(cost=float(cost))

    async def complete(self, call: Call) -> Result:
        try:
            images = {url: await self._as_sent(url) for url in call.images}
            messages = [_message(part, images) for part in self._prompt(call)]
            options = self._connection() | self._options(call)
            response = await complete_as_text(messages=messages, **options)
        except Exception as error:
            return Result(fault=read_error(error))
        if not response.choices:
            return Result(fault=Fault("unavailable", message="its response held no answer"))
        choice = response.choices[0]
        text = (choice.message.content or "").encode(errors="replace").decode()
        usage = self._as_billed(self._usage(call, response, text), response)
        self._learn(call, choice, text, usage)
        # litellm calls it a normal stop when a router's upstream provider breaks off.
        native = (getattr(choice, "provider_specific_fields", None) or {}).get(
            "native_finish_reason"
        )
        if native in _BROKEN_OFF:
            return Result(usage=usage, fault=Fault("unavailable", message="its answer broke off"))
        refusal = getattr(choice.message, "refusal", None)
        if choice.finish_reason == "content_filter" or (refusal and not text):
            return Result(usage=usage, fault=Fault("refused"))
        if choice.finish_reason == "length" and not _is_json(text):
            return Result(usage=usage, fault=Fault("truncated"))
        return Result(text, usage)

    async def _as_sent(self, url: str) -> str:
        """Ollama takes only an image's bytes. litellm's download refuses private addresses."""
        if not self._provider.startswith("ollama"):
            return url
        from litellm.litellm_core_utils.prompt_templates import image_handling

        return str(await image_handling.async_convert_url_to_base64(url))

    def _connection(self) -> dict[str, object]:
        # litellm's own retries and fallbacks would wait inside a slot, and past the budget.
        return {
            "model": self.name,
            "api_base": self.api_base,
            "api_key": self._api_key,
            "max_retries": 0,
            "drop_params": True,
        }

    def _options(self, call: Call) -> dict[str, object]:
        temperature = call.settings.temperature
        if self.listing.is_claude and temperature is not None:
            # Anthropic takes none above 1, and none at all beside thinking.
            temperature = min(temperature, 1) if call.effort in (None, "none") else None
        return {
            "response_format": self._response_format(call),
            "max_tokens": call.max_tokens,
            "temperature": temperature,
            "reasoning_effort": call.effort,
            **(self._cache_hints(call.request.prompt[0]) if call.hints else {}),
            # Otherwise Ollama cuts the start off a prompt that does not fit, and says nothing.
            **(
                {"num_ctx": call.context, "extra_body": {"truncate": False}} if call.context else {}
            ),
        }

    def _response_format(self, call: Call) -> dict[str, object] | None:
        if call.format != "json_schema":
            return None if call.format == "text" else {"type": call.format}
        purpose = call.request.purpose
        name = "decide" if purpose == REPAIR else purpose  # the name is part of what is cached
        schema = {"name": name, "strict": True, "schema": self._schema(call.request)}
        return {"type": call.format, "json_schema": schema}

    def _prompt(self, call: Call) -> tuple[PromptPart, ...]:
        """A hosted model is shown the schema that it is held to. A local one is only held to it."""
        request = call.request
        if not request.tell_schema or (call.format == "json_schema" and not self.is_local):
            return request.prompt
        form = "Answer with one JSON object that fits this schema: " + json.dumps(
            self._schema(request)
        )
        own = [part.content for part in request.prompt if part.role == "system"]
        system = PromptPart(role="system", content="\n\n".join([*own, form]))
        return system, *(part for part in request.prompt if part.role != "system")

    def _schema(self, request: ModelRequest) -> object:
        return (self.is_local and request.local_schema) or request.answer_schema

    def _cache_hints(self, first: PromptPart) -> dict[str, object]:
        """Claude caches only what is marked. OpenAI sends calls with one key to the same cache."""
        hints: dict[str, object] = {}
        if first.role != "system" or self.is_local:
            return hints
        # litellm turns the marker into OpenAI's own kind, but only for OpenAI's own endpoint.
        at_openai = self._provider == "openai" and not self._url
        if self.listing.is_claude or (at_openai and self.listing.takes_cache_breakpoints):
            hints["cache_control_injection_points"] = [{"location": "message", "index": 0}]
        if self._provider == "openai" and self.listing and not self.listing.is_claude:
            hints["prompt_cache_key"] = hashlib.sha256(first.content.encode()).hexdigest()[:32]
        return hints

    def _effort(self, settings: LlmSettings, quick: bool) -> Effort | None:
        wanted = settings.reasoning_effort
        if self._provider.startswith("ollama"):
            return wanted or ("none" if quick else None)
        if not self.listing:
            return wanted or ("none" if quick and self._thinks_at else None)
        if not self.listing.reasons or not (wanted or quick):
            return None
        return self.listing.nearest_effort(wanted or "none")

    def _room_to_think(self, effort: Effort | None) -> int:
        """Thinking counts against `max_tokens`, and comes before the answer."""
        if effort in self._thinks_at or (effort == "none" and None in self._thinks_at):
            return max(_ROOM_TO_THINK[effort], _ROOM_TO_THINK[None])
        return _ROOM_TO_THINK[effort] if effort or self.listing.thinks_by_default else 0

    def _within_limit(self, tokens: int) -> int:
        return min(tokens, self.listing.most_tokens or tokens)

    def _learn(self, call: Call, choice: Any, text: str, usage: Usage) -> None:
        if call.format_is_lasting:  # and one refusal settles nothing once a schema has worked
            self._format = min(call.format, self._format or call.format, key=_FORMATS.index)
        self._takes_hints &= call.hints
        self._context = max(self._context, call.context or 0)
        cut_off_early = choice.finish_reason == "length" and not text.lstrip().startswith(
            ("{", "`")
        )
        thoughts = getattr(choice.message, "reasoning_content", None) or "</think>" in text
        if thoughts or usage.reasoning_tokens or cut_off_early:
            self._thinks_at.add(call.effort)

    def _usage(self, call: Call, response: Any, text: str) -> Usage:
        price = self._prices(call)
        counted: Any = getattr(response, "usage", None)
        if not (counted and counted.prompt_tokens):
            prompt, answer = (
                n // CHARACTERS_PER_TOKEN for n in (call.request.prompt_length, len(text))
            )
            cost = prompt * price.prompt + answer * price.answer
            return Usage(prompt_tokens=prompt, completion_tokens=answer, cost=cost, estimated=True)
        prompt, answer = counted.prompt_tokens, counted.completion_tokens or 0
        read = getattr(counted.prompt_tokens_details, "cached_tokens", 0) or 0
        written = getattr(counted.prompt_tokens_details, "cache_write_tokens", 0) or 0
        return Usage(
            prompt_tokens=prompt,
            completion_tokens=answer,
            cached_tokens=read,
            reasoning_tokens=getattr(counted.completion_tokens_details, "reasoning_tokens", 0) or 0,
            cost=max(prompt - read - written, 0) * price.prompt
            + read * price.cache_read
            + written * price.cache_write
            + answer * price.answer,
        )


def _message(part: PromptPart, shown: dict[str, str]) -> dict[str, object]:
    images = [shown[url] for url in part.images if url in shown]
    # Without the note, a model describes the picture that the text speaks of.
    text = part.content + _UNSEEN_IMAGE * (len(images) < len(part.images))
    if not images:
        return {"role": part.role, "content": text}
    blocks = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {"role": part.role, "content": [{"type": "text", "text": text}, *blocks]}


def _is_json(text: str) -> bool:
    """Some models finish their object, and then write white space up to the limit."""
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False


class EmbeddingModel(LanguageModel):
    """Answers with one vector for each part of the prompt."""

    assumed = Prices(0.5e-6)

    def amend(self, call: Call, fault: Fault) -> None:
        return None

    async def complete(self, call: Call) -> Result:
        texts = [part.content for part in call.request.prompt]
        try:
            response = await litellm.aembedding(**self._connection(), input=texts)
        except Exception as error:
            return Result(fault=read_error(error))
        counted = getattr(response.usage, "prompt_tokens", 0)
        tokens = counted or call.request.prompt_length // CHARACTERS_PER_TOKEN
        cost = tokens * self._prices(call).prompt
        usage = Usage(prompt_tokens=tokens, cost=cost, estimated=not counted)
        usage = self._as_billed(usage, response)
        if len(response.data) != len(texts):
            return Result(usage=usage, fault=Fault("unexpected", message="vectors are missing"))
        rows = sorted(response.data, key=lambda row: row["index"])
        return Result(pack_vectors(row["embedding"] for row in rows), usage)
