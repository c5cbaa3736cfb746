"""The windows job on Quix Streams: exactly once, with a commit each second."""

import gc
import os

from quixstreams import Application
from quixstreams.dataframe.windows import Count, Max

prefix = os.environ["QUARKMIND_PREFIX"]
app = Application(
    broker_address=os.environ["QUARKMIND_KAFKA"],
    consumer_group=f"{prefix}auctions",
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    commit_interval=1,
    state_dir="state",
    loglevel="WARNING",
)
bids = app.dataframe(app.topic(f"{prefix}bids", timestamp_extractor=lambda bid, *_: bid["at"]))
tallies = bids.tumbling_window(10_000).agg(count=Count(), highest=Max("price")).final()
results = tallies.apply(lambda w: {"at": w["end"], "count": w["count"], "highest": w["highest"]})
results.to_topic(app.topic(f"{prefix}results"))

gc.freeze()  # as the worker does
gc.set_threshold(50_000)
app.run()
