"""One call to a provider: what is asked, what comes back, and why it may fail."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.call_settings import Effort, LlmSettings
from quarkmind.model.llm import Failure, FailureKind, ModelRequest, Usage

Cause: TypeAlias = Literal[
    "rate_limited",
    "unavailable",
    "unreachable",
    "timeout",
    "bad_key",
    "no_credit",
    "not_found",
    "too_long",
    "rejected",
    "refused",
    "truncated",
    "unexpected",
]

_MEANINGS: dict[Cause, tuple[FailureKind, str]] = {
    "rate_limited": ("provider", "is rate limited"),
    "unavailable": ("provider", "is unavailable"),
    "unreachable": ("unusable", "is unreachable"),
    "timeout": ("timeout", "gave no answer in time"),
    "bad_key": ("unusable", "refused the API key"),
    "no_credit": ("unusable", "has no credit left"),
    "not_found": ("unusable", "was not found"),
    "too_long": ("provider", "cannot take so long a prompt"),
    "rejected": ("provider", "rejected the request"),
    "refused": ("refused", "declined to answer"),
    "truncated": ("truncated", "ran out of tokens before it finished its answer"),
    "unexpected": ("provider", "failed unexpectedly"),
}

Format: TypeAlias = Literal["json_schema", "json_object", "text"]


@dataclass(frozen=True)
class Fault:
    cause: Cause
    status: int | None = None
    """The provider's HTTP status."""
    message: str = ""
    """The provider's own words. They can hold secrets and parts of the prompt."""
    retry_after: float | None = None
    """Seconds, if the provider named a wait."""

    @property
    def transient(self) -> bool:
        return self.cause in ("rate_limited", "unavailable", "unreachable", "timeout")

    def mentions(self, *words: str) -> bool:
        return any(word in self.message.lower() for word in words)

    def failure(self, model: str, quote: str = "") -> Failure:
        kind, meaning = _MEANINGS[self.cause]
        status = f" ({self.status})" if self.status else ""
        return Failure(kind=kind, detail=f"model {model} {meaning}{status}{quote and ': '}{quote}")


@dataclass(frozen=True)
class Call:
    """A request as one model is to be asked it."""

    request: ModelRequest
    settings: LlmSettings
    format: Format
    effort: Effort | None
    max_tokens: int
    """For thinking and the answer together."""
    images: frozenset[str]
    """Those of the prompt's images that the model is shown."""
    hints: bool
    """Whether it carries the options that nobody asked for: cache markers, and a low effort."""
    context: int | None = None
    """The tokens to make room for, at a server that must be told."""
    format_is_lasting: bool = True
    """False if a stricter format failed for this request, and may work for the next."""
    enlarged: bool = False
    """Whether `max_tokens` was raised after an answer was cut off."""


class Result(NamedTuple):
    text: str = ""
    usage: Usage = Usage()
    fault: Fault | None = None
