import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.llm import Failure, Priority
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Tick
from quarkmind.operators.mind.memory.recall import recall
from quarkmind.operators.mind.memory.tables import Memories, Memory
from tests.support.chat import DM, GENERAL, LOUNGE, STAFF, Server, answer, character

DAY = 86_400
RESERVED = {"restraint": {"unprompted": False}}


def memories(chat, kind=None):
    rows = [
        Memory.model_validate_json(r.payload) for r in chat.rows() if r.table == "mind.memories"
    ]
    return [memory for memory in rows if kind in (None, memory.kind)]


def small_talk(chat, count=12, who="cy", **where):
    for number in range(count):
        chat.say(who, f"I wonder about weather number {number}", to="ada", after=40, **where)


def parrot(request):
    """A model that repeats all it is shown, which is the worst case for privacy."""
    shown = " ".join(line for line in request.prompt[-1].content.split("\n") if line[:1] == ">")
    rare = " ".join(word for word in dict.fromkeys(shown.split()) if "marker" in word) or "hm"
    if request.purpose == "decide":
        return answer("send", rare, remember=rare)
    return f'{{"insights": ["I heard of {rare}"]}}' if request.purpose == "reflect" else None


def test_a_fact_told_weeks_ago_is_in_the_prompt_when_asked_about(server, tmp_path):
    chat = server(character(**RESERVED), home=tmp_path)
    chat.say("bo", "my greyhound is called Biscuit", to="ada")
    for _ in range(5):
        small_talk(chat.wait(7 * DAY))
    chat.wait().restart()
    chat.say("bo", "what did I name my greyhounds?", to="ada", channel=LOUNGE)
    assert (
        "5 January 2026, 5 weeks ago:\n> bo: my greyhound is called Biscuit"
        in chat.wait().prompts()[-1]
    )


def test_what_is_recalled_keeps_within_its_budget(server):
    chat = server(character(perception={"memory_tokens": 60}))
    small_talk(chat, 30)
    chat.wait().say("bo", "any thoughts on the weather?", to="ada", channel=LOUNGE)
    recalled = chat.wait().prompts()[-1].partition("You remember:\n")[2].partition("Asking:")[0]
    assert "weather number" in recalled
    assert len(recalled) <= 60 * 4


def test_a_regular_and_a_stranger_get_different_prompts(server):
    chat = server(character(**RESERVED))
    for _ in range(4):
        chat.say("bo", "I passed my driving test today", to="ada", after=DAY)
    for who in ("bo", "cy"):
        chat.say(who, "hello", to="ada", channel=LOUNGE, after=DAY)
    regular, stranger = chat.wait().prompts()[-2:]
    assert "bo has talked with you on 5 days since 6 January 2026" in regular
    assert "driving test" in regular
    assert "cy is new to you" in stranger
    assert "driving test" not in stranger


def test_ambient_talk_is_not_remembered_and_the_models_observation_is(server):
    chat = server(script=lambda _: answer(remember="Bo keeps bees."))
    chat.say("cy", "idle chatter")
    chat.say("bo", "I keep bees", to="ada")
    kept = sorted((memory.kind, memory.text) for memory in memories(chat.wait()))
    assert kept == [
        ("episode", "Hello."),
        ("episode", "I keep bees"),
        ("observation", "Bo keeps bees."),
    ]


@pytest.mark.parametrize("private", [DM, STAFF])
def test_a_private_fact_reaches_no_public_prompt_even_through_an_insight(server, private):
    chat = server(character(**RESERVED), script=parrot)
    chat.say("bo", "my diagnosis is marker7", to="ada", channel=private)
    small_talk(chat, who="bo", channel=private)
    small_talk(chat.wait(DAY), who="bo")
    assert any("marker7" in insight.text for insight in memories(chat.wait(DAY), "insight"))
    for channel in (GENERAL, private):
        chat.say("bo", "I heard of my diagnosis, what was it?", to="ada", channel=channel, after=60)
    prompts = dict(zip((seen.id for seen in chat.wait().observations), chat.prompts(), strict=True))
    leaked = {seen.channel.id for seen in chat.observations if "marker7" in prompts[seen.id]}
    assert leaked == {private.id}
    assert "marker7" in chat.prompts()[-1]


def test_memory_is_bounded_and_the_least_valuable_go_first(server):
    chat = server(character(memory_limit=20, **RESERVED))
    news = "my sister and I are moving to the coast in the spring to open a bakery at last"
    chat.say("bo", news, to="ada")
    for _ in range(40):
        chat.say("cy", "ok", to="ada", after=400)
    texts = [memory.text for memory in memories(chat)]
    assert len(texts) <= 20
    assert news in texts


def test_background_work_runs_last_and_reads_each_message_once_for_each_purpose(server):
    chat = server(character(**RESERVED))
    for day in range(3):
        for number in range(10):
            chat.say("bo", f"I think my remark-{day}-{number}. matters", to="ada", after=40)
        chat.wait(DAY)
    for purpose in ("importance", "reflect"):
        assert "".join(chat.prompts(purpose)).count("remark-1-5.") == 1
        assert {request.priority for request in chat.requests(purpose)} == {Priority.BACKGROUND}
    assert all(insight.heuristic for insight in memories(chat, "insight"))


@pytest.mark.parametrize(
    "result", [Failure(kind="provider", detail="down"), "nonsense", '{"scores": [1]}']
)
def test_failed_background_work_records_nothing_and_is_not_repeated(server, result):
    chat = server(character(**RESERVED), script=lambda r: None if r.purpose == "decide" else result)
    small_talk(chat)
    small_talk(chat.wait(DAY), 1)
    assert {(m.kind, m.importance) for m in memories(chat.wait(DAY))} == {("episode", None)}
    assert "".join(chat.prompts("reflect")).count("weather number 5") == 1
    assert chat.values("mind.signals") == []


