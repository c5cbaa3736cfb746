"""One call to a provider: what is asked, and what comes back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.llm import ModelRequest, Usage
from quarkmind.model.llm_settings import Effort, LlmSettings
from quarkmind.sinks.llm.faults import Fault

Format: TypeAlias = Literal["json_schema", "json_object", "text"]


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
    format_is_lasting: bool = True
    """False if a stricter format failed for this request, and may work for the next."""
    enlarged: bool = False
    """Whether `max_tokens` was raised after an answer was cut off."""


class Result(NamedTuple):
    text: str = ""
    usage: Usage = Usage()
    fault: Fault | None = None
