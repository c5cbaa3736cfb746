"""Follows a running game: frames go to the processor, and advice or actions come back."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.advice import Action, Advice, Remark
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.supervision import run_together
from quarkmind.services.game.links import NO_WORKERS, Ending, Link
from quarkmind.sinks.sc2.commands import UnitCommander
from quarkmind.streams.sources.sc2.live.client import Client, GameLost, Refused
from quarkmind.streams.sources.sc2.live.lobby import Joined
from quarkmind.streams.sources.sc2.live.observer import Observer
from quarkmind.wall_clock import wall_clock

BETWEEN_FRAMES = 11
"""Loops: half a second."""
STALE_AFTER = loops(8)
"""Advice or a remark that comes this long after its frame is dropped."""

_POLL_SECONDS = 0.02
_PATIENCE = 30  # seconds, for the first record of a game and for its last


class LiveGame:
    """`hear` is the link's listener, and passes on to `listener` what is not stale."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.name = f"live-{wall_clock()}"
        self.last: Frame | None = None
        self._actions: list[Action] = []
        self._ending = Ending()
        self._answered, self._ended = asyncio.Event(), asyncio.Event()

    def hear(self, envelopes: Sequence[Envelope]) -> None:
        ours = [e for e in envelopes if getattr(e.value, "game", self.name) == self.name]
        for record in (envelope.value for envelope in ours):
            self._ending.note(record)
            if isinstance(record, Action):
                self._actions.append(record)
        self._listener([envelope for envelope in ours if not self._is_stale(envelope)])
        self._answered.set()
        if self._ending.complete:
            self._ended.set()

    async def run(self, client: Client, joined: Joined, link: Link) -> None:
        """To the end of the game. However it stops, its open commitments end neutral."""
        key = joined.setup.player.handle
        work = self._play(client, joined, link, key)
        await run_together(link.run(key, self.name), self._expect_answers(), work)

    async def _play(self, client: Client, joined: Joined, link: Link, key: str) -> None:
        try:
            await self._follow(client, joined, link, key)
        except GameLost as error:
            when = f" at {game_time(self.last.loop)}" if self.last else ""
            raise QuarkMindError(f"{error}{when}. Open advice has ended neutral.") from None
        finally:
            if (last := self.last) and self._answered.is_set():
                if last.result is None:
                    self.last = _without_events(last).but(at=wall_clock(), result="unknown")
                    await link.backend.publish([Envelope(FRAMES, key, self.last)])
                await _in_time(self._ended)

    async def _follow(self, client: Client, joined: Joined, link: Link, key: str) -> None:
        setup, observer = joined.setup, Observer(self.name, joined.data)
        commander = (
            UnitCommander(client.ask, setup, joined.info, joined.data)
            if setup.mode == "ai"
            else None
        )
        while not (self.last and self.last.result):
            # A game in real time holds its answer until this loop.
            wanted = self.last.loop + BETWEEN_FRAMES if self.last else 0
            response = await client.ask(observation={"game_loop": wanted})
            frame = observer.frame(response, wall_clock())
            if client.is_over:
                frame = frame.but(result=frame.result or "unknown")
            if self.last is None:
                frame = frame.but(setup=setup)
            elif frame.loop <= self.last.loop:  # paused, or over
                frame = frame.but(loop=self.last.loop)
                if not (frame.result or frame.losses or frame.kills):
                    await asyncio.sleep(10 * _POLL_SECONDS)
                    continue
            first, self.last = self.last is None, frame
            await link.backend.publish([Envelope(FRAMES, key, frame)])
            await (self._answered.wait() if first else asyncio.sleep(0))
            if commander and not frame.result:
                with suppress(Refused):  # the game can end between two requests
                    await commander.carry_out(
                        await self._actions_for(frame, link), response.observation
                    )

    async def _actions_for(self, frame: Frame, link: Link) -> list[Action]:
        """Spending that comes late is dropped, since each frame settles it anew."""
        for _ in range(round(link.round_trip / _POLL_SECONDS)):
            if any(action.loop == frame.loop for action in self._actions):
                break
            await asyncio.sleep(_POLL_SECONDS)
        actions, self._actions = self._actions, []
        return [action for action in actions if action.kind != "make" or action.loop == frame.loop]

    async def _expect_answers(self) -> None:
        await _in_time(self._answered)
        await asyncio.Event().wait()

    def _is_stale(self, envelope: Envelope) -> bool:
        record, last = envelope.value, self.last
        if last is None or not isinstance(record, Advice | Remark):
            return False
        return last.loop - record.loop > STALE_AFTER


async def _in_time(event: asyncio.Event) -> None:
    try:
        await asyncio.wait_for(event.wait(), _PATIENCE)
    except TimeoutError:
        raise QuarkMindError(NO_WORKERS) from None


def _without_events(frame: Frame) -> Frame:
    return frame.but(setup=None, losses=(), kills=(), fresh=False)
