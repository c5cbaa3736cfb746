"""The windows job on `quarkmind.api`."""

import os
from dataclasses import dataclass

from reactivex import compose

from quarkmind import api


class Bid(api.Event):
    auction: str
    bidder: str
    price: int
    channel: str


class Tally(api.Record):
    count: int = 0
    highest: int = 0


class Result(api.Event):
    count: int
    highest: int


# A topic that cannot hold the processor's ticks is read through a copy.
BIDS = api.Topic("bids", Bid if os.environ.get("QUARKMIND_BENCH_COPY") else Bid | api.Tick)
RESULTS = api.Topic("results", Result)


@dataclass(frozen=True)
class Tables:
    tallies: api.Table[api.Windows[Tally]]


@api.stage(emits=Result)
def tally_bids(tables: Tables) -> api.Operator:
    def report(window: api.Window[Bid, Tally]) -> list[Result]:
        return [Result(at=window.end, count=window.value.count, highest=window.value.highest)]

    tallies = api.aggregate(
        Bid,
        tables.tallies,
        api.Tumbling(10 * api.SECOND),
        zero=lambda _: Tally(),
        add=lambda tally, bid: Tally(count=tally.count + 1, highest=max(tally.highest, bid.price)),
    )
    return compose(tallies, api.on(api.Window, report))


api.install(api.Processor("auctions", [tally_bids], reads=(BIDS,), writes={Result: RESULTS}))
