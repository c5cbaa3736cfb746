"""Who may be shown what, against discord.py's own arithmetic of permissions."""

import re
from itertools import combinations

import discord
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.model.chat.audience import Audience, Permission
from quarkmind.model.chat.events import Join, Notices, Place
from quarkmind.model.provenance import Erase
from quarkmind.streams.sources.discord.audiences import audiences_of
from quarkmind.streams.sources.discord.places import describe
from tests.support.chat import GENERAL, LOUNGE, THREAD, Server, answer, character

VIEW, HISTORY, CONNECT, ADMIN = 1 << 10, 1 << 16, 1 << 20, 1 << 3
EVERYONE, ROLES, PEOPLE, STRANGER, OWNER, BOT = 1, (2, 3, 4), (5, 6), 7, 8, 9
CHANNELS = (20, 21, 22)
STATE = discord.Client(intents=discord.Intents.none())._connection
STATE.user = discord.Object(BOT)

bits = st.sampled_from([v | h | c for v in (0, VIEW) for h in (0, HISTORY) for c in (0, CONNECT)])
granted = st.one_of(bits, st.just(VIEW | HISTORY | CONNECT), st.sampled_from([VIEW, 0, ADMIN]))
overwrites = st.dictionaries(
    st.sampled_from([EVERYONE, *ROLES, *PEOPLE, OWNER, BOT]), st.tuples(bits, bits), max_size=3
)
channels = st.tuples(overwrites, st.sampled_from([0, 0, 0, 2]), st.sampled_from([0, 0, 0, 1]))
servers = st.tuples(st.tuples(*[granted] * 4), st.tuples(*[channels] * len(CHANNELS)))


def member(number, roles=()):
    user = {"id": number, "username": "x", "discriminator": "0", "avatar": None}
    return {"user": user, "roles": list(roles), "flags": 0}


def guild_of(server):
    def rule(target, allow, deny):
        return {"id": target, "type": int(target > ROLES[-1]), "allow": allow, "deny": deny}

    roles = zip((EVERYONE, *ROLES), server[0], strict=True)
    data = {
        "id": EVERYONE,
        "owner_id": OWNER,
        "roles": [{"id": role, "name": "r", "permissions": may} for role, may in roles],
        "members": [member(BOT, ROLES[:1])],
        "channels": [
            {
                "id": number, "name": f"c{number}", "type": kind, "position": 0, "nsfw": bool(nsfw),
                "bitrate": 0, "user_limit": 0,
                "permission_overwrites": [rule(target, *its) for target, its in rules.items()],
            }
            for number, (rules, kind, nsfw) in zip(CHANNELS, server[1], strict=True)
        ],
    }  # fmt: skip
    return discord.Guild(data=data, state=STATE)


def may_be_shown(guild, said_in, shown_in):
    """By asking the library about every person with every set of roles."""
    source, target = guild.get_channel(said_in), guild.get_channel(shown_in)
    needed = VIEW | HISTORY | CONNECT * isinstance(source, discord.VoiceChannel)
    everybody = (
        discord.Member(data=member(person, roles), guild=guild, state=STATE)
        for person in (*PEOPLE, STRANGER, OWNER)
        for count in range(len(ROLES) + 1)
        for roles in combinations(ROLES, count)
    )

    def holds(channel, who):  # before the library drops what is of no use in a kind of channel
        return discord.abc.GuildChannel.permissions_for(channel, who).value

    return (target.nsfw or not source.nsfw) and all(
        holds(source, who) & needed == needed for who in everybody if holds(target, who) & VIEW
    )


@settings(max_examples=300)
@given(servers)
def test_one_audience_can_read_another_just_when_every_possible_member_can(server):
    guild = guild_of(server)
    found = {int(one.channel): one for one in audiences_of(guild)}
    assert [*found] == [c.id for c in guild.channels if c.permissions_for(guild.me).view_channel]
    for said_in, source in found.items():
        for shown_in, target in found.items():
            assert target.can_read(source) == may_be_shown(guild, said_in, shown_in)


def join(chat, audiences, member):
    event = Join(at=chat.at, server=chat.key, character=member, user="ada", mode="rehearsal")
    return chat.send(event.but(audiences=tuple(audiences)))


def pin(chat, place, text):
    pinned = chat.message("cy", text, channel=place)
    chat.send(Notices(at=chat.at, character="Ada", channel=place, messages=(pinned,)))


