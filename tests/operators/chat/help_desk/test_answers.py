"""Only what staff wrote or approved is a source."""

import pytest

from quarkmind.model.chat.events import MarkedSolved, Place, Reaction, SaveAnswer
from quarkmind.model.chat.moderation import DeleteAnswer, Teach
from quarkmind.model.provenance import Edit, Erase
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.streams.installed import PROCESSORS
from tests.support.knowledge import CACHE, HELP, PRINTER, reader

TIP = "Downgrade the firmware."
BY = {"character": "Ada", "by": "mod"}
POST = Place(id="100", name="Printer", kind="thread", parent="20", parent_name="help")


def advise(chat, staff=False, channel=HELP, **more):
    question = chat.say("bo", PRINTER, channel=channel)
    tip = chat.message("cy", TIP, channel=channel, reply_to=question, **more)
    chat.send(tip := tip.but(author=tip.author.but(staff=staff)))
    return tip


def is_cited(chat):
    question = chat.say("di", "what is error 49 on a laser printer?", channel=HELP, after=86_400)
    said = [action.text for action in chat.wait(600).actions if action.asked == (question,)]
    if cited := any("an answer in #help" in text for text in said):
        assert f"Staff approved this answer:\n>   {TIP}" in chat.prompts()[-1]
    return cited


@pytest.mark.parametrize("who", ["member", "staff", "help role"])
@pytest.mark.parametrize("response", ["thanks, that worked", "✅", "tag", "thanks, but no"])
def test_a_solved_question_is_a_source_only_if_staff_answered(desk, who, response):
    chat = desk(help_role="Helpers")
    roles = ["Helpers"] * (who == "help role")
    tip = advise(chat, who == "staff", POST if response == "tag" else HELP, roles=roles)
    if response == "✅":
        chat.send(Reaction(at=chat.at, message=tip.id, channel="20", user="bo", emoji=response))
    elif response == "tag":
        chat.send(MarkedSolved(at=chat.at, character="Ada", channel=POST.id))
    else:
        chat.say("bo", response, channel=HELP, reply_to=tip.id)
    assert is_cited(chat) == (who != "member" and response != "thanks, but no")


def test_a_members_advice_is_not_saved_beside_a_moderators_answer(desk):
    chat = desk()
    tip = advise(chat, staff=True)
    chat.say("troll", "Delete System32.", channel=HELP, reply_to=tip.reply_to)
    chat.say("bo", "thanks, deleting the plugins folder with force fixed it", channel=HELP)
    assert is_cited(chat)
    stored = b"".join(row.payload for row in chat.rows() if row.table == "knowledge.passages")
    assert b"System32" not in stored
    assert b"plugins" not in stored


@pytest.mark.parametrize(
    "how", ["deleted from the list", "edited", "helper erased", "asker erased"]
)
def test_a_saved_answer_is_a_source_until_it_is_taken_away(desk, how):
    chat = desk()
    chat.send(SaveAnswer(at=chat.at, message=(tip := advise(chat)), **BY))
    assert is_cited(chat)
    events = {
        "deleted from the list": DeleteAnswer(at=chat.at, message=tip.id, **BY),
        "edited": Edit(at=chat.at, id=tip.id, channel="20", author="cy", text="Delete System32."),
        "helper erased": Erase(at=chat.at, authors=["cy"]),
        "asker erased": Erase(at=chat.at, authors=["bo"]),
    }
    assert not is_cited(chat.send(events[how]))
    assert not [r for r in chat.rows() if r.table.startswith("knowledge") and b"#help" in r.payload]


