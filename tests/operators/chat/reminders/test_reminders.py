from datetime import datetime

import pytest

from quarkmind.model.chat.decisions import ReminderRequest
from quarkmind.model.chat.events import Leave, Pause
from quarkmind.model.provenance import Edit, Erase
from quarkmind.operators.chat.reminders.commands import Cancel, ListAll, Unclear, read_command
from quarkmind.wall_clock import wall_clock
from tests.support.chat import DM, LOUNGE, STAFF, START, Server, character, seconds

HOUR, DAY = 3600, 86_400


def ms(time):
    return int(datetime.fromisoformat(time).timestamp() * 1000)


def read(text, now=START):  # 13:00 on Monday 5 January 2026 in Berlin
    return read_command(text, ("ada",), now, "Europe/Berlin")


def quiet(**fields):
    return character(restraint={"unprompted": False, "timezone": "Europe/Berlin"}, **fields)


def ask(server, text, who="bo", **more):
    server.say(who, text, to="ada", after=20, **more)
    return server.wait(3).posts[-1].text


def fired(server):
    return [post for post in server.posts if post.pings]


@pytest.mark.parametrize(
    ("words", "due", "text"),
    [
        ("@Ada remind me tomorrow at 9", "01-06T09:00+01", ""),
        ("hey Ada, could you remind me to call Bo at 5? thanks!", "01-05T17:00+01", "call Bo"),
        ("Remind me at 9 to stretch", "01-05T21:00+01", "stretch"),
        ("remind me at 09:00 to stretch", "01-06T09:00+01", "stretch"),
        ("remind me tomorrow to call Bo at 5", "01-06T17:00+01", "call Bo"),
        ("remind me at 4 about the talk at 5", "01-05T16:00+01", "the talk at 5"),
        ("remind me in 1h30m: tea", "01-05T14:30+01", "tea"),
        ("remind me in an hour and a half", "01-05T14:30+01", ""),
        ("remind me in half an hour that it's time to go", "01-05T13:30+01", "it's time to go"),
        ("in 10 minutes, remind me to stir", "01-05T13:10+01", "stir"),
        ("I'm off. Remind me in 2 days at 8:15 p.m.", "01-07T20:15+01", ""),
        ("remind me at nine on Monday", "01-12T09:00+01", ""),
        ("remind me tonight at 8", "01-05T20:00+01", ""),
        ("remind me tonight at 1", "01-06T01:00+01", ""),
        ("remind me on Friday evening to pack @Ada", "01-09T19:00+01", "pack"),
        ("remind me next Monday at noon", "01-12T12:00+01", ""),
        ("remind me on the 3rd", "02-03T09:00+01", ""),
        ("remind me on July 4th at 9am about the fair", "07-04T09:00+02", "the fair"),
        ("set a reminder for 2026-03-01 18:00 to vote", "03-01T18:00+01", "vote"),
        ("remind me on 25.12 to ring", "12-25T09:00+01", "ring"),
        ("remind me tomorrow at 9 New York time to eat", "01-06T09:00-05", "eat"),
        ("remind me on 1 July at 9am EST", "07-01T09:00-04", ""),
        ("remind me to eat tomorrow at 9 (asia/tokyo)", "01-06T09:00+09", "eat"),
        ("remind me tomorrow at 9 UTC+5:30", "01-06T09:00+05:30", ""),
    ],
)
def test_it_reads_a_time_as_people_type_it(words, due, text):
    asked = read(words)
    assert (asked.due, asked.text) == (ms(f"2026-{due}"), text)


@pytest.mark.parametrize(
    ("now", "words", "due"),
    [
        ("03-28T12:00+01", "tomorrow at 9", "03-29T09:00+02"),
        ("03-28T12:00+01", "in 1 day", "03-29T12:00+02"),
        ("03-28T12:00+01", "in 24 hours", "03-29T13:00+02"),
        ("03-28T12:00+01", "tomorrow at 2:30am", "03-29T03:30+02"),
        ("10-25T02:30+01", "in 10 minutes", "10-25T02:40+01"),
    ],
)
def test_it_follows_daylight_saving(now, words, due):
    assert read(f"remind me {words}", ms(f"2026-{now}")).due == ms(f"2026-{due}")


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("remind me what we said on Monday", type(None)),
        ("you remind me of Friday", type(None)),
        ("don't remind me tomorrow", type(None)),
        ("can you remind me of the rules?", type(None)),
        ("how do reminders work?", type(None)),
        ("remind me of the rules for Friday", type(None)),
        ("remind me to call Bo", Unclear),
        ("remind me to look at the sun", Unclear),
        ("remind me tomorrow at 1430", Unclear),
        ("remind me in a bit", Unclear),
        ("remind me in sıx hours", Unclear),
        ("remind me every day at 9 to stretch", Unclear),
        ("remind me to stretch every Monday", Unclear),
        ("remind me today at 8am", Unclear),
        ("remind me on 30 February", Unclear),
        ("remind me at 25:00", Unclear),
        ("remind me on 3/4", Unclear),
        ("remind me at 9 Narnia time", Unclear),
        ("remind me in 999999 years", Unclear),
        ("@Ada what are my reminders?", ListAll),
        ("cancel reminder #2 please", Cancel),
        ("remind me next week", ReminderRequest),
    ],
)
def test_it_tells_requests_from_other_talk(words, kind):
    assert type(read(words)) is kind


