import json

import pytest

from tests.support.chat import answer
from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.needs import real_data
from tests.support.provider import free_port, provider


@pytest.fixture
def mentions(tmp_path):
    return export(tmp_path / "a.json", [message(n, n * 60, mentions=["Pip"]) for n in (1, 2, 3)])


def test_the_transcript_has_marks_answers_and_a_summary(mentions):
    run = quarkmind("chat", "replay", mentions)
    assert "12:01:00 ● user1: hello\n12:01:02 ◆ Pip to user1 (stock line): " in run.stdout
    assert "3 messages: 3 direct" in run.stdout
    assert run.stderr.count("No model is set") == run.stderr.count("Nothing was kept") == 1


def test_json_lines_have_the_fixed_fields(mentions):
    run = quarkmind("chat", "replay", mentions, "--json")
    assert {tuple(record) for record in run.records} == {("topic", "key", "timestamp", "value")}
    fixed = {
        "chat.attention": {"character", "message", "channel", "attention", "reason"},
        "chat.observations": {"character", "wake", "text"},
        "chat.actions": {"character", "kind", "channel", "target", "text"},
        "chat.needs": {"character", "reason"},
        "llm.requests": {"id", "purpose", "priority"},
    }
    for topic, fields in fixed.items():
        assert fields <= run.values(topic)[0].keys()


def test_replaying_again_on_the_same_home_answers_nothing_twice(mentions, tmp_path):
    first, second = (quarkmind("chat", "replay", mentions, "--home", tmp_path / "h") for _ in "12")
    assert "3 replies" in first.stdout
    assert "3 repeats dropped" in second.stdout
    assert "0 replies" in second.stdout


def test_escapes_and_markup_in_a_message_stay_text(tmp_path):
    nasty = export(tmp_path / "a.json", [message(1, 0, content="\x1b[2J[bold]x[/bold]\x9b\u202e")])
    assert "\ufffd[2J[bold]x[/bold]\ufffd\ufffd\n" in quarkmind("chat", "replay", nasty).stdout


def test_an_unknown_author_is_named_with_the_known_ones(mentions):
    quarkmind("chat", "replay", mentions, "--as", "nobody").refused("--as nobody", "1 (user1)")
    silent = quarkmind("chat", "replay", mentions, "--as", "42")
    assert (silent.status, "no message here is by that author" in silent.stderr) == (0, True)


def test_a_bad_file_is_refused_before_anything_is_replayed(mentions, tmp_path):
    (cut := tmp_path / "cut.json").write_text(mentions.read_text()[:-40])
    run = quarkmind("chat", "replay", mentions, cut, "--json")
    run.refused("cut.json", "cut short")
    assert run.stdout == ""


def test_an_unreachable_model_ends_the_run_with_its_cause(mentions):
    flags = ["--model", "openai/any", "--api-base", f"http://127.0.0.1:{free_port()}/v1"]
    quarkmind("chat", "replay", mentions, *flags).refused("openai/any", "unreachable")


def test_a_model_failure_mid_run_is_a_record_and_the_run_goes_on(mentions):
    results = iter([answer(), (413, "too large"), answer()])
    with provider(lambda _: next(results, "{}")) as http:
        flags = ["--model", "openai/any", "--api-base", http.url, "--json"]
        run = quarkmind("chat", "replay", mentions, *flags)
    replies = [action for action in run.values("chat.actions") if action["text"] == "Hello."]
    assert [reply["target"] for reply in replies] == ["1", "3"]
    assert "too large" in run.values("chat.refusals")[0]["reason"]


def test_talk_answers_each_line_and_carries_on_next_time(tmp_path):
    first = quarkmind("chat", "talk", "--home", tmp_path, stdin="I keep bees\n\n" + "and?\n" * 6)
    assert first.stdout.count("Pip: ") == 7
    again = quarkmind("chat", "talk", "--home", tmp_path, "--json", stdin="still there?\n")
    assert "and?" in again.values("chat.observations")[0]["earlier"]
    assert quarkmind("memory", "forget", "terminal", "--yes", "--home", tmp_path).status == 0
    assert "bees" not in quarkmind("memory", "list", "--home", tmp_path).stdout


