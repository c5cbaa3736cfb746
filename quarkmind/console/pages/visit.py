"""What a page is given, and what it gives its template."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from quarkmind.services.backend.protocol import Backend
from quarkmind.services.operate.status import Status

Content: TypeAlias = dict[str, object]


class Visit(NamedTuple):
    backend: Backend
    query: Mapping[str, str]
    status: Status
    rates: dict[str, float] | None

    def given(self, name: str) -> str | None:
        return self.query.get(name, "").strip() or None
