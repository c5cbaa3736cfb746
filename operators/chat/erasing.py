"""Works out how far an erasure reaches in a server, and drops deleted channels."""

from collections.abc import Iterator

from quarkmind.model.chat.tables import Decision
from quarkmind.model.provenance import Erase
from quarkmind.operators.chat.eviction import ChannelRows
from quarkmind.operators.chat.history import History
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.retelling import Text, retellings
from quarkmind.operators.stage import Operator, on, stage


@stage(emits=Erase)
def widen_erasure(history: History, decisions: Requests[Decision], rows: ChannelRows) -> Operator:
    """Add the threads of deleted channels, and the posts that retell an erased person's words."""

    def widen(erase: Erase) -> Iterator[Erase]:
        places = [channel.place for channel in history.channels.values()] if erase.channels else []
        threads = [place.id for place in places if place.parent in erase.channels]
        for channel in (*erase.channels, *threads):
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
