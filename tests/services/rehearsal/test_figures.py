"""The period that a forecast is taken from, its range, and the sample of scenes."""

from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.model.chat.decisions import Action, Attention
from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import HOUR
from quarkmind.model.topic import Envelope
from quarkmind.services.rehearsal.outcomes import EvenSample
from quarkmind.services.rehearsal.period import Talk, choose_period, monthly
from quarkmind.services.rehearsal.tally import Tally


def month(**channels):
    """Each is given as the hours of its messages, or as what each such hour cost. One costs $1."""
    costs = {n: its if type(its) is dict else dict.fromkeys(its, 1) for n, its in channels.items()}
    talk = {n: [Talk(1, h * HOUR, h * HOUR) for h in sorted(its)] for n, its in costs.items()}
    amounts = {(name, hour): cost for name, its in costs.items() for hour, cost in its.items()}
    return monthly(amounts, talk, choose_period(talk))


def steady(hours, start=0):
    """A dollar an hour."""
    return dict.fromkeys(range(start, start + hours), 1) | {start + hours: 0}


WEEK, YEAR = 7 * 24, 365 * 24


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ({"general": steady(WEEK)}, 720),
        ({"general": steady(WEEK), "slow": range(WEEK - 180 * 24, WEEK + 1, 24)}, 720 + 35),
        ({"general": steady(WEEK), "old": steady(WEEK, -YEAR)}, 1440),
        ({"general": steady(WEEK), "one exchange": [50, 51]}, 720 + 10),
        ({"general": dict.fromkeys(range(-3 * YEAR, 0, 100), 1) | steady(30 * 24)}, 720),
        ({"general": {-YEAR: 1, -200: 0} | steady(48)}, 720),
        ({"general": steady(4 * WEEK), "one day's event": steady(24, 240)}, 720 + 120),
        ({"general": steady(48), "slow": dict.fromkeys(range(-YEAR, 48, 24), 0)}, 720),
        ({"general": steady(48), "long": dict.fromkeys(range(-YEAR, 48, 2), 0)}, 720),
        ({"general": steady(YEAR, -YEAR) | dict.fromkeys(range(24, 800, 24), 1)}, 35),
    ],
    ids=[
        "a week", "a slower channel", "two exports", "a quiet channel", "quiet years",
        "two days after a long silence", "an event",
        "two days beside a slow channel", "two days beside a longer one",
        "a busy past",
    ],
)  # fmt: skip
def test_each_channel_counts_at_its_own_recent_rate(channels, expected):
    assert month(**channels).likely == pytest.approx(expected)


@st.composite
def channels(draw, least_days=0):
    start, length = draw(st.integers(-100, 100)) * 24, draw(st.integers(least_days, 60)) * 24
    step = draw(st.sampled_from([1, 5, 24, 200]))
    hours = {
        start,
        start + length,
        *range(start + draw(st.integers(0, length)), start + length, step),
    }
    scale, seed = draw(st.floats(0, 5)), draw(st.integers(0, 1000))
    return {hour: scale * Random(hour + seed).random() ** 3 for hour in hours}


def covers_a_week(hours):
    """A stray message before a week's silence is no part of what was exported."""
    return choose_period({"": [Talk(1, h * HOUR, h * HOUR) for h in sorted(hours)]}).days >= 6


A_WEEK_OR_MORE = channels(least_days=6).filter(covers_a_week)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(A_WEEK_OR_MORE, A_WEEK_OR_MORE, channels(), st.integers(1, 2000))
def test_older_history_never_lowers_a_forecast(recent, other, older, gap):
    shift = min(recent) - gap - max(older)
    longer = {hour + shift: cost for hour, cost in older.items()} | recent
    assert not is_lower(month(general=longer), month(general=recent))
    assert not is_lower(month(general=longer, other=other), month(general=recent, other=other))


def test_a_crowded_evening_in_the_past_is_not_taken_for_the_whole_history():
    general = [Talk(1, hour * HOUR, hour * HOUR) for hour in range(4 * WEEK + 1)]
    assert choose_period({"general": general, "event": [Talk(300, HOUR, 2 * HOUR)]}).days == 28


@settings(max_examples=300, derandomize=True, deadline=None)
@given(A_WEEK_OR_MORE, st.lists(channels(), min_size=1, max_size=3))
def test_more_channels_never_lower_a_forecast(general, others):
    named = {f"other{n}": its for n, its in enumerate(others)}
    assert not is_lower(month(general=general, **named), month(general=general))


def is_lower(after, before):
    """A range with no single figure is taken at the end that is harder on the property."""
    low = after.low if after.likely is None else after.likely
    return before.likely is not None and low < before.likely - 1e-9


@pytest.mark.parametrize(
    ("hours", "expected"),
    [(1, (30, None, 720)), (23, (360, 720, 1440)), (96, (720, 720, 720))],
    ids=["an hour", "nearly a day", "steady days"],
)
def test_a_dollar_an_hour_has_a_wider_range_the_shorter_the_history(hours, expected):
    assert month(general=steady(hours)) == pytest.approx(expected)


def test_a_range_runs_from_the_quietest_week_to_the_busiest():
    amounts = {day * 24: 3.0 if day < 7 else 1.0 for day in range(14)} | {14 * 24: 0}
    assert month(general=amounts) == pytest.approx((30, 60, 90))


@pytest.mark.parametrize("total", [241, 480, 481, 50_000])
def test_a_sample_spans_everything_at_about_even_steps(total):
    sample = EvenSample(240)
    for number in range(total):
        sample.add(number)
    items = sample.items()
    assert (len(set(items)), items[0], items[-1]) == (240, 0, total - 1)
    assert max(after - before for before, after in pairwise(items)) <= 2 * total / 240


def test_a_scene_finds_a_question_from_thousands_of_messages_ago():
    place, author = Place(id="1", name="general"), Author(id="7", name="Dana")
    said = [Message(at=n, id=str(n), channel=place, author=author, text="hi") for n in range(5100)]
    tally, common = Tally(), {"character": "Pip", "channel": "1"}
    for one in said:
        heard = Attention(at=one.at, message=one.id, attention="ambient", reason="", **common)
        tally([Envelope(EVENTS, "k", one), Envelope(EVENTS, "k", heard)])
    words = {"kind": "reply", "text": "Your reminder.", "stock": True, "mode": "rehearsal"}
    tally(
        [Envelope(EVENTS, "k", Action(at=9999, id="a", target="0", need=None, **words, **common))]
    )
    run = tally.finish(lambda: (Envelope(EVENTS, "k", one) for one in said))
    assert run.answers.shown[0].asked == (said[0],)
