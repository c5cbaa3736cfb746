"""How a model is called: a character file's `[llm]` table, and the same for a whole process."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, StringConstraints, model_validator

from quarkmind.model.record import Section

Effort: TypeAlias = Literal["none", "minimal", "low", "medium", "high"]
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class LlmSettings(Section):
    """How its model is called. A field that is left out takes its QUARKMIND_* variable."""

    temperature: float | None = Field(None, ge=0, le=2)
    """Higher is more varied. By default, the provider's."""
    reasoning_effort: Effort | None = None
    """How long a reasoning model thinks: "none", "minimal", "low", "medium" or "high"."""
    fallback_models: tuple[ModelName, ...] | None = Field(None, max_length=5)
    """Models to try, in order, when its own fails."""
    vision: bool | None = None
    """Whether its model can see images. By default, as litellm lists it."""
    input_price: float | None = Field(None, ge=0)
    """US dollars for a million prompt tokens. By default, as litellm lists it."""
    output_price: float | None = Field(None, ge=0)
    """US dollars for a million answer tokens. Give both prices or neither."""

    @model_validator(mode="after")
    def _has_both_prices_or_neither(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    def over(self, defaults: "LlmSettings") -> "LlmSettings":
        """These settings, with `defaults` for the fields that are left out."""
        return defaults.but(**{name: value for name, value in self if value is not None})
