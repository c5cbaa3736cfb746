"""Works out how far an erasure reaches in a server, and drops deleted channels."""

from collections.abc import Iterator

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.tables import Decision, Line
from quarkmind.model.durable import Burst
from quarkmind.model.provenance import Erase
from quarkmind.model.table import Table
from quarkmind.operators.chat.eviction import ChannelRows
from quarkmind.operators.chat.history import History
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.retelling import Text, retellings
from quarkmind.operators.stage import Operator, on, stage


@stage(emits=(Erase, Refusal))
def widen_erasure(
    history: History, decisions: Requests[Decision], bursts: Table[Burst[Line]], rows: ChannelRows
) -> Operator:
    """Add the threads of deleted channels, and the posts that retell an erased person's words."""

    def refuse_waiting(channel: str, at: int) -> Iterator[Refusal]:
        waiting = [(name, burst.items) for name, burst in bursts.items()]
        for name, lines in (*waiting, *((one.name, one.asked) for one in decisions.all())):
            if lines and name.startswith(f"{channel}/"):
                yield Refusal(
                    at=at,
                    character=name.partition("/")[2],
                    channel=channel,
                    layer="erased",
                    reason="its channel was deleted",
                    messages=tuple(line.id for line in lines),
                )

    def widen(erase: Erase) -> Iterator[Erase | Refusal]:
        places = [channel.place for channel in history.channels.values()] if erase.channels else []
        threads = [place.id for place in places if place.parent in erase.channels]
        for channel in (*erase.channels, *threads):
            yield from refuse_waiting(channel, erase.at)
            rows.drop(channel)

        retold, traced = [], bool(history.lines.holding(erase.authors)) if erase.authors else False
        if traced:
            retold = retellings(
                Text(line.id, line.at, line.text, bool(line.drawn_from), erase.covers(line.sources))
                for line in history.lines.values()
            )
        yield Erase(
            at=erase.at,
            messages=(*erase.messages, *retold),
            authors=erase.authors,
            for_good=erase.for_good,
            channels=(*erase.channels, *threads),
            broadcast=erase.broadcast and not (traced or decisions.all()),
        )

    return on(Erase, widen)
