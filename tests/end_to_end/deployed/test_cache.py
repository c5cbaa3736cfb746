"""What is cached changes the cost of a decision, and never the decision."""

import json
import random
from collections import defaultdict

import pytest

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Erase
from quarkmind.model.table import DELETED, StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.views import NotLoaded, nearby
from quarkmind.streams.chat import CHAT
from tests.support.chat import START
from tests.support.traffic import join, message
from tests.support.waiting import until

KEYS = [f"history:{n}" for n in range(4)]


def chatter(count, text="hello"):
    chance = random.Random(3)
    yield from (join(key, mode="shadow", at=START + 10**13) for key in KEYS)
    for n in range(1, count):
        key, kind, at = KEYS[n % 4], chance.random(), START + 10**13 + n * 5000
        if kind < 0.003:
            yield Envelope(EVENTS, key, Erase(at=at, messages=(str(n - 200),)))
        fields = {"mentions": ["ada"]} if kind < 0.03 else {}
        fields |= {"reply_to": str(n - 4 * chance.randint(1, 60))} if kind > 0.95 else {}
        yield message(key, n, at=at, author=chance.choice("123"), text=text, **fields)


def run(envelopes, budget):
    """Returns the outputs, the stored rows, and how often a key and a bulky table were loaded."""
    engine, store, outputs, loads, fills = Engine(CHAT), defaultdict(dict), [], 0, 0
    state = engine.state
    for envelope in envelopes:
        if (key := envelope.key) not in state:
            rows = [StoredRow(t, key, *row) for t in state.slight for row in store[t, key].items()]
            state.load(key, rows, without=state.bulky)
            loads += 1
        while True:
            try:
                outputs += engine.process(envelope)
                break
            except NotLoaded as missing:
                state.fill(key, missing.table, dict(store[missing.table, key]))
                fills += 1
        for table, _, name, payload in state.take_changes():
            store[table, key][name] = payload
            if payload == DELETED:
                del store[table, key][name]
        state.trim(budget)
    return [output.payload for output in outputs], store, loads, fills


def test_history_leaves_the_cache_before_keys_do_and_no_decision_changes():
    envelopes = list(chatter(600))
    roomy, tight, none = (run(envelopes, budget) for budget in (10**9, 170_000, 0))
    assert roomy[:2] == tight[:2] == none[:2]
    assert roomy[2] == len(KEYS) >= roomy[3]
    assert tight[2] == len(KEYS) < tight[3] < len(envelopes) / 5
    assert none[2] > len(envelopes) * 0.9 > none[3]  # a line that starts a block loads none


def test_idle_keys_make_way_for_the_history_of_a_busy_one():
    def said(key, number, **fields):
        return message(key, number, at=START + 10**13 + number * 5000, **fields)

    envelopes = [join("history:busy", mode="shadow", at=START + 10**13)]
    for n in range(1, 400):
        envelopes += (
            said("history:busy", n, reply_to=str(max(n - 100, 1))),
            said(f"history:{n}", n),
        )
    *_, loads, fills = run(envelopes, 600_000)
    assert (loads, fills) == (400, 0)
    assert run(envelopes, 50_000)[3] > 100


@pytest.mark.parametrize(
    ("name", "neighbours"),
    [
        ("a/b/2", ["a/b/0", "a/b/1", "a/b/2"]),
        ("a/199", [f"a/{n}" for n in range(196, 200)]),
        *((name, []) for name in ("", "7", "a/b", "a/-1", "a/" + "9" * 5000)),
    ],
    ids=range(7),
)
def test_only_a_numbered_row_has_neighbours(name, neighbours):
    assert nearby(name) == neighbours


def test_a_worker_loads_all_of_history_only_for_a_reply_that_reaches_far_back(deploy):
    deployment, key, at = deploy(partitions=1), KEYS[0], START + 10**13
    said = [message(key, n, at=at + n, author=str(n)) for n in range(1, 180)]
    first = deployment.worker("chat")
    deployment.publish([join(key, mode="shadow", at=at), *said])
    until(lambda: deployment.chat_events_done() == 180)
    first.stop()

    worker = deployment.worker("chat")
    for number, parent, whole_loads in ((180, "175", 0), (181, "3", 1)):
        deployment.publish([message(key, number, at=at + number, reply_to=parent)])
        until(lambda number=number: deployment.chat_events_done() == number + 1)
        assert worker.metric('quarkmind_cache_misses_total{part="table"') == whole_loads
        blocks = deployment.table("chat.history").values()
        lines = {line["id"]: line for block in blocks for line in block["lines"]}
        assert lines[str(number)]["to"] == parent
    assert worker.metric('quarkmind_cache_misses_total{part="rows"') == 1 + 4


def test_a_worker_with_too_small_a_cache_decides_as_if_all_were_in_it(deploy):
    deployment, envelopes = deploy(partitions=1, cache_mb=1), list(chatter(600, "long" * 1000))
    worker = deployment.worker("chat")
    for start in range(0, len(envelopes), 200):
        deployment.publish(envelopes[start : start + 200])
        end = min(start + 200, len(envelopes))
        until(lambda end=end: deployment.chat_events_done() == end)
    misses = [worker.metric(f'quarkmind_cache_misses_total{{part="{p}"') for p in ("rows", "table")]
    assert misses[0]
    assert sum(misses) > len(KEYS)
    _, store, *_ = run(envelopes, 10**9)
    for table in ("chat.history", "chat.channel_states", "chat.members"):
        assert deployment.table(table) == {
            (key, name): json.loads(row) for key in KEYS for name, row in store[table, key].items()
        }
