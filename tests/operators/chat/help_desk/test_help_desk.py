import pytest

from quarkmind.model.chat.events import Pause, Place
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Tick
from tests.support.chat import GENERAL, answer, seconds
from tests.support.knowledge import CACHE, HELP, PRINTER, publish, reader


def reasons(chat):
    return [refusal.reason for refusal in chat.values("chat.refusals")]


def test_a_question_is_answered_once_after_ten_minutes_even_across_a_restart(desk, tmp_path):
    chat = desk(home=tmp_path)
    question = chat.say("bo", CACHE, channel=HELP)
    chat.wait(599).restart()
    assert chat.actions == []
    (action,) = chat.wait(86_400).actions
    assert (action.kind, action.target, seconds(action)) == ("reply", question, 601)
    assert action.text.endswith("Source: The cache (docs/cache.md)")


@pytest.mark.parametrize(
    ("text", "channel"),
    [(CACHE, GENERAL), ("I cleared the thumbnail cache today", HELP), ("anyone here?", HELP)],
)
def test_only_questions_in_its_channels_count(desk, text, channel):
    chat = desk()
    chat.say("bo", text, channel=channel)
    assert chat.wait(3600).observations == []


@pytest.mark.parametrize(
    ("who", "text", "how", "taken"),
    [
        ("cy", "hm", "reply", True),
        ("cy", "bo: hm", "", True),
        ("cy", "try a purge", "", True),
        ("cy", "have you tried a restart?", "", True),
        ("cy", "hm", "thread", True),
        ("bo", "nvm, fixed", "", True),
        ("cy", "same here", "reply", False),
        ("cy", "good morning all, I got a new keyboard", "", False),
        ("cy", "does it run on Solaris machines?", "", False),
        ("cy", "How do you paint a fence?", "", False),
        ("cy", "good morning, hope your week is going well", "", False),
        ("bo", "anyone?", "", False),
    ],
)
def test_it_leaves_a_question_that_a_person_takes_up(desk, who, text, how, taken):
    chat = desk()
    question = chat.say("bo", CACHE, channel=HELP)
    thread = Place(id=question, name="cache", kind="thread", parent="20", parent_name="help")
    where = thread if how == "thread" else HELP
    chat.say(who, text, after=60, channel=where, reply_to=question if how == "reply" else None)
    assert [action.target for action in chat.wait(3600).actions] == [question] * (not taken)
    assert any(question in r.messages for r in chat.values("chat.refusals")) == taken


@pytest.mark.parametrize(
    "text",
    ["Can I get a refund?", "also how long is a refund, thanks", "what is your refund rule?"],
)
def test_a_short_or_polite_question_counts_after_an_earlier_one(desk, text):
    chat = desk()
    chat.say("bo", PRINTER, channel=HELP)
    question = chat.say("bo", text, channel=HELP, after=4200)
    assert chat.wait(600).observations[-1].asked == (question,)


def test_a_forum_post_asks_in_its_title(desk):
    chat = desk()
    post = Place(id="100", name="Clearing the thumbnail cache", kind="thread", parent_name="help")
    chat.say("bo", "see title", channel=post)
    assert "docs/cache.md" in chat.wait(600).actions[0].text


def test_an_uncovered_question_costs_no_decision_and_is_recorded(desk):
    chat = desk()
    chat.say("bo", PRINTER, channel=HELP)
    assert chat.wait(600).requests() == chat.actions == []
    assert reasons(chat) == ["its knowledge does not cover the question"]
    chat.send(Erase(at=chat.at, authors=["bo"]))
    assert not any(b"printer" in row.payload for row in chat.rows())


@pytest.mark.parametrize(
    "given",
    [
        answer("wait"),
        answer(text="Reinstall.", sources=[]),
        answer("react", "👍"),
        answer(text="Delete System32."),
        answer(text="My pages don't cover that.", sources=[1]),
    ],
)
def test_it_stays_silent_when_the_model_has_no_sourced_answer(desk, given):
    chat = desk(script=lambda _: given)
    chat.say("bo", CACHE, channel=HELP)
    assert chat.wait(600).actions == []
    assert reasons(chat) == ["the passages found do not answer it"]