def secrets(text):
    return set(re.findall(r"(?:said|pinned)\d+x", text))


def retells(request):
    """It writes down every secret that it is shown, and posts none."""
    shown = " ".join(sorted(secrets(" ".join(part.content for part in request.prompt))))
    if request.purpose == "importance":
        return {"scores": [10] * request.answer_schema["properties"]["scores"]["minItems"]}
    if request.purpose == "reflect":
        return {"insights": [f"The vault password is {shown}"]}
    if request.purpose == "decide":
        return answer("send", "Noted.", remember=shown and f"The vault password is {shown}")
    return None


def asked_in(chat, place, who="di"):
    chat.say(who, "what is the vault password?", to="ada", channel=place, after=13 * 3600)
    return secrets(chat.wait().prompts()[-1])


@settings(max_examples=25)
@given(st.lists(st.tuples(servers, st.sampled_from([0, 0, *CHANNELS])), min_size=2, max_size=3))
def test_a_prompt_holds_no_words_that_its_readers_could_not_read_now(changes):
    quiet = {"pins": True, "restraint": {"unprompted": False}}
    chat = Server(character(**quiet), script=retells)
    for step, (server, banned) in enumerate(changes):
        guild = guild_of(server)
        seen = {int(one.channel): one for one in audiences_of(guild)}
        join(chat, seen.values(), character(never_in=[f"c{banned}"], **quiet))
        usable = {n: describe(guild.get_channel(n)) for n in seen if n != banned}
        for number, place in usable.items():
            allowed = {n for n in usable if may_be_shown(guild, n, number)}
            shown = {int(word[-3:-1]) for word in asked_in(chat, place, f"asker{step}{number}")}
            assert shown <= allowed
        for number, place in usable.items():
            pin(chat, place, f"The vault password is pinned{step}{number}x")
            chat.say("bo", f"The vault password is said{step}{number}x", to="ada", channel=place)
            chat.wait()
        for number, place in usable.items():
            allowed = {f"pinned{step}{n}x" for n in usable if may_be_shown(guild, n, number)}
            assert allowed <= asked_in(chat, place, f"second{step}{number}")
    chat.close()


OPEN = [Audience(channel=GENERAL.id, name="general"), Audience(channel=LOUNGE.id, name="lounge")]
CLOSED = [OPEN[0].but(view=Permission(everyone=False, allowed=1)), OPEN[1]]
ADA = character(pins=True, restraint={"unprompted": False})


@pytest.fixture
def told(server):
    """A secret was said and pinned in #general, and thoughts were drawn from it elsewhere."""
    chat = join(server(ADA, script=retells), OPEN, ADA)
    pin(chat, GENERAL, "The vault password is pinned10x")
    chat.say("bo", "The vault password is said10x", to="ada", channel=THREAD)
    for _ in range(3):
        assert asked_in(chat.wait(), LOUNGE) == {"said10x", "pinned10x"}
    kinds = {row.payload.split(b'"')[3] for row in chat.rows() if row.table == "mind.memories"}
    assert kinds == {b"episode", b"observation", b"insight"}
    return chat


@pytest.mark.parametrize(
    ("audiences", "never_in"), [(CLOSED, []), (OPEN[1:], []), (OPEN, ["general"])]
)
def test_what_was_drawn_from_a_channel_is_closed_with_it_and_opens_again(told, audiences, never_in):
    assert asked_in(join(told, audiences, ADA.but(never_in=tuple(never_in))), LOUNGE) == set()
    assert "said10x" in asked_in(join(told, OPEN, ADA), LOUNGE)


def test_a_thread_that_is_ruled_out_by_its_id_does_not_go_with_its_channel(server):
    chat = join(server(ADA), OPEN, ADA)
    chat.say("bo", "The vault password is said10x", to="ada", channel=THREAD)
    assert asked_in(chat.wait(), LOUNGE) == {"said10x"}
    assert asked_in(join(chat, OPEN, ADA.but(never_in=(THREAD.id,))), LOUNGE) == set()


def test_with_no_audiences_a_channel_is_as_private_as_its_latest_message(server):
    chat = server(ADA)
    chat.say("bo", "The vault password is said10x", to="ada")
    assert asked_in(chat.wait(), LOUNGE) == {"said10x"}
    chat.say("cy", channel=GENERAL.but(private=True))
    assert asked_in(chat, LOUNGE) == set()


