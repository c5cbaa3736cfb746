"""The period that a forecast is taken from, its range, and the sample of scenes."""

from itertools import pairwise

import pytest

from quarkmind.model.chat.decisions import Action, Attention
from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import HOUR
from quarkmind.model.topic import Envelope
from quarkmind.services.rehearsal.outcomes import EvenSample
from quarkmind.services.rehearsal.period import Talk, choose_period, monthly
from quarkmind.services.rehearsal.tally import Tally

TEN_DAYS = range(241)


def period_of(hours):
    return choose_period({hour: Talk(1, hour * HOUR, hour * HOUR) for hour in hours})


@pytest.mark.parametrize(
    ("hours", "days", "strays"),
    [
        (TEN_DAYS, 10, 0),
        ([-20_000, *TEN_DAYS], 10, 1),
        ([-20_000, -9000, *TEN_DAYS, 5000], 10, 3),
        ([-72, *TEN_DAYS], 10, 1),
        ([*TEN_DAYS, *range(9000, 9241)], 20, 0),
        (range(0, 9601, 960), 400, 0),
    ],
    ids=["steady", "one old", "both ends", "days before", "two exports", "a quiet place"],
)
def test_strays_and_holes_are_no_part_of_the_period(hours, days, strays):
    period = period_of(hours)
    assert (period.days, period.strays) == (days, strays)


@pytest.mark.parametrize(
    ("other", "days", "strays"),
    [
        (range(-9600, 0, 240), 10, 40),
        (range(-19_200, 0, 48), 10, 400),
        (range(480, 9601, 240), 10, 39),
        (range(-9000, -8903), 14, 0),
        (range(-480, 0, 4), 30, 0),
    ],
    ids=["announcements", "more than the rest", "afterwards", "a second export", "not so slow"],
)
def test_a_slow_channel_that_was_exported_whole_does_not_stretch_the_period(other, days, strays):
    hours = {hour: Talk(1, hour * HOUR, hour * HOUR) for hour in (*TEN_DAYS, *other)}
    channels = [Talk(len(one), one[0] * HOUR, one[-1] * HOUR) for one in (TEN_DAYS, other)]
    period = choose_period(hours, channels)
    assert (period.days, period.strays) == (days, strays)


@pytest.mark.parametrize(
    ("hours", "expected"),
    [(1, (30, None, 720)), (23, (360, 720, 1440)), (96, (720, 720, 720))],
    ids=["an hour", "nearly a day", "steady days"],
)
def test_a_dollar_an_hour_has_a_wider_range_the_shorter_the_history(hours, expected):
    amounts = dict.fromkeys(range(hours), 1.0)
    assert monthly(amounts, period_of(range(hours + 1))) == pytest.approx(expected)


def test_a_range_runs_from_the_quietest_week_to_the_busiest():
    amounts = {day * 24: 1.0 if day < 7 else 3.0 for day in range(14)}
    assert monthly(amounts, period_of(range(14 * 24 + 1))) == pytest.approx((30, 60, 90))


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