def test_an_answer_does_not_wait_for_background_work_in_flight(server):
    chat = server()
    small_talk(chat.wait(), 4)
    chat.wait().without_answers(Tick(at=chat.at + 600_000))
    chat.now += 600
    chat.without_answers(chat.message("bo", to="ada"))
    chat.without_answers(Tick(at=chat.at + 3000))
    replies = [reply.purpose for reply in chat.wait().values("mind.replies")]
    assert [request.purpose for request in chat.values("llm.requests")][4:6] == [
        "importance",
        "decide",
    ]
    assert replies[4:6] == ["decide", "importance"]


def test_an_edit_reaches_memory_and_a_deleted_message_leaves_it(server):
    chat = server()
    edited, deleted = (chat.say("bo", text, to="ada", after=60) for text in ("teh cat", "oops"))
    chat.wait().send(Edit(at=chat.at, id=edited, channel=GENERAL.id, author="bo", text="the cat"))
    chat.send(Erase(at=chat.at, messages=[deleted]))
    assert [m.text for m in memories(chat) if not m.own] == ["the cat"]


def test_forgetting_reaches_every_row_the_index_the_log_and_free_pages(server, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    chat = server(character(**RESERVED), script=parrot, home=tmp_path)
    chat.say("cy", "I keep tortoises", to="ada", channel=LOUNGE)
    chat.say("bo", "my secret is marker7", to="ada", after=60)
    small_talk(chat, 8)
    chat.wait(DAY).without_answers(chat.message("bo", "marker7 again", to="ada"))
    chat.without_answers(Tick(at=chat.at + 3000))
    assert {m.kind for m in memories(chat) if "marker7" in m.text} == {
        "episode",
        "observation",
        "insight",
    }
    assert any(row.table == "pool.pending" for row in chat.rows())

    chat.without_answers(Erase(at=chat.at + 3000, authors=["bo"]))
    chat.wait(DAY)
    assert b"marker7" not in on_disk()
    assert b"tortoises" in on_disk()
    assert recall(chat.runner.tables(Memories, chat.key).memories, "Ada", "marker7", None, 9) == []
    chat.say("bo", "hello", to="ada")
    assert "bo is new to you" in chat.wait().prompts()[-1]


def test_someone_who_opted_out_is_never_heard_again(server):
    chat = server()
    chat.send(Erase(at=chat.at, authors=["bo"], for_good=True))
    chat.send(Erase(at=chat.at, authors=["bo"]))
    chat.say("bo", to="ada", after=400 * DAY)
    assert chat.wait().values("chat.attention") == []


@given(st.text(max_size=40))
def test_any_query_is_only_words(query):
    chat = Server()
    chat.say("bo", 'NEAR("a" b) OR words: *', to="ada")
    found = recall(
        chat.runner.tables(Memories, chat.key).memories, "Ada", f'{query} "words', None, 5
    )
    assert len(found) == 1
    chat.close()


def test_deleting_a_message_takes_replies_drawn_from_it_in_other_channels_too(server):
    chat = server(character(**RESERVED), script=parrot)
    told = chat.say("bo", "my cat is marker7", to="ada")
    chat.say("cy", "what is the cat called?", to="ada", channel=LOUNGE, after=7200)
    assert chat.wait().actions[-1].text == "marker7"
    chat.send(Erase(at=chat.at, messages=[told]))
    chat.say("cy", "the cat?", to="ada", channel=LOUNGE)
    assert (chat.wait().actions[-1].text, chat.refused_by) == ("hm", [])


def test_a_post_on_its_way_during_an_erasure_is_not_kept_and_blocks_nothing(server):
    chat = server(mode="live", script=lambda _: None)
    told = chat.say("bo", "marker7", to="ada")
    chat.wait().send(Erase(at=chat.at, messages=[told]))
    chat.say("ada", "you said marker7", reply_to=told, bot=True)
    chat.say("cy", to="ada")
    assert (len(chat.wait().actions), chat.refused_by) == (2, [])
    assert b"marker7" not in b"".join(row.payload for row in chat.rows())


def test_what_is_edited_out_leaves_the_notes_drawn_from_it(server):
    chat = server(script=lambda _: answer(remember="The password is marker7."))
    told = chat.say("bo", "my password is marker7", to="ada")
    chat.wait().send(Edit(at=chat.at, id=told, channel=GENERAL.id, author="bo", text="oops"))
    assert not [memory for memory in memories(chat) if "marker7" in memory.text]


def test_an_answer_is_written_again_if_words_are_edited_out_while_the_model_thinks(server):
    chat = server(script=lambda r: answer(text=f"You said {r.prompt[-1].content[-60:]}"))
    chat.now += 1
    chat.without_answers(said := chat.message("bo", "hunter2", to="ada"))
    chat.without_answers(Tick(at=chat.at + 3000))
    chat.without_answers(Edit(at=chat.at, id=said.id, channel=GENERAL.id, author="bo", text="oops"))
    (post,) = chat.wait().wait().posts
    assert ("oops" in post.text, "hunter2" in post.text) == (True, False)


def test_but_not_for_an_edit_that_it_does_not_repeat(server):
    chat = server(script=lambda _: answer(text="Hello there."))
    playing = chat.say("radio", "Now playing: Blue", bot=True)
    chat.without_answers(chat.message("bo", "hi", to="ada"))
    chat.without_answers(Tick(at=chat.at + 3000))
    where = {"id": playing, "channel": GENERAL.id, "author": "radio"}
    chat.without_answers(Edit(at=chat.at, text="Now playing: Red", **where))
    assert (len(chat.wait().wait().posts), len(chat.requests())) == (1, 1)
