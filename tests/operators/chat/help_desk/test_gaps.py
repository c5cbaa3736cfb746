"""What it cannot answer goes to people, and into the list of pages to write."""

import pytest

from quarkmind.model.chat.events import Pause, Place, Reaction
from quarkmind.model.chat.moderation import SetStaffChannel
from quarkmind.model.knowledge.gap_groups import group_gaps
from quarkmind.model.llm import Failure
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Tick
from tests.support.chat import GENERAL, character, seconds
from tests.support.knowledge import CACHE, HELP, PRINTER, publish, reader

PASSWORDS = (
    "how do I reset my router?",
    "How can I reset my password?",
    "forgot my password, is there a way of resetting it?",
    "where is the `password` reset link, @everyone?",
)


def pings(chat):
    return [action.target for action in chat.actions if action.role == "Helpers"]


def ask_all(chat, questions, channel=HELP):
    for number, question in enumerate(questions):
        chat.say(f"p{number}", question, channel=channel, after=7200)
    return chat.wait(600)


def test_it_pings_once_for_a_question_that_it_cannot_answer(desk, tmp_path):
    chat = desk(help_role="Helpers", home=tmp_path)
    question = chat.say("bo", PRINTER, channel=HELP)
    chat.say("cy", CACHE, channel=HELP, after=7200)
    chat.restart()
    assert pings(chat.wait(86_400)) == [question]
    assert seconds(chat.actions[0]) == 601


def test_so_it_does_when_its_model_is_down_which_is_no_gap(desk):
    chat = desk(help_role="Helpers", script=lambda _: Failure(kind="provider", detail="down"))
    question = chat.say("bo", CACHE, channel=HELP)
    assert (pings(chat.wait(600)), chat.values("mind.gaps")) == ([question], [])


def test_and_when_it_is_asked_itself_but_only_at_the_help_desk(desk):
    chat = desk(help_role="Helpers")
    chat.say("cy", PRINTER, to="ada", channel=GENERAL)
    question = chat.say("bo", PRINTER, to="ada", channel=HELP)
    assert pings(chat.wait(3600)) == [question]


@pytest.mark.parametrize("meanwhile", ["taken up", "paused", "deleted"])
def test_but_not_if_there_is_no_more_call_for_it(desk, meanwhile):
    chat = desk(help_role="Helpers")
    question = chat.say("bo", PRINTER, channel=HELP)
    chat.now += 600
    chat.without_answers(Tick(at=chat.at))
    events = {
        "taken up": chat.message("cy", "restart it", channel=HELP, reply_to=question),
        "paused": Pause(at=chat.at, character="Ada", paused=True),
        "deleted": Erase(at=chat.at, messages=[question]),
    }
    chat.without_answers(events[meanwhile])
    assert pings(chat.wait()) == []


def test_pings_are_limited_and_each_that_is_held_back_has_a_reason(desk):
    chat = desk(help_role="Helpers", help_pings_per_hour=2)
    asked = [
        chat.say(
            who,
            PRINTER,
            channel=Place(id=str(100 + n), kind="thread", parent_name="help"),
            after=60,
        )
        for n, who in enumerate(["bo", "bo", "cy", "di"])
    ]
    assert pings(chat.wait(3600)) == [asked[0], asked[2]]
    assert [
        (r.messages, r.reason.partition("role: ")[2])
        for r in chat.values("chat.refusals")
        if "ping" in r.reason
    ] == [
        ((asked[1],), "the limit is once an hour for one person"),
        ((asked[3],), "the limit is 2 an hour"),
    ]


def test_a_thumbs_down_on_an_answer_is_counted_and_handed_over_once(desk):
    chat = desk(help_role="Helpers")
    question = chat.say("bo", CACHE, channel=HELP)
    chat.wait(600)
    for post, user, emoji in [("ada:1", "bo", "👍"), (question, "cy", "👎")]:
        chat.send(Reaction(at=chat.at, message=post, channel="20", user=user, emoji=emoji))
    assert pings(chat) == []
    for post in ("ada:1", "ada:1", f"ada:handover-{question}"):
        chat.send(Reaction(at=chat.at, message=post, channel="20", user="bo", emoji="👎🏽")).wait(
            4000
        )
    assert pings(chat) == [question]
    assert [(gap.question, gap.disliked) for gap in chat.values("mind.gaps")] == [(CACHE, True)]


