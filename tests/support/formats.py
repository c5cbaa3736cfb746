"""A state export of format 1 with timers, windows and waits open, and what must follow from it."""

import gzip
import json

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import HOUR, Tick
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from tests.support.chat import START
from tests.support.needs import ROOT

OPEN_TIMERS = gzip.decompress((ROOT / "tests/fixtures/format-1/open-timers.jsonl.gz").read_bytes())
ROWS = [
    StoredRow(row["table"], row["key"], row["name"], json.dumps(row["value"]).encode())
    for row in map(json.loads, OPEN_TIMERS.splitlines()[1:-1])
]
LATER = [
    *(Envelope(EVENTS, "history:waiting", Tick(at=START + s * 1000)) for s in (20, 70)),
    Envelope(EVENTS, "history:backing-off", Tick(at=START + HOUR)),
]


def assert_timers_fired(observations):
    """Takes the observations of each key, as JSON."""
    woken = {
        key: [((one["at"] - START) // 1000, one["asked"]) for one in its]
        for key, its in observations.items()
    }
    assert woken["history:waiting"] == [(11, ["102"]), (63, ["101"])]  # the burst, then the limit
    assert woken["history:backing-off"] == [(61 + 600, [])]


FORMAT_2 = ROOT / "tests/fixtures/format-2"
BUSY_SERVER = gzip.decompress((FORMAT_2 / "open-timers.jsonl.gz").read_bytes())
"""A live server under the key `1`, with two tables of a plug-in's: `karma` and `members`."""
BUSY_ROWS = [
    StoredRow(row["table"], row["key"], row["name"], json.dumps(row["value"]).encode())
    for row in map(json.loads, BUSY_SERVER.splitlines()[1:-1])
]