@pytest.mark.parametrize("folder", ["chat", "exports"])
def test_real_exports_replay(folder):
    paths = [
        p for p in real_data(folder).glob("*.json") if p.stem != "manifest" and "." not in p.stem
    ]
    run = quarkmind("chat", "replay", *paths, "--json")
    messages = [m for path in paths for m in json.loads(path.read_bytes())["messages"]]
    said = {m["id"] for m in messages if m["type"] in ("Default", "Reply")}
    assert sorted(a["message"] for a in run.values("chat.attention")) == sorted(said)
    assert run.values("dead.letters") == []


def test_a_later_replay_has_only_its_own_cast_and_warns_of_messages_from_the_past(tmp_path):
    home = ["--home", tmp_path / "home"]
    quarkmind("chat", "replay", export(tmp_path / "a.json", [message(1, 9000)]), *home)
    later = export(tmp_path / "b.json", [message(2, 0), message(3, 90_000)], id="11")
    run = quarkmind("chat", "replay", later, "--character", "marlow", *home, "--json")
    assert {action["character"] for action in run.values("chat.actions")} == {"Marlow"}
    assert "1 message came from before" in run.stderr


def test_a_replay_does_not_bring_back_someone_who_was_forgotten(tmp_path):
    home, said = tmp_path / "home", [message(n, n, n, f"marker{n}", ["Pip"]) for n in (71, 72)]
    first, other = (
        export(tmp_path / "a.json", said),
        export(tmp_path / "b.json", said[1:], guild="2"),
    )
    quarkmind("chat", "replay", first, "--home", home)
    quarkmind("memory", "forget", "71", "--yes", "--home", home)
    quarkmind("memory", "forget", "72", "--yes", "--for-good", "--home", home)
    assert quarkmind("chat", "replay", first, other, "--home", home).status == 0
    assert not any(b"marker" in path.read_bytes() for path in home.iterdir())


def test_feed_does_not_bring_back_someone_who_was_forgotten(tmp_path):
    home, said = tmp_path / "home", [message(n, n, n, f"marker{n}") for n in (71, 72, 73)]
    first = export(tmp_path / "a.json", said[:1])
    other = export(tmp_path / "b.json", said[1:], guild="2")
    quarkmind("feed", first, "--home", home)
    quarkmind("memory", "forget", "71", "--yes", "--home", home)
    quarkmind("memory", "forget", "72", "--yes", "--for-good", "--home", home)
    quarkmind("feed", first, other, "--home", home)
    tapped = quarkmind("tap", "chat.events", "-e", "-w", "type=message", "--home", home)
    assert [said["text"] for said in tapped.values("chat.events")] == ["marker73"]


def test_looking_into_a_mistyped_home_says_that_it_is_empty(tmp_path):
    run = quarkmind("table", "chat.needs", "--home", tmp_path / "hmoe")
    assert (run.status, run.stdout) == (0, "")
    assert "Nothing is kept in" in run.stderr


@pytest.mark.parametrize("command", [("chat", "replay"), ("feed",)])
def test_the_next_part_of_a_history_is_heard_whole_and_any_drop_has_a_record(tmp_path, command):
    def heard_after(part):
        numbers = range(1500 * part + 1, 1500 * part + 1501)
        texts = {n: "@Pip hello" if n % 50 == 0 else f"line {n}" for n in numbers}
        said = [
            message(n, n, n % 7 + 1, text, mentions=["Pip"] * ("@" in text))
            for n, text in texts.items()
        ]
        file = export(tmp_path / f"{part}.json", said)
        assert quarkmind(*command, file, "--home", tmp_path / "home").status == 0
        return len(quarkmind("tap", "chat.attention", "-e", "--home", tmp_path / "home").records)

    assert [heard_after(part) for part in (0, 1, 3)] == [1500, 3000, 4500]
    assert heard_after(2) == 4500
    refused = quarkmind(
        "tap", "chat.refusals", "-w", "layer=repeat", "-e", "--home", tmp_path / "home"
    )
    assert len(refused.records) == 1500