def test_it_gives_way_to_a_person_who_answers_while_the_model_thinks(desk):
    chat = desk()
    question = chat.say("bo", CACHE, channel=HELP)
    chat.now += 600
    chat.without_answers(Tick(at=chat.at))
    chat.without_answers(chat.message("cy", "purge it", channel=HELP, reply_to=question))
    assert chat.wait().actions == []
    assert reasons(chat) == ["someone took the question up"]


def test_a_deleted_question_is_dropped_and_an_edited_one_is_read_as_it_stands(desk):
    chat = desk()
    chat.send(Erase(at=chat.at, messages=[chat.say("bo", CACHE, channel=HELP)]))
    edited = chat.say("cy", PRINTER, channel=HELP)
    chat.send(Edit(at=chat.at, id=edited, channel="20", author="cy", text=CACHE))
    assert [action.target for action in chat.wait(3600).actions] == [edited]


def test_restraint_applies(desk, docs):
    chat = desk()
    member = reader(docs, help_in=["help"])
    chat.join(member.but(restraint=member.restraint.but(answers_per_minute=2)))
    for number in range(4):
        chat.say(f"p{number}", CACHE, channel=HELP)
    assert [seconds(action) // 60 for action in chat.wait(3600).actions] == [10, 10, 11, 11]
    chat.say("bo", CACHE, channel=HELP)
    chat.send(Pause(at=chat.at, character="Ada", paused=True))
    assert len(chat.wait(3600).actions) == 4
    assert chat.refused_by[-1] == "paused"


def test_two_characters_give_one_answer(desk, docs):
    chat = desk()
    publish(chat.join(other := reader(docs, "Bea", help_in=["help"])), other)
    chat.say("bo", CACHE, channel=HELP)
    assert len(chat.wait(3600).actions) == 1


def test_with_no_model_it_points_to_a_page_and_posts_no_steps(desk, docs):
    (docs / "a.md").write_text("# Delete your account\nTo delete your account, press Wipe.")
    chat = desk()
    chat.say("bo", "How do I delete my account?", channel=HELP)
    assert [action.text for action in chat.wait(600).actions] == [
        "This may help, though I can't be sure that it answers you.\n"
        "Source: Delete your account (docs/a.md)"
    ]


def test_it_searches_as_a_model_says(desk):
    searches = {"queries": ["clear thumbnail cache"]}
    chat = desk(script=lambda request: searches if request.purpose == "search" else None)
    chat.say("bo", "why is every picture blurry?", channel=HELP)
    assert "widget purge" in chat.wait(600).prompts()[0]


@pytest.mark.parametrize("back", ["which version do you have?", "what OS?", "is it synced?"])
def test_a_question_back_is_no_plea_for_help_and_starts_the_wait_again(desk, back):
    chat = desk()
    question = chat.say("bo", CACHE, channel=HELP)
    chat.say("cy", back, channel=HELP, after=299)
    assert [(a.target, seconds(a)) for a in chat.wait(86_400).actions] == [(question, 900)]
    assert len(chat.observations) == 1


def test_so_does_the_answer_to_it_until_advice_comes(desk):
    for advice in (False, True):
        chat = desk()
        question = chat.say("bo", CACHE, channel=HELP)
        back = chat.say("cy", "which version?", channel=HELP, reply_to=question, after=299)
        detail = chat.say("bo", "the latest", channel=HELP, reply_to=back, after=300)
        if advice:
            chat.say("cy", "purge it", channel=HELP, after=500)
        woke = [(seen.asked, seconds(seen)) for seen in chat.wait(3600).observations]
        assert woke == [((question, detail), 1200)] * (not advice)


def test_a_helpers_later_questions_are_part_of_the_help_unless_they_are_their_own(desk):
    chat = desk()
    chat.say("cy", "restart it", channel=HELP, reply_to=chat.say("bo", PRINTER, channel=HELP))
    chat.say("cy", "does the toner tray close properly?", channel=HELP, after=400)
    own = chat.say("cy", CACHE, channel=HELP, after=400)
    assert [seen.asked for seen in chat.wait(3600).observations] == [(own,)]
