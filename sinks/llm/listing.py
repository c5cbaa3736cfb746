"""What litellm's bundled table says of a model."""

from typing import Any, NamedTuple

from quarkmind.model.call_settings import Effort, LlmSettings
from quarkmind.sinks.llm.library import litellm


class Prices(NamedTuple):
    """US dollars for one token of each kind."""

    prompt: float = 0.0
    answer: float = 0.0
    cache_read: float = 0.0
    cache_write: float = 0.0


class Listing:
    """Empty for a model that is not listed."""

    def __init__(self, name: str) -> None:
        # The bundled table alone: get_model_info would ask some providers over the network.
        table = litellm.model_cost
        self._entry: dict[str, Any] = table.get(name) or table.get(name.partition("/")[2], {})
        self.is_claude = "claude" in name.lower()
        self.sees = bool(self._entry.get("supports_vision"))
        self.reasons = bool(self._entry.get("supports_reasoning"))
        self.most_tokens: int | None = self._entry.get("max_output_tokens")
        self.retires: str | None = self._entry.get("deprecation_date")
        self.successor: str | None = self._entry.get("successor_model")
        self.takes_cache_breakpoints = bool(self._entry.get("supports_prompt_cache_breakpoint"))

    def __bool__(self) -> bool:
        return bool(self._entry)

    @property
    def thinks_by_default(self) -> bool:
        if self.is_claude:
            return any(map(self._entry.get, ("thinking_on_by_default", "thinking_always_on")))
        return self.reasons and self._entry.get("default_reasoning_effort") != "none"

    def nearest_effort(self, wanted: Effort) -> Effort:
        """The least effort from `wanted` up that it takes.

        litellm drops one that a model does not take, and the model then thinks at its usual length.
        """
        listed = self._entry.get
        can_stop = listed("supports_none_reasoning_effort", self.is_claude)
        if wanted == "none" and can_stop and not listed("thinking_always_on"):
            return "none"
        if wanted in ("none", "minimal"):
            return "minimal" if listed("supports_minimal_reasoning_effort") else "low"
        return wanted

    def prices(self, settings: LlmSettings) -> Prices | None:
        """The owner's prices, or else the listed ones. None if there are neither."""
        if settings.input_price is not None and settings.output_price is not None:
            prompt = settings.input_price / 1e6
            return Prices(prompt, settings.output_price / 1e6, prompt, prompt)
        listed = self._entry.get
        if listed("input_cost_per_token") is None:
            return None
        prompt = self._entry["input_cost_per_token"]
        return Prices(
            prompt,
            listed("output_cost_per_token") or 0.0,
            listed("cache_read_input_token_cost") or prompt,
            listed("cache_creation_input_token_cost") or prompt,
        )
