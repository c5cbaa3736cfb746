"""The same frames give the same output, however the run is cut up."""

import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.model.game.topics import GAME_REPLIES
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.sinks.llm.pool import stock_reply
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.game import GAME
from quarkmind.streams.pool import with_pool
from tests.support.game.account import Account, sample_frames

pytestmark = pytest.mark.slow


def lines(records):
    return [(record.topic.name, record.key, record.payload) for record in records]


def by_topic(records):
    wanted = (r for r in records if r.topic is not GAME_REPLIES)
    return sorted(lines(wanted), key=lambda line: line[0])  # the sort keeps each topic's order


@cache
def unbroken():
    return Account().send(*sample_frames()).records


def run_with_stops(home, stops):
    """Before each numbered step, commit and start afresh from the store."""
    records, frames, step = [], iter(sample_frames()), 0
    while True:
        store = SqliteStore(home)
        runner = EmbeddedRunner(with_pool(GAME), store, records.extend)
        with Replay(runner) as replay:
            while (step := step + 1) not in stops:
                if not replay.step():
                    if (frame := next(frames, None)) is None:
                        runner.commit()
                        store.close()
                        return records, step
                    runner.send(frame)
        runner.commit()
        store.close()


@settings(max_examples=15)
@given(st.sets(st.integers(1, 2 * len(sample_frames())), min_size=1, max_size=12))
def test_stopping_after_any_record_and_resuming_gives_the_same_output(stops):
    with tempfile.TemporaryDirectory() as home:
        records, _ = run_with_stops(Path(home), stops)
    assert lines(records) == lines(unbroken())


def test_so_does_stopping_after_every_record(tmp_path):
    records, steps = run_with_stops(tmp_path, range(0, 10**6, 2))
    assert steps > 4 * len(sample_frames())
    assert lines(records) == lines(unbroken())


def test_output_is_the_same_when_every_reply_comes_after_the_last_frame():
    late = Account(answering=False).send(*sample_frames())
    requests = [r for r in late.records if r.topic.name == "llm.requests"]
    late.send(*(Envelope(GAME_REPLIES, r.key, stock_reply(r.value)) for r in requests))
    assert len(late.values("sc2.advice")) > 5
    assert by_topic(late.records) == by_topic(unbroken())


@settings(max_examples=10)
@given(st.randoms(use_true_random=False))
def test_output_is_the_same_whenever_the_replies_come(random):
    account, answered = Account(answering=False), 0
    for frame in sample_frames():
        account.send(frame)
        requests = account.values("llm.requests")[answered:]
        if requests and random.random() < 0.4:
            account.send(Envelope(GAME_REPLIES, frame.key, stock_reply(requests[0])))
            answered += 1
    assert by_topic(account.records) == by_topic(unbroken())
