"""Keeps the latest reading of each site, and reads it again when that is due."""

import asyncio
from threading import Thread
from typing import TYPE_CHECKING

from quarkmind.model.record import DAY, MINUTE

if TYPE_CHECKING:
    from quarkmind.streams.sources.pages.crawling import Crawl

_AFTER_A_FAILURE = 30 * MINUTE


class Sites:
    """A site is read in a thread of its own, so that files do not wait for it."""

    def __init__(self, waits: bool, most: int | None = None) -> None:
        """If it `waits`, `latest` does for a reading that it starts. `most` bounds the pages."""
        self._waits, self._most = waits, most
        self._readings: dict[str, Crawl] = {}
        self._begun: dict[str, int] = {}
        self._known: dict[str, list[str]] = {}

    def latest(self, address: str, at: int) -> "Crawl | None":
        """None until its first reading has ended."""
        reading = self._readings.get(address)
        pause = _AFTER_A_FAILURE if not (reading and reading.pages) else DAY
        if address not in self._begun or not 0 <= at - self._begun[address] < pause:
            self._begun[address] = at
            (thread := Thread(target=self._read, args=(address,), daemon=True)).start()
            if self._waits:
                thread.join()
        return self._readings.get(address)

    def _read(self, address: str) -> None:
        from quarkmind.streams.sources.pages.crawling import crawl

        reading = asyncio.run(crawl(address, self._known.get(address, ()), self._most))
        if reading.pages:
            self._known[address] = [page.url for page in reading.pages]
        self._readings[address] = reading