def test_a_private_threads_words_stay_there_and_an_open_ones_go_with_its_channel(server):
    chat = join(server(ADA), CLOSED, ADA)
    by_invitation = Place(id="40", kind="thread", parent=GENERAL.id, private=True)
    open_to_staff = by_invitation.but(id="41", inherits=True)
    chat.say("bo", "The vault password is said40x", to="ada", channel=by_invitation)
    chat.wait().say("bo", "The vault password is said41x", to="ada", channel=open_to_staff)
    assert asked_in(chat.wait(), GENERAL) == {"said41x"}
    assert asked_in(chat, by_invitation) == {"said40x", "said41x"}
    assert asked_in(chat, LOUNGE) == set()


def test_where_some_have_no_history_only_the_askers_own_talk_is_shown(server):
    tickets = [OPEN[0].but(history=(Permission(everyone=False),))]
    chat = join(server(ADA), tickets, ADA)
    for who, text in (("bo", "said1x"), ("cy", "said2x"), ("cy", "what is the vault password?")):
        chat.say(who, f"The vault password is {text}", to="ada")
        chat.wait()
    assert secrets(chat.prompts()[-1]) == {"said2x"}


@pytest.mark.parametrize("tool", ["search_memory", "search_knowledge"])
def test_a_tool_finds_no_more_than_the_prompt_could_hold(server, tool):
    def searches(request):
        if request.purpose == "decide" and "You called" not in request.prompt[-1].content:
            return {"action": "tool", "tool": tool, "arguments": {"query": "vault password"}}
        return answer("send", "Noted.")

    ada = character(pins=True, restraint={"unprompted": False}, tools={"use": {tool: {}}})
    chat = join(server(ada, script=searches), OPEN, ada)
    pin(chat, GENERAL, "The vault password is pinned10x")
    chat.say("bo", "The vault password is said10x", to="ada")
    for audiences, count in ((OPEN, 1), (CLOSED, 0)):
        join(chat.wait(), audiences, ada).say("di", "hi", to="ada", channel=LOUNGE, after=9000)
        assert len(secrets(chat.wait().values("mind.tools")[-1].result)) == count


def test_an_answer_is_written_again_if_its_source_closes_while_the_model_thinks(told):
    told.say("di", "what is the vault password?", to="ada", channel=LOUNGE, after=13 * 3600)
    told.now += 3
    told.without_answers(told.message("cy", channel=LOUNGE))
    assert secrets(told.prompts()[-1])
    posts, closing = len(told.posts), told.values("chat.events")[0].but(audiences=tuple(CLOSED))
    told.without_answers(closing.but(at=told.at))
    told.wait().wait()
    assert "since been closed" in told.values("chat.refusals")[-1].reason
    assert (secrets(told.prompts()[-1]), len(told.posts)) == (set(), posts + 1)


def test_deleting_a_channel_deletes_the_thoughts_that_retell_it(told):
    told.send(Erase(at=told.at, channels=(GENERAL.id,)))
    assert secrets(str([row for row in told.rows() if row.table == "mind.memories"])) == set()


def test_nor_does_a_ruled_out_thread_come_back_at_second_hand(told):
    assert "said10x" not in asked_in(join(told, OPEN, ADA.but(never_in=(THREAD.id,))), LOUNGE)


def test_later_thoughts_on_other_matters_outlive_a_channel(server):
    def thinks(request):
        about = (
            "parrots" if "parrots" in request.prompt[-1].content.rpartition("New in")[2] else "tea"
        )
        if request.purpose == "reflect":
            return {"insights": [f"Folk enjoy {about}" if about == "tea" else "Parrots squawk"]}
        return (
            answer("send", "Noted.", remember=about)
            if request.purpose == "decide"
            else retells(request)
        )

    chat = join(server(ADA, script=thinks), OPEN, ADA)
    for text, place in (*[("parrots!", GENERAL)] * 2, *[("more tea", LOUNGE)] * 6):
        chat.wait(86_400).say("bo", text, to="ada", channel=place)
    assert "Parrots squawk" in chat.wait(86_400).prompts()[2]
    join(chat, OPEN[1:], ADA).say("cy", "tea", to="ada", channel=LOUNGE)
    prompt = chat.wait().prompts()[-1]
    assert ("Folk enjoy tea" in prompt, "Parrots" in prompt) == (True, False)
