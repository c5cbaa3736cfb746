"""`chat replay`'s forecast and its page. The page is read in a real browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from playwright.sync_api import Page
from typer.testing import CliRunner

from quarkmind.cli.main import app
from tests.support.browser import browser
from tests.support.chat import answer
from tests.support.cli import quarkmind
from tests.support.exports import export, message, user
from tests.support.provider import Answer, provider

HOUR, DAY = 3600, 86_400
# Dollars for a call to the stand-in provider, which reports 100 tokens in and 10 out.
A_CALL = {"gpt-4o": 100 * 2.5e-6 + 10 * 1e-5, "gpt-4o-mini": 100 * 1.5e-7 + 10 * 6e-7}
DEAR = "[llm]\ninput_price = 200\noutput_price = 0\n"  # $0.02 a call
RESERVED = "[restraint]\nunprompted = false\n"


@dataclass
class Shown:
    terminal: str
    page: Page

    def text(self, selector):
        return " ".join(self.page.locator(selector).first.text_content().split())

    def row(self, label):
        return re.search(rf"^  {label} +(.*)", self.terminal, re.M)[1]

    @property
    def cost(self):
        """A month's cost, which the page and the terminal must give in the same words."""
        figure = self.text("#answer .figure")
        assert self.row("Cost").startswith(f"{figure} a month")
        return figure

    def both_say(self, *sentences):
        for sentence in sentences:
            assert sentence in self.terminal
            assert sentence in self.text("body")


@pytest.fixture(scope="module")
def page():
    with browser() as chromium:
        yield chromium.new_page(viewport={"width": 360, "height": 700})


