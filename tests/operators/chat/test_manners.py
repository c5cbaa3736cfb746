"""Its name, being told off, private channels, and what people see when no answer can be had."""

import pytest

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Join, Pause, Reaction
from quarkmind.model.llm import Failure, ModelReply, Usage
from quarkmind.model.record import Tick
from quarkmind.operators.chat.acting import SIGN
from quarkmind.operators.chat.attention.wording import is_rebuff, says_name
from quarkmind.operators.chat.membership import Membership
from quarkmind.runtime.embedded import replay
from tests.support.chat import DM, GENERAL, LONELY, STAFF, answer, character, seconds


@pytest.mark.parametrize(
    ("name", "text", "heard"),
    [
        ("小白", "小白你觉得呢", True),
        ("さくら", "ねえさくらはどう思う", True),
        ("민수", "민수야 뭐해", True),
        ("มะลิ", "มะลิว่าไง", True),
        ("ada", "我想问Ada这个问题", True),
        ("ada", "thanks, Ada.", True),
        ("ada", "see https://example.org, Ada", True),
        ("dr.ada", "hi Dr.Ada", True),
        ("白", "我明白了", False),
        ("ada", "Canada", False),
        ("ada", "https://example.org/ada/x?ada=1", False),
        ("小白", "https://example.org/wiki/小白", False),
        ("ada", "github.com/ada/tools and ada.py and ada@example.org", False),
        ("ada", "run `ada --help`", False),
        ("ada", "```\nimport ada\n```", False),
        ("ada", "nice :ada:", False),
        ("ada", "look\n[forwarded] ask Ada", False),
    ],
)
def test_a_name_is_heard_in_any_script_and_never_in_a_link_or_code(name, text, heard):
    assert says_name(text, (name,)) is heard


@pytest.mark.parametrize("saved", ["Zo\u00eb", "Zoe\u0308"])
@pytest.mark.parametrize("typed", ["Zo\u00eb", "ZOE\u0308"])
def test_a_name_is_heard_however_its_accents_are_encoded(saved, typed):
    member = Membership(server="1", character=Character(name=saved), user="2", mode="live")
    assert says_name(f"hi {typed}!", member.names)
    assert not says_name("hi Zoe!", member.names)


def test_it_answers_to_aliases_and_to_its_nickname_in_the_server(server):
    ada = character(aliases=["Countess"])
    chat = server(ada)
    chat.send(
        Join(at=chat.at, server=chat.key, character=ada, user="ada", mode="as", nickname="Mod Bot")
    )
    heard = [
        chat.say(who, text)
        for who, text in (("bo", "countess?"), ("cy", "hi mod bot"), ("di", "mod"))
    ]
    assert [chat.attention(message) for message in heard] == ["elevated", "elevated", "ambient"]


@pytest.mark.parametrize(
    "text",
    [
        "Shut up",
        "@Ada stfu",
        "nobody asked",
        "Ada, go away",
        "ada be quiet please",
        "ok, stop it.",
        "please stop posting",
        "闭嘴",
        "👎🏽",
    ],
)
def test_rebuffs(text):
    assert is_rebuff(text, ("ada",))


@pytest.mark.parametrize(
    "text",
    [
        "never shut up!",
        "shut it down first",
        "how do I stop it crashing?",
        "how do I make this warning go away?",
        "this bug is so annoying",
        "it keeps running, how do I stop it?",
        "how do I stop posting duplicates",
        "how do I get it to be quiet",
        "how do I get it to shut up",
        "👍",
    ],
)
def test_what_is_no_rebuff(text):
    assert not is_rebuff(text, ("ada",))


def react(emoji):
    def respond(chat, post):
        chat.send(Reaction(at=chat.at, message=post, channel=GENERAL.id, user="bo", emoji=emoji))

    return respond


def next_unprompted_post(server, respond):
    chat = server(character(needs=LONELY | {"social_drain": 20}))
    chat.say("bo")
    chat.wait(70)
    respond(chat, "ada:1")
    return [seconds(action) for action in chat.wait(7200).actions if action.need][1]


@pytest.mark.parametrize(
    "rebuff",
    [
        react("👎"),
        lambda chat, post: chat.say("bo", "shut up", reply_to=post),
        lambda chat, _: chat.say("cy", "oh shut up"),
        lambda chat, post: (
            chat.say("bo", "shut up", to="ada"),
            chat.say("cy", "hi", to="ada", after=9),
        ),
    ],
)
def test_a_rebuff_lengthens_the_back_off_where_praise_shortens_it(server, rebuff):
    praised, ignored = (next_unprompted_post(server, one) for one in (react("👍"), lambda *_: None))
    assert praised < ignored < next_unprompted_post(server, rebuff) / 1.5


@pytest.mark.parametrize(("allowed", "speaks"), [([], False), (["#staff"], True)])
def test_it_speaks_up_in_a_private_channel_only_on_the_owners_word(server, allowed, speaks):
    chat = server(character(needs=LONELY, restraint={"unprompted_in_private": allowed}))
    chat.say("bo", channel=STAFF)
    assert bool(chat.wait(300).actions) is speaks
    assert ("allow-list" in chat.refused_by) is not speaks
    asked = chat.say("bo", to="ada", channel=STAFF)
    assert chat.wait().actions[-1].target == asked


@pytest.mark.parametrize("used", [Usage(prompt_tokens=60_000), Usage(cost=0.06)])
def test_one_persons_dms_take_a_tenth_of_the_days_budget(server, monkeypatch, used):
    def costly(_, request):
        return ModelReply.to(request, model="m", text=answer(), usage=used)

    monkeypatch.setattr(replay, "scripted_reply", costly)
    private, public = server(script=costly), server(script=costly)
    for _ in range(6):
        private.say("bo", channel=DM, after=30)
        public.say("bo", to="ada", after=30)
    assert (len(private.wait().requests()), len(public.wait().requests())) == (4, 6)
    assert private.refused_by == ["budget"] * 2
    private.say("bo", channel=DM, after=86_400)
    assert len(private.wait().requests()) == 5


def failing(_):
    return Failure(kind="provider", detail="down")


def test_each_asker_gets_one_sign_of_a_failure(server):
    chat = server(script=failing)
    _, *last = [chat.say(who, to="ada") for who in ("bo", "bo", "cy")]
    chat.say("di", "does ada know?")  # it was only named, and might have kept silent anyway
    signs = chat.wait(60).actions
    assert [(sign.kind, sign.text, sign.target) for sign in signs] == [
        ("react", SIGN, x) for x in last
    ]


def test_a_paused_character_gives_no_sign(server):
    chat = server(script=failing)
    chat.say("bo", to="ada")
    chat.without_answers(Tick(at=chat.at + 3000))
    chat.without_answers(Pause(at=chat.at, character="Ada", paused=True))
    assert chat.wait().actions == []


def test_people_who_ask_one_by_one_during_an_outage_are_each_answered(server):
    chat, asked = server(), []
    for number in range(12):
        chat.now += 5
        asked.append(chat.message(f"p{number}", to="ada"))
        chat.without_answers(asked[-1])
    assert [action.target for action in chat.wait(120).posts] == [message.id for message in asked]


def test_it_makes_no_small_talk_in_a_help_channel(server):
    chat = server(character(needs=LONELY, help_in=["general"]))
    chat.say("bo", "good morning")
    assert chat.wait(300).actions == []
