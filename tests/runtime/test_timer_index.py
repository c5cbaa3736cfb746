"""When a live key is ticked, if its records are old."""

from examples.freezers import FREEZERS
from quarkmind.model.durable import Deadline
from quarkmind.runtime.timer_index import Latest, LiveTimers
from tests.end_to_end.deployed.sequences import FIRST

NOW, PAUSE = 10**9, 15_000


def timers(processor=FREEZERS, **deadlines):
    index = LiveTimers(processor, PAUSE / 1000)
    for key, at in deadlines.items():
        index.watcher("t")(key, "row", Deadline(at=at))
    return index


def test_a_fresh_key_is_ticked_on_time_beside_a_backfill():
    index = timers(fresh=NOW + 500, old=10_000)
    index.saw(Latest({"fresh": NOW - 100, "old": 9_999}), NOW)
    assert index.pop_due(NOW + 499) is None
    assert (index.pop_due(NOW + 500), index.pop_due(NOW + 500)) == (("fresh", NOW + 500), None)


def test_an_old_key_waits_until_old_records_stop_coming():
    index = timers(old=3_600_000)
    index.saw(Latest({"old": 1}), NOW)
    for passed in range(10_000, 100_000, 10_000):
        assert index.pop_due(NOW + passed) is None
        index.saw(Latest({"other": 1}), NOW + passed)
    assert index.next_at() == NOW + 90_000 + PAUSE
    assert index.pop_due(index.next_at()) == ("old", NOW + 90_000 + PAUSE)


def test_in_a_stream_that_always_lags_a_silent_key_is_ticked_by_its_own_time():
    index = timers(silent=10_000)
    index.saw(Latest({"silent": 4_000}), NOW)
    index.saw(Latest({"other": 14_000}), NOW + 10_000)
    assert index.pop_due(index.next_at()) == ("silent", 10_000)


def test_a_key_that_catches_up_stops_waiting():
    index = timers(key=NOW + 10)
    index.saw(Latest({"key": 1}), NOW)
    index.saw(Latest({"key": NOW}), NOW)
    assert index.pop_due(NOW + 10) == ("key", NOW + 10)


def test_after_a_start_only_deadlines_that_are_long_past_wait():
    index = timers(old=10_000, recent=NOW - 100)
    index.resume(NOW)
    assert (index.pop_due(NOW), index.pop_due(NOW)) == (("recent", NOW), None)
    assert index.next_at() == NOW + PAUSE


def test_one_straggler_does_not_hold_a_live_key_back():
    index = timers(key=NOW + 60_000)
    index.saw(Latest({"key": NOW}), NOW)
    index.saw(Latest({"key": 1}), NOW + 100)
    assert index.next_at() == NOW + 60_000


def test_however_long_old_records_come_a_deadline_waits_an_hour_at_most():
    index = timers(key=NOW + 60_000)
    index.saw(Latest({"key": 1}), NOW)
    for now in range(NOW, NOW + 7_200_000, 5000):
        index.saw(Latest({str(now): now - 3000}), now)
        if index.pop_due(now):
            break
    assert now - NOW == 60_000 + 3_600_000 + PAUSE


def test_the_answer_about_an_old_record_holds_its_key_and_a_slow_answer_does_not():
    index = timers(old=10_000, live=NOW)
    index.saw(Latest(replies={"old": 9_000, "live": NOW - 30_000}), NOW)
    assert (index.pop_due(NOW), index.pop_due(NOW)) == (("live", NOW), None)


def test_records_a_few_seconds_late_delay_a_window_a_little_and_a_timer_not_at_all():
    windowed, timed = timers(key=NOW + 1000), timers(FIRST, key=NOW + 1000)
    for index in (windowed, timed):
        index.saw(Latest({"key": NOW - 3000}), NOW)
    assert (windowed.next_at(), timed.next_at()) == (NOW + 7000, NOW + 1000)


def test_a_key_that_is_held_back_stays_so_after_a_tick():
    index = timers(key=10_000)
    index.saw(Latest({"key": 1_000}), NOW)
    index.saw(Latest({"other": 1}), NOW + 14_000)
    assert index.pop_due(NOW + 24_000) == ("key", 10_000)
    index.watcher("t")("key", "row", Deadline(at=20_000))
    assert index.pop_due(NOW + 24_001) is None