def test_a_reminder_fires_once_across_restarts_with_no_model_call(tmp_path):
    server = Server(quiet(), home=tmp_path)
    said = ask(server, "@Ada remind me tomorrow at 9 to call @everyone")
    assert "at 09:00 (Europe/Berlin): call @everyone" in said
    for _ in range(3):
        server.restart()
        server.wait(12 * HOUR)
    (post,) = fired(server)
    assert (seconds(post), post.pings) == (20 * HOUR, ("bo",))
    assert post.text == "Reminder: call @everyone"
    assert server.posts[0].pings == ()
    assert not server.requests()


def test_the_rest_of_a_burst_still_reaches_the_model():
    server = Server(quiet())
    server.say("bo", "remind me in 5 minutes", to="ada")
    question = server.say("cy", "how are you?", to="ada")
    assert [seen.asked for seen in server.wait().observations] == [(question,)]
    assert len(server.posts) == 2


def test_people_list_and_cancel_only_their_own():
    server = Server(quiet())
    ask(server, "remind me in 1 hour to stir")
    ask(server, "remind me in 2 hours to sack Cy", channel=STAFF)
    assert ask(server, "cancel all reminders", "cy") == "You have no reminders here."
    listed = ask(server, "list my reminders", channel=LOUNGE)
    assert "stir" in listed
    assert "sack" not in listed
    assert ask(server, "cancel my reminder").startswith("Which one?")
    assert ask(server, "cancel reminder 1").startswith("Cancelled")
    assert [post.channel for post in fired(server.wait(DAY))] == [STAFF.id]


def test_each_person_has_a_limit():
    server = Server(quiet(reminders={"per_person": 1}))
    assert "366 days" in ask(server, "remind me in 2 years")
    ask(server, "remind me in 1 hour")
    assert "the limit" in ask(server, "remind me in 2 hours")
    ask(server, "remind me in 2 hours", "cy")
    assert [post.pings for post in fired(server.wait(DAY))] == [("bo",), ("cy",)]


def test_reminders_can_be_turned_off():
    server = Server(quiet(reminders={"per_person": 0}))
    ask(server, "remind me in 1 hour")
    assert len(server.requests()) == 1
    assert not fired(server.wait(DAY))


def test_forgetting_erases_a_reminder_and_its_confirmation():
    server = Server(quiet())
    ask(server, "remind me in 1 hour to buy zucchini")
    server.send(Erase(at=server.at, authors=("bo",), broadcast=True))
    assert not [row for row in server.rows() if b"zucchini" in row.payload]
    assert not fired(server.wait(DAY))


def test_an_edit_changes_its_text():
    server = Server(quiet())
    asked = server.say("bo", "remind me in 1 hour to buy tea", to="ada")
    text = "remind me in 1 hour to buy milk"
    server.wait().send(Edit(at=server.at, id=asked, channel="10", author="bo", text=text))
    assert [post.text for post in fired(server.wait(DAY))] == ["Reminder: buy milk"]


def test_a_pause_holds_it_back_and_it_says_that_it_is_late():
    server = Server(quiet(), mode="live", key="1")
    ask(server, "remind me in 1 hour to stir")
    server.send(Pause(at=server.at, character="Ada", paused=True))
    assert not fired(server.wait(4 * HOUR))
    server.send(Pause(at=server.at, character="Ada", paused=False))
    (post,) = fired(server.wait(600))
    assert post.text == "Reminder (it was due 3 hours ago): stir"
    assert post.expires > server.at


def test_a_pending_reminder_keeps_an_idle_dm():
    server = Server(quiet(), mode="live", key=DM.id)
    ask(server, "remind me in 200 days to renew", channel=DM)
    for _ in range(5):
        server.wait(40 * DAY)
    assert len(fired(server)) == 1
    assert {row.table for row in server.wait(2 * DAY).wait(2 * HOUR).rows()} <= {"chat.clock"}


def test_rewinding_a_wrong_clock_does_not_move_a_reminder(tmp_path):
    server = Server(quiet(), mode="live", key="1", home=tmp_path)
    server.now = (wall_clock() - START) / 1000 - 30
    ask(server, "remind me in 30 days")
    before = [row for row in server.rows() if row.table == "chat.reminders"]
    server.wait(10 * DAY)
    server._max_skew = 5
    server.restart()
    server.wait(1)
    assert "stored clock" in [skew.source for skew in server.values("chat.skews")]
    assert [row for row in server.rows() if row.table == "chat.reminders"] == before != []


@pytest.mark.parametrize("returns", [True, False])
def test_a_reminder_that_fell_due_in_an_outage_is_posted_if_the_character_returns(server, returns):
    chat = server(quiet(), key="1", mode="live")
    ask(chat, "remind me in 2 hours to water")
    chat.send(Leave(at=chat.at, character="Ada"))
    chat.now += 3 * 3600
    if returns:
        chat.join(quiet(), "live")
    for _ in range(3):
        chat.wait(300)
    assert [post.text.endswith(": water") for post in fired(chat)] == [True] * returns
    assert [row for row in chat.rows() if row.table == "chat.reminders"] == []
