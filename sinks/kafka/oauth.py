"""Tokens for SASL OAUTHBEARER. aiokafka asks for one at each new connection, from any thread."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

_TIMEOUT = 8  # seconds
_USED_FOR = 0.8  # of a token's life


@dataclass
class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """From a file that something else keeps fresh, or by OAuth's client credentials grant."""

    file: Path | None
    url: str | None
    client: tuple[str, str] = field(repr=False)
    scope: str | None
    extra: Mapping[str, str]
    problem: str = ""
    """Why the last attempt gave no token. aiokafka reports only that it could not connect."""
    _held: tuple[str, float] = field(default=("", 0), repr=False)

    def extensions(self) -> Mapping[str, str]:
        return self.extra

    async def token(self) -> str:
        try:
            token = self.file.read_text("utf-8-sig").strip() if self.file else await self._granted()
        except httpx.HTTPStatusError as error:
            self.problem = f"the token's server answered {error.response.status_code}"
        except (OSError, httpx.HTTPError) as error:
            self.problem = f"no token could be read: {error or type(error).__name__}"
        except (ValueError, LookupError, TypeError, AttributeError):
            self.problem = "what was read is no token"
        else:
            self.problem = ""
            return token
        raise KafkaConnectionError(self.problem)

    async def _granted(self) -> str:
        if time.time() >= self._held[1]:
            form = {"grant_type": "client_credentials"} | (
                {"scope": self.scope} if self.scope else {}
            )
            async with httpx.AsyncClient(timeout=_TIMEOUT) as web:
                response = await web.post(str(self.url), data=form, auth=self.client)
            granted = response.raise_for_status().json()
            life = float(granted.get("expires_in", 0))
            self._held = granted["access_token"], time.time() + life * _USED_FOR
        return self._held[0]
