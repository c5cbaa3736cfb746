"""Keeps the latest reading of each site, and reads it again when that is due."""

import asyncio
from threading import Thread
from typing import TYPE_CHECKING

from quarkmind.model.errors import InputError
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
        self._known: dict[str, set[str]] = {}

    def latest(self, address: str, at: int, held: int = 0) -> "Crawl | None":
        """None until its first reading has ended. `held` is how many of its pages are stored."""
        pause = _AFTER_A_FAILURE if seems_down(self._readings.get(address), held) else DAY
        if address not in self._begun or not 0 <= at - self._begun[address] < pause:
            self._begun[address] = at
            (thread := Thread(target=self._read, args=(address,), daemon=True)).start()
            if self._waits:
                thread.join()
        return self._readings.get(address)

    def _read(self, address: str) -> None:
        from quarkmind.streams.sources.pages.crawling import Crawl, crawl, name_of

        known = self._known.get(address, set())
        try:
            reading = asyncio.run(crawl(address, known, self._most))
        except Exception as error:  # nobody else would hear of it, in this thread
            reading = Crawl(problems=[InputError(address, f"it failed: {error!r}")], whole=False)
        found = {page.url for page in reading.pages}
        if not reading.whole or seems_down(reading, len(known)):
            found |= {url for url in known if name_of(url) not in reading.gone}
        self._known[address], self._readings[address] = found, reading


def seems_down(reading: "Crawl | None", held: int) -> bool:
    """A site that has lost most of its pages without saying so is more likely showing a notice."""
    if not (reading and reading.pages):
        return True
    return 2 * (len(reading.pages) + len(reading.gone)) < held
