"""A time is read whole, or the person is asked."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.operators.chat.reminders.commands import Unclear, read_command

NOW = datetime(2025, 3, 1, 12, tzinfo=UTC)  # a Saturday


def read(words, now=NOW):
    return read_command(words, ("ada",), int(now.timestamp() * 1000), "UTC")


def when(asked):
    assert not isinstance(asked, Unclear), asked.problem
    return datetime.fromtimestamp(asked.due / 1000, UTC)


@pytest.mark.parametrize(
    ("words", "due", "text"),
    [
        ("to vote Wed at 9pm", "03-05 21:00", "vote"),
        ("on Friday the 14th at 3pm to pay", "03-14 15:00", "pay"),
        ("Fri 14th 3pm to pay", "03-14 15:00", "pay"),
        ("Friday, March 14 at 3pm to pay", "03-14 15:00", "pay"),
        ("tomorrow, Sunday, at 9 to run", "03-02 09:00", "run"),
        ("tomorrow at 18:30 BRT to call", "03-02 21:30", "call"),
        ("in 1 hour 30 to stretch", "03-01 13:30", "stretch"),
        ("to stretch in 1h30", "03-01 13:30", "stretch"),
        ("in 10 minutes daily quest", "03-01 12:10", "daily quest"),
        ("to do the daily quest at 5pm", "03-01 17:00", "do the daily quest"),
        ("at <t:1741024800:t> to raid", "03-03 18:00", "raid"),
        ("at 2025-03-03 18:00 UTC to raid", "03-03 18:00", "raid"),  # as the gateway spells that
        ("at 9pm to vote on Wednesday", "03-05 21:00", "vote"),
        ("in 2 days to call Bo at 5", "03-03 17:00", "call Bo"),
        ("next week to call Bo on Tuesday", "03-04 09:00", "call Bo"),
        ("next month on the 3rd to pay", "04-03 09:00", "pay"),
        ("tomorrow morning to call Bo at 10", "03-02 10:00", "call Bo"),
        ("tomorrow at 8 to call Bo in the evening", "03-02 20:00", "call Bo"),
        ("at 9pm to book a table for Friday", "03-01 21:00", "book a table for Friday"),
        ("at 9pm to read Friday's notes", "03-01 21:00", "read Friday's notes"),
        ("tomorrow about the meeting at 3pm", "03-02 09:00", "the meeting at 3pm"),
        ("tomorrow to plan movie night", "03-02 09:00", "plan movie night"),
        ("about game night at 8pm", "03-01 20:00", "game night"),
        ("at 5pm to check every door", "03-01 17:00", "check every door"),
        ("at 5pm to pay the 2nd instalment", "03-01 17:00", "pay the 2nd instalment"),
        ("at 5pm go to the gym", "03-01 17:00", "go to the gym"),
        ("at 8pm eastern raid night", "03-02 01:00", "raid night"),
        ("at 8pm Eastern Standard Time to go", "03-02 01:00", "go"),
        ("tomorrow to call her at 5pm", "03-02 17:00", "call her"),
        ("tomorrow to take vitamin A at 8pm", "03-02 20:00", "take vitamin A"),
        ("to call her tomorrow", "03-02 09:00", "call her"),
        ("about game night friday at 7", "03-07 19:00", "game night"),
        ("on friday to pay rent on the 14th", "03-14 09:00", "pay rent"),
        ("to do my daily in 2 hours", "03-01 14:00", "do my daily"),
        ("tomorrow finish that essay", "03-02 09:00", "finish that essay"),
        ("to check on it later tonight", "03-01 21:00", "check on it"),
        ("to check the oven in 10 minutes lol 🙏", "03-01 12:10", "check the oven"),
        ("to turn the oven on at 5pm", "03-01 17:00", "turn the oven on"),
        ("to review PR 1234 tomorrow", "03-02 09:00", "review PR 1234"),
        ("in 1 minute this is a test", "03-01 12:01", "this is a test"),
        ("in 5 minutes to call Bo at 5", "03-01 12:05", "call Bo at 5"),
        ("at 5pm to read it\n[link preview] Out every Monday", "03-01 17:00", "read it"),
    ],
)
def test_a_time_is_read_whole(words, due, text):
    asked = read(f"remind me {words}")
    assert (f"{when(asked):%m-%d %H:%M}", asked.text) == (due, text)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("remind me to drink everyday at 3:23am", "only remind you once"),
        ("remind me at 9am to take my pills daily", "only remind you once"),
        ("remind me on Mondays at 9 to plan", "only remind you once"),
        ("remind me to stretch every 2 hours starting at 3pm", "only remind you once"),
        ("every day at 9, remind me to stretch", "only remind you once"),
        ("remind me on Friday the 15th at 3pm to pay", "do not agree"),
        ("remind me tomorrow on Monday to pay", "do not agree"),
        ("remind me tomorrow morning at 3pm to pay", "do not agree"),
        ("remind me in 2 hours at 9pm to pay", "do not agree"),
        ("remind me tomorrow at 18:30 COT to call", '"COT"'),
        ("remind me tomorrow at 18:30 São Paulo to call", '"São Paulo"'),
        ("remind me at 18:30 to call, Tokyo time", '"Tokyo time"'),
        ("remind me at 5 or 6 to call", '"or 6"'),
        ("remind me at 10 to 5", '"to 5"'),
        ("remind me in 1 hour 30 pushups", '"30 pushups"'),
        ("remind me to leave 10 minutes before 5pm", '"10 minutes before"'),
        ("remind me to leave at quarter past 5pm", '"past 5pm"'),
        ("remind me to call Bo tommorow at 9", '"tommorow"'),
        ("remind me at 9am to call Bo this weekend", '"this weekend"'),
        ("remind me to vote on Wednesday in the hall at 9pm", '"on Wednesday"'),
        ("remind me at 5pm to eat and at 6pm to run", '"at 6pm"'),
        ("remind me to book a table for Friday at 7pm", '"at 7pm"'),
        ("I see the dentist on Friday. Remind me at 9am", '"on Friday"'),
        ("remind me at 5pm Central Park run", '"Central Park run"'),
        ("remind me at 8pm Berlin call mom", '"Berlin call mom"'),
        ("remind me at 8pm to call mom (german time)", '"(german time)"'),
        ("remind me on friday at 3pm to pay (the 14th)", '"the 14th"'),
        ("remind me on the 15th to pay rent in april", '"in april"'),
        ("remind me to vote same time tomorrow", '"same time"'),
        ("remind me to call Bo 530pm tomorrow", '"530pm"'),
        ("remind me to go tmro at 5pm", '"tmro"'),
        ("remind me tomorrow nite buy milk", '"nite buy milk"'),
        ("remind me at 9pm to take meds (daily)", "only remind you once"),
        ("remind me to leave an hour before my flight tomorrow at 5pm", '"an hour before"'),
        ("remind me at 8pm to study for the exam on monday", '"on monday"'),
        ("tomorrow is my exam, remind me at 8pm to study", '"tomorrow"'),
        ("remind me to vote on the fifth at 9pm", '"on the fifth"'),
        ("remind me tomorrow to leave before 7am", '"before 7am"'),
        ("remind me tomorrow to call Bo 1700", '"1700"'),
        ("remind me at 8pm to take pills for the next 5 days", "only remind you once"),
        ("tomorrow, remind me today to pay", '"tomorrow"'),
    ],
)
def test_a_time_that_is_read_only_in_part_sets_nothing(words, cause):
    assert cause in read(words).problem


def test_a_greeting_is_no_time():
    assert when(read("morning! remind me at 5 to go")) == NOW.replace(hour=17)


ZONES = {"": "UTC", " BRT": "America/Sao_Paulo", " Asia/Tokyo": "Asia/Tokyo", " UTC+2": "Etc/GMT-2"}
TASKS = ["vote", "call Bo", "water the 3 plants", "do the daily quest", "check every door"]
ORDERS = [
    "remind me {day} {clock} to {task}",
    "remind me {clock} {day} to {task}",
    "remind me to {task} {day} {clock}",
    "remind me to {task} {clock} {day}",
    "remind me {day} to {task} {clock}",
    "remind me {clock} to {task} {day}",
    "{day} {clock}, remind me to {task}",
]
# Each changes when it is due, in words that are not read.
UNREAD = [
    "{day} {clock} COT", "{day} {clock} my time", "{day} {clock} or so", "{day} {clock} -0300",
    "a week from {day} {clock}", "the day before {day} {clock}", "{day} week {clock}",
    "10 minutes before {clock} {day}", "{clock} {day} and the next day", "every {day} {clock}",
    "{day} {clock} weekly", "{day} {clock} until June", "between {clock} and 11pm {day}",
]  # fmt: skip


@st.composite
def known_times(draw):
    """When it is asked, when it is due, and the words for the day and for the time of day."""
    now = NOW + timedelta(days=draw(st.integers(0, 400)), minutes=draw(st.integers(0, 1439)))
    zone, ahead = draw(st.sampled_from(sorted(ZONES))), draw(st.integers(1, 27))
    due = (now.astimezone(ZoneInfo(ZONES[zone])) + timedelta(days=ahead)).replace(
        hour=draw(st.integers(0, 23)), minute=draw(st.sampled_from([0, 5, 30, 59]))
    )
    nth = (
        f"{due.day}{ {1: 'st', 2: 'nd', 3: 'rd', 21: 'st', 22: 'nd', 23: 'rd'}.get(due.day, 'th') }"
    )
    days = [f"on the {nth}", f"on {due:%A} the {nth}", f"{due:%a} {due.day} {due:%b}"]
    days += [f"on {due:%B} {nth}", f"{due:%Y-%m-%d}", f"in {ahead} days"]
    days += [f"on {due:%A}", f"{due:%a}"] * (ahead <= 7) + ["tomorrow"] * (ahead == 1)
    clocks = [f"at {due:%H:%M}"] * (not 10 <= due.hour <= 12)
    clocks += [f"at {due.hour % 12 or 12}:{due:%M}{half}" for half in (f"{due:%p}", f" {due:%p}")]
    return now, due, draw(st.sampled_from(days)), draw(st.sampled_from(clocks)) + zone


@settings(max_examples=500, derandomize=True, deadline=None)
@given(known_times(), st.sampled_from(ORDERS), st.sampled_from(TASKS))
def test_a_known_time_is_set_however_it_is_worded(time, order, task):
    now, due, day, clock = time
    asked = read(order.format(day=day, clock=clock, task=task), now)
    assert (when(asked), asked.text) == (due, task)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(known_times(), st.sampled_from(UNREAD), st.sampled_from(TASKS), st.booleans())
def test_unread_words_beside_a_known_time_set_nothing(time, form, task, comes_first):
    now, _, day, clock = time
    words = form.format(day=day, clock=clock)
    asked = f"remind me {words} to {task}" if comes_first else f"remind me to {task} {words}"
    assert isinstance(read(asked, now), Unclear)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.integers(1, 99),
    st.integers(1, 59),
    st.sampled_from(
        ["{}h{}", "{}h {}m", "{} hours {}", "{} hrs and {} mins", "{} hours, {} minutes"]
    ),
)
def test_a_known_span_is_set(hours, minutes, form):
    asked = read(f"remind me in {form.format(hours, minutes)} to stretch")
    assert when(asked) == NOW + timedelta(hours=hours, minutes=minutes)
