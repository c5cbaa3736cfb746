"""Settings, from flags or from `QUARKMIND_*` variables."""

from pathlib import Path
from typing import Self

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from quarkmind.model.errors import InputError, describe_invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QUARKMIND_", env_ignore_empty=True, frozen=True)

    home: Path | None = None
    model: str | None = None
    api_base: str | None = None
    model_timeout: float = Field(60, gt=0)
    """Seconds that one call may take."""
    model_concurrency: int = Field(4, ge=1)
    daily_dollars: float = Field(2.0, ge=0)
    daily_tokens: int = Field(2_000_000, ge=0)
    """Caps on all model calls together. Each character has its own as well."""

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