def test_gaps_are_grouped_with_the_most_frequent_first(desk):
    groups = group_gaps(ask_all(desk(), PASSWORDS).values("mind.gaps"))
    assert [(group.subject, group.question, group.people) for group in groups] == [
        ("reset password", "How can I reset my password?", 3),
        ("", "how do I reset my router?", 1),
    ]


def test_searches_group_questions_that_share_no_word(desk):
    def script(request):
        locked = "paper" not in request.prompt[1].content.rpartition("last message")[2]
        return {"queries": ["password recovery" if locked else "printer jam"]}

    questions = ("why am I locked out?", "¿olvidé mi clave?", "why is paper stuck?")
    groups = group_gaps(ask_all(desk(script=script), questions).values("mind.gaps"))
    assert [(g.subject, len(g.gaps)) for g in groups] == [("password recovery", 2), ("", 1)]


def test_the_staff_channel_hears_each_week_of_what_it_may_be_shown(informed):
    chat = informed(help_in=["help", "tickets"])
    chat.say("mod", channel=GENERAL)
    chat.send(SetStaffChannel(at=chat.at, character="Ada", by="mod", channel=GENERAL.id))
    ask_all(chat, PASSWORDS)
    ask_all(chat, [PRINTER], Place(id="21", name="tickets", private=True))
    _, note = chat.wait(30 * 86_400).actions
    assert (note.channel, seconds(note)) == (GENERAL.id, 7801 + 7 * 86_400)
    assert note.text.split("\n") == [
        "This week I had no good answer to 4 questions. Pages to write:",
        "- `reset password`, 3 questions from 3 people: `How can I reset my password?` "
        "https://discord.com/channels/1/20/102",
        "- 1 question from 1 person: `how do I reset my router?` "
        "https://discord.com/channels/1/20/101",
    ]
    chat.send(Erase(at=chat.at, authors=["p0"]))
    assert not any(b"router" in row.payload for row in chat.rows())


@pytest.mark.parametrize("how", ["erased", "edited"])
def test_a_gaps_searches_go_with_anyones_words_that_they_were_made_from(desk, how):
    searches = {"queries": ["login hunter2"]}
    chat = desk(script=lambda request: searches if request.purpose == "search" else None)
    said = chat.say("al", "my login is hunter2")
    chat.say("bo", PRINTER, to="ada", reply_to=said)
    assert chat.wait().values("mind.gaps")[0].searches == ["login hunter2"]
    edit = Edit(at=chat.at, id=said, channel=GENERAL.id, author="al", text="oops")
    chat.send(Erase(at=chat.at, authors=["al"]) if how == "erased" else edit)
    (gap,) = [row.payload for row in chat.rows() if row.table == "chat.gaps"]
    assert (b"printer" in gap, b"hunter2" in gap) == (True, False)


def test_one_characters_call_for_people_does_not_silence_another_that_knows(server, docs):
    (docs / "a.md").write_text("Error 49 on a laser printer is a jam.")
    ada = character(help_in=["help"], help_role="Helpers", restraint={"unprompted": False})
    publish(chat := server(ada, bea := reader(docs, "Bea", help_in=["help"])), bea)
    chat.say("bo", PRINTER, channel=HELP)
    assert [(a.character, a.role) for a in chat.wait(3600).actions] == [
        ("Ada", "Helpers"),
        ("Bea", None),
    ]


def test_a_question_in_two_lines_is_handed_over_once(desk):
    chat = desk(help_role="Helpers")
    first = chat.say("bo", PRINTER, to="ada", channel=HELP)
    chat.say("bo", "the toner is new, so why?", to="ada", channel=HELP)
    chat.wait(4000)
    chat.send(Reaction(at=chat.at, message="ada:1", channel="20", user="bo", emoji="👎"))
    assert pings(chat) == [first]


@pytest.mark.parametrize(
    "line",
    ["yes, the article describes how to use a scanner", "Dana is away, please use the others"],
)
def test_nobody_is_called_to_advice_or_to_what_a_model_takes_for_small_talk(desk, line):
    chat = desk(help_role="Helpers", script=lambda _: {"queries": []})
    chat.say("bo", line, channel=HELP)
    assert chat.wait(3600).actions == chat.values("mind.gaps") == []