@pytest.fixture
def rehearse(page, tmp_path, monkeypatch):
    """Runs in this process, so that litellm is imported once. Opens the page on a phone."""
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "request": lambda r: r.url.startswith(("file:", "blob:")) or trouble.append(r.url),
    }

    def run(*words, report="page.html"):
        flags = [*map(str, words), "--report", str(tmp_path / report)]
        with ThreadPoolExecutor() as thread:  # the browser's event loop runs on this one
            done = thread.submit(CliRunner().invoke, app, ["chat", "replay", *flags]).result()
        assert done.exit_code == 0, done.exception
        page.goto((tmp_path / report).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return Shown(done.stdout, page)

    for event, listener in listeners.items():
        page.on(event, listener)
    yield run
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture
def character(tmp_path):
    def write(name="Pip", top="", tables=""):
        path = tmp_path / f"{name}.toml"
        path.write_text(f'name = "{name}"\n{top}\n{RESERVED}{tables}', encoding="utf-8")
        return ["--character", path]

    return write


@pytest.fixture
def questions(tmp_path):
    """An export of `count` mentions, at even steps over `span` seconds."""

    def write(count, span, names=("Pip",)):
        said = [
            message(n + 100, n * span // (count - 1), n + 1, f"question {n}")
            | {"mentions": [user(900 + n % len(names), names[n % len(names)])]}
            for n in range(count)
        ]
        return export(tmp_path / "questions.json", said)

    return write


def answering(body):
    return answer() if "action" in str(body.get("response_format")) else "{}"


def dollars(text):
    return [float(figure) for figure in re.findall(r"\$(\d+\.\d+)", text)]


def test_each_character_is_priced_at_its_own_model_from_the_providers_usage(
    rehearse, character, questions
):
    cast = {"Ada": "gpt-4o-mini", "Bo": "gpt-4o"}
    files = [w for name, model in cast.items() for w in character(name, f'model = "{model}"')]
    with provider(answering) as http:
        shown = rehearse(questions(16, DAY // 2, [*cast]), *files, "--api-base", http.url)
    spent = {
        name: A_CALL[model] * sum(call["model"] == model for call in http.calls)
        for name, model in cast.items()
    }
    assert shown.row("Used").endswith(f"${sum(spent.values()):.4f}")
    assert shown.cost == f"about ${sum(spent.values()) * 60:.2f}"
    for name, model in cast.items():
        figure = f"about ${spent[name] * 60:.2f}"
        assert f"{name}, on {model}: {figure} a month" in shown.terminal
        assert figure in shown.text(f"#cost tr:has-text('{name}, on {model}')")


def test_a_model_that_is_only_priced_gives_the_month_of_the_records(rehearse, questions):
    path = questions(11, 10 * DAY)
    run = quarkmind("chat", "replay", path, "--json")
    used = [r["value"]["usage"] for r in run.records if r["topic"].endswith(".replies")]
    ten_days = sum(u["prompt_tokens"] * 2.5e-6 + u["completion_tokens"] * 1e-5 for u in used)
    assert rehearse(path, "--price", "gpt-4o").cost == f"about ${ten_days * 3:.2f}"
    unknown = rehearse(path, "--price", "nobody/knows")
    assert unknown.cost.endswith(" tokens")
    unknown.both_say("The price of nobody/knows is unknown")


@pytest.mark.parametrize("count", [1, 10])
def test_a_channel_with_very_old_messages_leaves_the_cost_as_it_was(
    rehearse, character, questions, tmp_path, count
):
    words = [questions(20, 5 * DAY), *character(), "--price", "gpt-4o"]
    notices = [message(n, (20 * n - 1000) * DAY) for n in range(1, count + 1)]
    old = export(tmp_path / "old.json", notices, id="11", name="rules")
    before = rehearse(*words).cost
    after = rehearse(old, *words)
    assert dollars(before)[0] > 0.1
    assert after.cost == before
    after.both_say("2 channels, each at its own recent rate", "days of the history: #rules.")


def talk(first_id, count, start, span):
    """Every seventh message mentions it."""
    return [
        message(
            first_id + n, start + n * span // count, n % 9 + 1, f"line {n}", ["Pip"] * (n % 7 == 0)
        )
        for n in range(count)
    ]


def test_a_slower_channel_or_quiet_years_do_not_lower_the_forecast(rehearse, character, tmp_path):
    words, week = [*character(), "--price", "gpt-4o"], talk(5000, 350, 0, 7 * DAY)
    general = export(tmp_path / "a.json", week)
    slow = export(tmp_path / "b.json", talk(1, 400, -173 * DAY, 180 * DAY), id="11", name="slow")
    years = export(tmp_path / "c.json", talk(1, 1000, -1095 * DAY, 1095 * DAY) + week)
    (alone,) = dollars(rehearse(general, *words).cost)
    for files in ([general, slow], [years]):
        shown = rehearse(*files, *words)
        assert alone <= dollars(shown.cost)[0] < 1.5 * alone
        shown.both_say("from over 30 days before the end of a channel")


def test_a_channel_with_only_a_short_spell_of_talk_is_named(rehearse, character, tmp_path):
    general = export(tmp_path / "a.json", talk(5000, 100, 0, 7 * DAY))
    event = export(tmp_path / "b.json", talk(1, 150, -200 * DAY, 2 * HOUR), id="11", name="event")
    shown = rehearse(general, event, *character())
    assert shown.cost.startswith("about")
    shown.both_say("Only a short spell of talk is in the history of #event.")


def test_the_default_character_says_little_unasked_and_much_is_flagged(rehearse, tmp_path):
    week = export(tmp_path / "a.json", talk(1, 350, 0, 7 * DAY))
    usual = rehearse(week)
    assert 0 < usual.page.locator("#unprompted .scene").count() <= 3 + 350 // 20
    assert "talk unasked" not in usual.terminal
    (eager := tmp_path / "pip.toml").write_text(
        'name = "Pip"\n[restraint]\nmessages_per_unprompted = 0'
    )
    rehearse(week, "--character", eager).both_say("That is a lot of talk unasked")


def test_a_scene_has_times_and_shows_what_each_reply_answers(rehearse, character, tmp_path):
    first = message(1, -DAY, 1, "use the blue cable")
    asked = message(9, 90, 2, "is that right?", ["Pip"]) | {"reference": {"messageId": "1"}}
    path = export(tmp_path / "a.json", [first, *(message(n, n, 3) for n in range(2, 7)), asked])
    shown = rehearse(path, *character())
    assert (
        shown.text(".asked") == "user2 12:01 In reply to user1: use the blue cable is that right?"
    )
    assert shown.text(".said").startswith("Pip 12:01, reply to user2, stock line")


def test_the_help_desks_tallies_agree(rehearse, character, tmp_path):
    (tmp_path / "cache.md").write_text("# Cache\nTo clear the cache, run purge in the console.")
    said = [
        message(1, 0, 1, "how do I clear the cache?"),
        message(2, HOUR, 2, "how do I reset my password?"),
        message(3, HOUR + 5, 2, "the link never arrives"),
        message(4, 2 * HOUR, 3, "where do I download the installer?"),
        message(5, 2 * HOUR + 5, 3, "for windows"),
        message(6, 2 * HOUR + 60, 4, "on the releases page") | {"reference": {"messageId": "4"}},
        message(7, 4 * HOUR, 5, "how do I export my invoices?", ["Pip"]),
        message(8, 11 * HOUR, 6, "why does the upload fail every time?"),
    ]
    pip = character(
        top='help_in = ["general"]\nknowledge = ["cache.md"]', tables='quiet_hours = "22:00-06:00"'
    )
    shown = rehearse(export(tmp_path / "a.json", said), *pip)
    shown.both_say(
        "4 questions: people took up 1; of the other 3 it would have taken 1. It had no answer "
        "to 1, and held back from 1.",
        "2 questions that it could not answer: 1 at the help desk, and 1 put to it directly",
    )
    assert "1 message: someone took the question up" in shown.terminal
    assert "2 messages: it adds to a question at the help desk" in shown.terminal


def test_an_hour_gives_a_range_with_a_warning_and_the_cap(rehearse, character, questions):
    pip = character(top='model = "gpt-4o"', tables=DEAR)
    with provider(answering) as http:
        shown = rehearse(questions(6, HOUR), *pip, "--api-base", http.url)
    hour = 0.02 * len(http.calls)
    assert shown.cost == f"${hour * 30:.2f} to $60.00"
    shown.both_say(
        "The history covers 60 minutes: too little to forecast a month.",
        "The daily budgets stop it at $60.00",
        f"With no budget, the high end would be ${hour * 24 * 30:.2f}.",
    )


def test_the_same_home_again_says_already_replayed_and_keeps_the_first_page(
    rehearse, questions, tmp_path
):
    words = [questions(4, DAY), "--home", tmp_path / "home", "--price", "gpt-4o"]
    first = rehearse(*words).text("h1")
    again = rehearse(*words)
    assert "Already replayed" in again.terminal
    assert again.text("h1") == first
    other = rehearse(*words, report="other.html")
    other.both_say("Already replayed", "leave out --home or name a new one")
    assert "$" not in other.terminal + other.text("main")


@pytest.mark.parametrize(
    ("budget", "good_calls", "cause"),
    [("", 3, "The model failed on"), ("[budget]\ndollars = 0.6", 99, "The day's budget ran out")],
    ids=["the model fails", "the budget ends"],
)
def test_a_rehearsal_that_breaks_off_is_marked_incomplete(
    rehearse, character, questions, budget, good_calls, cause
):
    pip = character(top='model = "gpt-4o"', tables=DEAR + budget)
    with provider(
        lambda body: answering(body) if len(http.calls) <= good_calls else (413, "too large")
    ) as http:
        shown = rehearse(questions(32, 4 * DAY), *pip, "--api-base", http.url)
    assert shown.text("h1").startswith("Incomplete")
    assert "Incomplete: no forecast" in shown.terminal
    assert shown.cost.startswith("at least $")
    shown.both_say(cause)
    answered = int(shown.text("#answer .tile:last-child .figure").split()[0])
    assert 0 < answered == shown.page.locator("#answers .scene").count() < 32


@pytest.mark.parametrize(("refusals", "complete"), [(1, True), (8, False)])
def test_a_rare_unusable_answer_is_a_warning_and_many_leave_no_forecast(
    rehearse, character, questions, refusals, complete
):
    declined = iter([Answer(None, refusal="No.")] * refusals)
    with provider(lambda body: next(declined, None) or answering(body)) as http:
        flags = ["--model", "gpt-4o", "--api-base", http.url]
        shown = rehearse(questions(21, 4 * DAY), *character(), *flags)
    shown.both_say(f"The model's answer was of no use for {refusals} request")
    assert shown.cost.startswith("about" if complete else "at least")


def test_every_message_is_answered_or_ignored_for_a_reason(rehearse, character, tmp_path):
    chatter = [message(n, n * HOUR, n) for n in range(1, 6)]
    bot = message(6, 6 * HOUR, mentions=["Pip"]) | {"author": user(6) | {"isBot": True}}
    general = export(tmp_path / "a.json", [*chatter, bot, message(7, 7 * HOUR, mentions=["Pip"])])
    staff = export(tmp_path / "b.json", [message(8, 0, 8, "in here?", ["Pip"])], id="11", name="x")
    shown = rehearse(general, staff, *character(top='channels = ["general"]'))
    on_page = [row.split("\n") for row in shown.page.locator(".reason .pair").all_inner_texts()]
    reasons = {reason.lower(): int(count) for reason, count in on_page}
    assert reasons == {
        "nobody was talking to it": 5,
        "the author is a bot": 1,
        "it may not use this channel": 1,
    }
    for reason, count in reasons.items():
        assert re.search(rf" {count} messages?: {reason}", shown.terminal)
    assert "It answered 1 of the 8 messages" in shown.text("#ignored")
    assert "in here?" in shown.text(".reason:has-text('may not use')")


def test_a_scene_holds_its_question_however_much_is_said_before_the_answer(
    rehearse, character, tmp_path
):
    question = "How do I " + "really " * 60 + "reset it?"
    rush = [message(n, n / 100, n) for n in range(2, 30)]
    path = export(tmp_path / "a.json", [message(1, 0, 1, question, ["Pip"]), *rush])
    assert question in rehearse(path, *character()).text("#answers .scene .asked")


def test_peoples_text_stays_text_and_keeps_its_own_direction(rehearse, character, tmp_path):
    hebrew, markup = "@Pip איך מתקינים את זה?", "<script>x()</script><img src=x>\u202e" + "w" * 200
    said = [message(1, 0, 1, markup), message(2, 1, 2, hebrew, ["Pip"])]
    said[1]["author"]["name"] = "דנה"
    shown = rehearse(export(tmp_path / "a.json", said, name="עזרה"), *character())
    assert shown.page.locator("main script, main img").count() == 0
    assert markup.replace("\u202e", "") in shown.text(".before")

    def left_of(selector, letter):
        script = """(element, letter) => {
            const walk = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (!walk.nextNode().data.includes(letter));
            const range = new Range(), at = walk.currentNode.data.indexOf(letter);
            range.setStart(walk.currentNode, at), range.setEnd(walk.currentNode, at + 1);
            return range.getBoundingClientRect().left }"""
        return shown.page.locator(selector).first.evaluate(script, letter)

    question = [left_of(".asked p", letter) for letter in ("?", "ז", "ך", "P")]
    assert question == sorted(question)
    heading = [left_of(".scene > small", letter) for letter in ("#", "ע", "5", "J")]
    assert heading == sorted(heading)  # the date does not join the channel's name


def test_an_empty_export_has_nothing_to_rehearse(rehearse, tmp_path):
    shown = rehearse(export(tmp_path / "a.json", []), "--price", "gpt-4o")
    shown.both_say("Nothing to rehearse", "The export holds no messages to replay")
    assert not re.search(r"\d", shown.text("header") + shown.text("main"))


def test_scenes_are_taken_from_the_whole_history(rehearse, character, questions):
    shown = rehearse(questions(310, 31 * DAY), *character())
    asked = [int(text.split()[-1]) for text in shown.page.locator(".asked p").all_text_contents()]
    assert (len(asked), asked[0], asked[-1]) == (240, 0, 309)
    assert "240 of 310 answers" in shown.text("#answers")
    assert shown.row("Did").startswith("310 replies")
    days = shown.page.locator(".chart tbody td:nth-child(2)").all_text_contents()
    assert sum(map(int, days)) == 310


def test_a_report_never_overwrites_another_file(questions, tmp_path):
    (notes := tmp_path / "notes.html").write_text("mine")
    quarkmind("chat", "replay", questions(2, 1), "--report", notes).refused("notes.html")
    assert notes.read_text() == "mine"
