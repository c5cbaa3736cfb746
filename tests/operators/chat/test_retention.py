"""What is no longer needed goes."""

import asyncio
from contextlib import aclosing

import pytest

from quarkmind.model.chat.content import quote
from quarkmind.model.chat.events import Leave
from quarkmind.model.provenance import Erase
from quarkmind.operators.chat.history.tables import LINES_PER_CHANNEL
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.chat.forgetting import forget_person, wait_until_forgotten
from tests.support.chat import DM, GENERAL, LOUNGE, THREAD, answer, character

DAY = 86_400
QUIET = character(restraint={"unprompted": False})
LIVE = {"key": "1", "mode": "live", "script": lambda _: None}


def stored(chat):
    return b"".join(row.payload for row in chat.rows())


@pytest.mark.parametrize("returns", [False, True])
def test_a_server_that_was_left_is_erased_after_its_grace_unless_it_returns(server, returns):
    chat = server(QUIET, **LIVE)
    chat.say("bo", "a kumquat", to="ada")
    chat.wait(600).send(Leave(at=chat.at, character="Ada"))
    assert b"kumquat" in stored(chat.wait(29 * DAY))
    if returns:
        chat.join(QUIET, "live")
    chat.wait(2 * DAY).wait(400 * DAY if returns else 0)
    assert (
        b"kumquat" in stored(chat) if returns else {r.table for r in chat.rows()} <= {"chat.clock"}
    )


def test_a_server_stays_while_another_character_is_in_it(server):
    chat = server(QUIET, character("Bea", restraint={"unprompted": False}), **LIVE)
    chat.say("bo", "a kumquat", to="ada")
    chat.send(Leave(at=chat.at, character="Ada"))
    assert b"kumquat" in stored(chat.wait(400 * DAY))


def test_a_dm_expires_after_ninety_idle_days(server):
    chat = server(QUIET, **LIVE)
    chat.say("bo", "a kumquat", channel=DM)
    chat.say("bo", "still here", channel=DM, after=60 * DAY)
    assert b"kumquat" in stored(chat.wait(89 * DAY))
    assert chat.wait(2 * DAY).rows() == []


def test_a_message_that_finds_its_dm_overdue_is_answered(server):
    chat = server(QUIET, **LIVE)
    chat.say("bo", channel=DM)
    asked = chat.wait().say("bo", channel=DM, after=100 * DAY)
    assert chat.wait().wait(7200).actions[-1].target == asked
    assert chat.rows()


def test_a_deleted_thread_leaves_the_message_that_it_was_begun_on(server):
    chat = server()
    chat.send(first := chat.message("bo", "We decided on 3 March"))
    chat.say("cy", "agreed", channel=THREAD, context=[quote(first).but(opener=True)])
    chat.send(Erase(at=chat.at, channels=[THREAD.id]))
    holding = {row.table for row in chat.rows() if b"3 March" in row.payload}
    assert holding == {"chat.history", "chat.key_lines"}


def test_a_deleted_channel_takes_its_threads_and_memories_with_it(server):
    chat = server(QUIET)
    for place in (GENERAL, THREAD, LOUNGE):
        chat.say("bo", f"We decided on fruit{place.id}", to="ada", channel=place)
    chat.wait(600).say("bo", "fruit10 again", to="ada")
    chat.send(Erase(at=chat.at, channels=[GENERAL.id])).wait()
    assert chat.refused_by == ["erased"]  # the last mention was still waiting
    assert [f"fruit{p.id}".encode() in stored(chat) for p in (GENERAL, THREAD, LOUNGE)] == [
        False,
        False,
        True,
    ]


def parrot(request):
    knows = "zebra4417" in request.prompt[-1].content
    return (
        answer(text="It is zebra4417." if knows else "No idea.")
        if request.purpose == "decide"
        else None
    )


@pytest.mark.parametrize("scrolled_out", [False, True])
def test_a_fact_retold_from_reply_to_reply_goes_with_its_author(server, scrolled_out):
    chat = server(QUIET, script=parrot)
    chat.say("cy", "hello", to="ada", channel=LOUNGE)
    chat.say("bo", "my locker is zebra4417", to="ada", after=60)
    for number in range(LINES_PER_CHANNEL // 2 + 10 if scrolled_out else 25):
        chat.say(f"p{number}", "what is it?", to="ada", after=600)
    assert chat.wait().posts[-1].text == "It is zebra4417."
    chat.send(Erase(at=chat.at, authors=["bo"], broadcast=True))
    assert b"zebra4417" not in stored(chat)
    assert b"No idea." in stored(chat)


def test_forgetting_leaves_tombstones_only_where_the_person_was(server, tmp_path):
    for number in range(5):
        chat = server(QUIET, home=tmp_path, key=f"history:{number}")
        chat.say("bo" if number == 3 else "cy", to="ada")
        chat.wait(600)

    async def forget():
        async with aclosing(EmbeddedBackend(tmp_path)) as backend:
            await forget_person(backend, "bo")
            await wait_until_forgotten(backend)

    asyncio.run(forget())
    assert [row.key for row in chat.rows() if "tombstones" in row.table] == ["history:3"] * 3


def test_stored_state_levels_off_over_a_year_of_servers_dms_and_threads(server):
    chat, staying, sizes = server(QUIET, **LIVE), "1", []
    for week in range(52):
        for kind in ("server", "dm"):
            chat.key = f"{kind}{week}"
            chat.join(QUIET, "live").say(
                f"p{week}", to="ada", channel=DM if kind == "dm" else GENERAL
            )
            chat.wait()
            if kind == "server":
                chat.send(Leave(at=chat.at, character="Ada"))
        chat.key = staying
        chat.say("bo", "a question", to="ada", channel=THREAD.but(id=f"t{week}"))
        chat.wait().send(Erase(at=chat.at, channels=[f"t{week - 2}"]))
        chat.now += 7 * DAY
        for key in sorted({row.key for row in chat.rows()}):
            chat.key = key
            chat.wait(0)
        sizes.append(len(chat.rows()))
    assert sizes[-1] == sizes[25] > sizes[5]


def test_a_server_whose_character_only_lacks_its_file_never_expires(server):
    chat = server(mode="live", key="1")
    chat.say("bo", "my cat is called Biscuit", to="ada")
    chat.wait().send(Leave(at=chat.at, character="Ada", kept=True))
    for _ in range(5):
        chat.wait(100 * 86_400)
    assert "Biscuit" in str(chat.rows())
    chat.send(Leave(at=chat.at, character="Ada"))  # its gateway finds that the server removed it
    assert "Biscuit" not in str(chat.wait(31 * 86_400).wait(7200).rows())