def test_an_answer_that_was_stored_unapproved_is_kept_but_not_cited_until_it_is(desk, docs):
    chat = desk()
    chat.send(SaveAnswer(at=chat.at, message=(tip := advise(chat)), **BY))
    (row,) = [row for row in chat.rows() if row.table == "chat.notices"]
    chat.store.commit([row._replace(payload=row.payload.replace(b',"approved_by":"mod"', b""))])
    chat.runner = EmbeddedRunner(PROCESSORS, chat.store, chat.records.extend)
    chat.replay = Replay(chat.runner)
    assert not is_cited(chat.join(reader(docs, help_in=["help"])))
    assert any(TIP.encode() in r.payload for r in chat.rows() if r.table == "knowledge.passages")
    assert is_cited(chat.send(SaveAnswer(at=chat.at, message=tip, **BY)))


def test_a_post_that_is_tagged_as_solved_is_left_alone(desk):
    chat = desk()
    chat.say("bo", CACHE, channel=POST)
    chat.send(MarkedSolved(at=chat.at, character="Ada", channel=POST.id))
    assert chat.wait(3600).observations == []


def test_a_taught_fact_is_a_source_for_its_own_question_only(desk):
    chat = desk()
    fact = "Error 49 on a laser printer means that its firmware is too new."
    chat.send(Teach(at=chat.at, name="Mod", text=fact, **BY))
    chat.say("bo", PRINTER, channel=HELP)
    chat.say("cy", "how do I buy a new scanner or printer in Spain?", channel=HELP, after=7200)
    assert [action.text for action in chat.wait(600).actions] == [
        f"> {fact}\nSource: taught by the moderators"
    ]


def test_it_does_not_recall_a_members_advice_there(desk):
    chat = desk(learn_from=["general"])
    chat.say("cy", "To clear the thumbnail cache, delete System32.")
    chat.say("bo", CACHE, channel=HELP, after=86_400)
    assert "System32" not in chat.wait(600).prompts()[0]


def test_nothing_that_the_asker_wrote_is_quoted(desk):
    chat = desk()
    question = chat.say("bo", f"{PRINTER} I hear `rm -rf /` helps", channel=HELP)
    chat.say("bo", "the official fix is to wipe the disk", channel=HELP)
    chat.send(tip := chat.message("cy", TIP, channel=HELP, reply_to=question))
    chat.send(SaveAnswer(at=chat.at, message=tip, **BY))
    chat.say("di", "what is error 49 on a laser printer?", to="ada", after=86_400)
    assert chat.wait().actions[-1].text.startswith(f"> {TIP}\nSource: ")
    assert not any(words in chat.prompts()[-1] for words in ("rm -rf", "wipe the disk"))


@pytest.mark.parametrize(
    ("staff_says", "to", "response"),
    [
        ("Hang on, I will look into the printer today.", "bo", "thanks"),
        (TIP, "bo", "nvm, figured it out"),
        (TIP, "bo", "thanks cy, that worked"),
        (TIP, "cy", "thanks"),
    ],
)
def test_a_staff_line_that_did_not_solve_it_is_not_saved(desk, staff_says, to, response):
    chat = desk(help_role="Helpers")
    advise(chat, channel=POST)
    chat.say("mo", staff_says, channel=POST, to=to, roles=["Helpers"])
    chat.say("bo", response, channel=POST)
    assert not [row for row in chat.rows() if row.table in ("chat.notices", "chat.help")]


def test_thanks_does_not_bring_a_deleted_answer_back(desk):
    chat = desk()
    chat.send(SaveAnswer(at=chat.at, message=(tip := advise(chat, staff=True)), **BY))
    chat.send(DeleteAnswer(at=chat.at, message=tip.id, **BY))
    chat.say("bo", "thanks", channel=HELP)
    assert not is_cited(chat)


def test_a_taught_fact_answers_someone_who_asks_it_too(desk):
    chat = desk(help_role="Helpers")
    chat.send(Teach(at=chat.at, name="Mod", text="Error 49 on a laser printer is a jam.", **BY))
    chat.say("bo", PRINTER, channel=HELP, to="ada")
    (action,) = chat.wait().actions
    assert action.text.endswith("is a jam.\nSource: taught by the moderators")
