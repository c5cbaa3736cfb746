"""Asks a running system to show what some stages do with one key's records."""

import secrets
from collections.abc import AsyncGenerator, Sequence
from fnmatch import filter as matching
from time import monotonic

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.topic import Entry
from quarkmind.model.tracing import RENEW_EVERY, REQUESTS, StageTap, Trace
from quarkmind.runtime.topology import choose
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.retractions import Retractions
from quarkmind.streams.installed import PROCESSORS
from quarkmind.wall_clock import wall_clock

_PATIENCE = 6  # seconds for an answer


def tap_on(given: Sequence[str], key: str | None) -> StageTap:
    """Each is `PROCESSOR/STAGE`, where the stage may be a pattern."""
    names = {one.partition("/")[0] for one in given}
    if len(names) > 1 or not all("/" in one for one in given):
        raise InputError(" ".join(given)[:80], "tap topics, or the stages of one processor")
    processors = {processor.name: processor for processor in PROCESSORS}
    processor = processors[choose(names.pop(), processors, "processor")]
    known, patterns = [s.name for s in processor.stages], [one.partition("/")[2] for one in given]
    stages = {name for p in patterns for name in matching(known, p) or [choose(p, known, "stage")]}
    if not key:
        raise InputError(given[0][:80], "a stage is tapped for one key: give -k KEY")
    return StageTap(id=secrets.token_hex(8), processor=processor.name, stages=(*stages,), key=key)


async def follow_stages(
    backend: Backend, tap: StageTap, seconds: float
) -> AsyncGenerator[Trace, None]:
    """For so long from its first trace, which is empty. Erased words are withheld."""
    channels, retractions = backend.channels(), Retractions(backend, tap.key)
    ends, renewed, is_on = monotonic() + _PATIENCE, -RENEW_EVERY, False
    async with channels.listen(tap.id) as receive:
        while monotonic() < ends:
            if monotonic() - renewed >= RENEW_EVERY:
                await channels.send(REQUESTS, [tap.to_json()])
                renewed = monotonic()
            traces = [(Trace.from_json(one), one) for one in await receive(RENEW_EVERY / 4)]
            if traces and not is_on:
                ends, is_on = monotonic() + seconds, True
            oldest = min((trace.at for trace, _ in traces if trace.moves), default=None)
            gone = None if oldest is None else await retractions.since(oldest, fresh=True)
            for trace, payload in traces:
                touched = gone and gone.touches(Entry("", 0, 0, tap.key, wall_clock(), payload))
                yield trace.withheld() if touched else trace
    if not is_on:
        raise QuarkMindError(f"Nothing answers for {tap.processor}. Is it running?")
