"""Settings, from flags or from `QUARKMIND_*` variables."""

import os
from pathlib import Path
from typing import Annotated, Self

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.errors import InputError, describe_invalid


def _split(names: object) -> object:
    return names.replace(",", " ").split() if isinstance(names, str) else names


def _paths(paths: object) -> object:
    return [*filter(None, paths.split(os.pathsep))] if isinstance(paths, str) else paths


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QUARKMIND_", env_ignore_empty=True, frozen=True)

    home: Path | None = None
    model: str | None = None
    api_base: str | None = None
    max_skew: float = Field(5, ge=0)
    """Seconds by which a live record may be ahead of this machine's clock, uncorrected."""
    backfill_pause: float = Field(15, ge=0)
    """Seconds without an old record, after which the wall clock closes what such records opened."""
    model_timeout: float = Field(60, gt=0)
    """Seconds that one call may take."""
    model_patience: float = Field(90, ge=0)
    """Seconds for which a replay or the wizard waits out a provider's outage."""
    model_concurrency: int = Field(4, ge=1)
    daily_dollars: float = Field(2.0, ge=0)
    daily_tokens: int = Field(2_000_000, ge=0)
    """Caps on all model calls together. Each character has its own as well."""
    tool_files: Annotated[list[Path], NoDecode, BeforeValidator(_paths)] = []
    """The character files, or folders of them, whose MCP servers a worker may use."""

    # As in `LlmSettings`, which checks them.
    temperature: float | None = None
    reasoning_effort: Annotated[str | None, BeforeValidator(lambda v: v and v.lower())] = None
    fallback_models: Annotated[list[str] | None, NoDecode, BeforeValidator(_split)] = None
    vision: bool | None = None
    input_price: float | None = None
    output_price: float | None = None

    @model_validator(mode="after")
    def _has_valid_llm_settings(self) -> Self:
        _ = self.llm
        return self

    @property
    def llm(self) -> LlmSettings:
        return LlmSettings(**{name: getattr(self, name) for name in LlmSettings.model_fields})

    @classmethod
    def with_flags(cls, **flags: object) -> Self:
        """Flags that were given win over variables."""
        given = {name: value for name, value in flags.items() if value is not None}
        try:
            return cls(**given)  # type: ignore[arg-type]
        except ValidationError as error:
            raise InputError("QUARKMIND_* settings", describe_invalid(error)) from None

    @property
    def lasting_home(self) -> Path:
        """The home of commands that always keep their state."""
        return self.home or user_data_path("quarkmind", appauthor=False)
