"""Accompanies ladder games: what the client shows goes to the processor, and lines come back."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import NoReturn

from pydantic import ValidationError

from quarkmind.model.game.ladder import MATCH_BRIEFINGS, PROMPTS, MatchBriefing, Prompt
from quarkmind.model.record import SECOND
from quarkmind.model.topic import Envelope, Span
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.supervision import run_together
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.game.links import NO_WORKERS, recently
from quarkmind.streams.sources.sc2.ladder.client_api import ClientApi, Playing, open_client_api
from quarkmind.streams.sources.sc2.ladder.matches import Identify, MatchTracker, Wishes
from quarkmind.wall_clock import wall_clock

POLL_SECONDS, OFF_SECONDS = 0.25, 1
"""Between two looks at a client that answers, and at one that does not."""
STALE_AFTER = 4 * SECOND
"""A prompt that comes back later than this is dropped, and so is never counted as heard."""

_RETRY_SECONDS = 5
_BRIEFING_OVERDUE = 10 * SECOND
_TOPICS = {topic.name: topic for topic in (MATCH_BRIEFINGS, PROMPTS)}


class Companion:
    """`show` is given each briefing and prompt that is still of use, and `warn` each trouble."""

    def __init__(
        self,
        settings: DeploymentSettings,
        url: str,
        identify: Identify,
        wishes: Wishes,
        show: Callable[[Envelope], None],
        warn: Callable[[str], None],
    ) -> None:
        self._settings, self._url, self._show, self._warn = settings, url, show, warn
        self._tracker = MatchTracker(identify, wishes)
        self._prompting = bool(wishes.drills or wishes.builds)
        self._playing = False
        self._found: Envelope | None = None
        """The match whose briefing is still to come."""
        self._heard: list[str] = []
        self._shown: set[str] = set()
        self._warned: str | None = None

    async def run(self) -> NoReturn:
        """Until cancelled. Whatever goes wrong here, the reviews must go on."""
        async with open_client_api(self._url) as client:
            while True:
                try:
                    while await client.status() == "no answer":
                        await asyncio.sleep(OFF_SECONDS)
                    async with open_backend(self._settings) as backend:
                        await run_together(self._listen(backend), self._report(client, backend))
                except Exception as error:
                    self._warn_once(str(error) or type(error).__name__)
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _report(self, client: ClientApi, backend: Backend) -> NoReturn:
        if self._found:  # it may have been lost with the last connection
            await backend.publish([self._found])
        while True:
            status, at = await client.status(), wall_clock()
            playing = status if isinstance(status, Playing) else None
            self._playing = playing is not None
            if playing and (found := self._tracker.found(playing, at)):
                self._found, self._heard, self._shown = found, [], set()
                await backend.publish([found])
            heard = list(self._heard)
            reading = self._tracker.reading(playing.loop if playing else None, at, heard)
            # A reading also moves on an embedded match that had to wait for the home.
            if reading and (self._prompting or self._found):
                await backend.publish([reading])
                del self._heard[: len(heard)]
            if self._found and at - self._found.value.at > _BRIEFING_OVERDUE:
                self._warn_once(_cause_of_silence(self._settings))
            await asyncio.sleep(OFF_SECONDS if status == "no answer" else POLL_SECONDS)

    async def _listen(self, backend: Backend) -> None:
        async with aclosing(backend.read(_TOPICS, Span(recently(), None))) as entries:
            async for entry in entries:
                topic, record = _TOPICS[entry.topic], None
                with suppress(ValidationError):  # anyone can write to a topic
                    record = topic.parse(entry.payload)
                if isinstance(record, MatchBriefing | Prompt) and self._take(record):
                    self._show(Envelope(topic, entry.key, record, entry.payload))

    def _take(self, record: MatchBriefing | Prompt) -> bool:
        """Whether to show it. A prompt that is shown is reported as heard."""
        name = record.id if isinstance(record, Prompt) else record.game
        if record.game != self._tracker.match or name in self._shown:
            return False
        self._shown.add(name)
        if isinstance(record, MatchBriefing):
            self._found = self._warned = None
            return True
        if timely := self._playing and wall_clock() - record.at <= STALE_AFTER:
            self._heard.append(record.id)
        return timely

    def _warn_once(self, cause: str) -> None:
        if cause != self._warned:
            self._warned = cause
            self._warn(f"No briefings or prompts for now: {cause}")


def _cause_of_silence(settings: DeploymentSettings) -> str:
    if settings.deployed:
        return NO_WORKERS
    return f"another QuarkMind process is busy on {settings.lasting_home}"
