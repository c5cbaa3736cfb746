"""Each page says what its command says, and stays readable while it refreshes."""

import re

import pytest
from playwright.sync_api import expect

from quarkmind.model.record import DeadLetter
from quarkmind.model.topic import DEAD_LETTERS, Envelope
from quarkmind.stores.sqlite.store import SqliteStore
from tests.support.browser import browser
from tests.support.cli import quarkmind
from tests.support.console import PAGES, console, get
from tests.support.exports import export, message
from tests.support.game.replay_writer import sample_game, write_replay

pytestmark = pytest.mark.slow

NASTY = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
LONG = f"{NASTY} {'and so on, ' * 30}to the very end"
DEMO = "history:102"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    nasty = export(home / "a.json", [message(77, 0, content=LONG, mentions=["Pip"])], name=NASTY)
    for words in (["demo"], ["chat", "replay", nasty], ["play", "--mode", "coach", "--games", 4]):
        assert quarkmind(*words, "--home", home).status == 0
    letter = DeadLetter(at=0, topic="t", key=NASTY, value=NASTY, processor="chat", cause=NASTY)
    store = SqliteStore(home)
    store.commit([], [(store.end_offset(), Envelope(DEAD_LETTERS, "k", letter))])
    return home


@pytest.fixture(scope="module")
def ask(home):
    return lambda *words: quarkmind(*words, "--json", "--home", home).records


@pytest.fixture(scope="module")
def address(home):
    with console("--home", home) as address:
        yield address


@pytest.fixture(scope="module")
def chromium():
    with browser() as chromium:
        yield chromium


@pytest.fixture
def page(address, chromium):
    page, trouble = chromium.new_page(base_url=address), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.url.startswith(address) or trouble.append(r.url))
    yield page
    page.close()
    assert trouble == []


def attribute_of_each(locator, name):
    return [one.get_attribute(name) for one in locator.all()]


def test_every_page_has_the_line_of_the_status_command_and_fits_a_phone(page, home):
    said = quarkmind("status", "--home", home)
    assert said.status == 1
    assert "No bot or other command is running on this home" in " ".join(said.stdout.split())
    page.set_viewport_size({"width": 360, "height": 700})
    for name in PAGES:
        assert page.goto(name).ok
        expect(page.get_by_role("status")).to_have_text(said.stdout)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert all(time.endswith("UTC") for time in page.locator("[datetime]").all_text_contents())


def test_a_page_that_loses_the_console_says_so(page):
    page.goto("flow")
    page.route("**/*", lambda route: route.abort())
    expect(page.get_by_role("status")).to_contain_text("Not known. The console does not answer")
    expect(page.locator("#stale")).to_contain_text("Out of date")


def test_flow_draws_the_topology_with_its_dead_letters_and_leads_to_a_path(page, ask):
    page.goto("")
    boxes = page.locator("svg.whole .processor")
    wired = {one["processor"]: one["reads"] for one in ask("topology")}
    assert sorted(attribute_of_each(boxes, "data-processor")) == sorted(wired)
    for name, reads in wired.items():
        box = page.locator(f"svg.whole [data-processor={name}]")
        assert box.locator(".topic text:first-child").all_text_contents() == reads
        expect(box.locator(".dead")).to_have_text("1 dead" if name == "chat" else "0 dead")

    page.locator("svg.whole").get_by_text("chat.attention", exact=True).click()
    page.get_by_label("Where").fill("attention=direct,message=1003")
    page.get_by_role("button", name="Tap").click()
    expect(page.locator("#rows > li")).to_have_count(1)
    page.get_by_role("link", name="its path").click()
    expect(page.locator(".step > b")).to_have_text(
        ["heard", "woke", "asked", "answered", "chose", "acted"]
    )


def test_a_message_is_found_by_its_person_and_explained_as_by_the_commands(page, ask):
    found = ask("chat", "find", "--person", "rye")
    page.goto("path")
    page.get_by_label("Person").fill("rye")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#rows .user-text")).to_have_text([one["text"] for one in found])
    verdicts = [one["verdicts"][0] for one in found]
    expect(page.locator("#rows .cause")).to_have_text([one["cause"] for one in verdicts])
    assert {one["outcome"] for one in verdicts} == {"answered", "silent"}

    page.get_by_role("link", name="Why").last.click()
    steps = ask("chat", "why", found[-1]["message"])
    expect(page.locator(".step .summary")).to_have_text([step["summary"] for step in steps])
    expect(page.locator("article .author")).to_have_text("rye_guy")
    expect(page.locator("article .user-text")).to_have_text(found[-1]["text"])


@pytest.mark.parametrize("where", ["rye_guy", "author=RYE_GUY"])
def test_tap_takes_a_name_as_its_command_does(page, ask, where):
    tapped = ask("tap", "chat.attention", "-e", "-w", where)
    assert len(tapped) == 10
    page.goto(f"tap?topic=chat.attention&where={where}")
    rows = attribute_of_each(page.locator("#rows > li"), "id")
    assert rows == [f"r0-{one['offset']}" for one in reversed(tapped)]


def test_tap_leads_from_a_messages_words_to_the_message(page):
    page.goto("tap?where=very+end")
    page.locator("#live").get_by_role("link", name="Messages").click()
    expect(page.locator("#rows > li")).to_have_attribute("data-message", "77")


def test_a_refresh_leaves_the_rows_and_the_focus_until_the_reader_asks(
    page, chromium, address, home, tmp_path
):
    flow, search = chromium.new_page(), chromium.new_page()
    flow.goto(address)
    search.goto(address + "path?q=turnips")
    page.goto("tap?topic=chat.events&where=type=message,author.name=user1")
    row = page.locator("#rows > li")
    row.get_by_text("In full").click()
    expect(row.locator("dd").filter(has_text="to the very end")).to_be_visible()
    place = row.bounding_box()

    said = [message(n, n, content="turnips") for n in range(3)]
    quarkmind("chat", "replay", export(tmp_path / "b.json", said, guild="2"), "--home", home)
    expect(flow.locator("svg.whole [data-processor=chat] .reads")).to_have_text(
        re.compile(r"[1-9][\d.]*/s")
    )
    expect(search.locator("#rows > li").first).to_contain_text("turnips")
    expect(page.locator("#more")).to_have_text("Show 3 new")
    assert row.bounding_box() == place
    expect(row.get_by_text("In full")).to_be_focused()
    page.locator("#more").click()
    expect(row).to_have_count(4)
    flow.close()
    search.close()


def test_characters_shows_the_weeks_and_insights_of_character_show(page, ask):
    (shown,) = ask("character", "show", "--server", DEMO)
    page.goto(f"characters?key={DEMO}")
    assert len(shown["insights"]) == 5
    expect(page.locator(".insights li span")).to_have_text([x["text"] for x in shown["insights"]])
    expect(page.locator(".evolution")).to_contain_text("dominant auxiliary swap")
    weeks = [week["Fe"] for week in shown["weights_by_week"].values()]
    assert weeks[0] < weeks[-1]
    chart = page.locator(".chart").first
    expect(chart.locator("tbody td:nth-child(2)")).to_have_text([f"{x:.2f}" for x in weeks])
    chart.locator("[part=plot]").click(position={"x": 40, "y": 40})
    expect(chart.locator("[part=readout]")).to_contain_text(f"Fe {weeks[0]:.2f}")


def test_dms_do_not_crowd_a_server_out_of_characters(page, home, tmp_path):
    said = [message(1, 0, mentions=["Pip"])]
    dms = [
        export(tmp_path / f"{n}.json", said, guild="0", id=str(n), type="DirectTextChat")
        for n in range(300, 330)
    ]
    server = export(tmp_path / "server.json", said, guild="9")
    quarkmind("chat", "replay", *dms, server, "--home", home)
    page.goto("characters?key=Pip")
    places = " ".join(page.locator(".character > h2").all_text_contents())
    assert places.index("of Test ") < places.index("of DM 300 ")
    expect(page.locator(".character")).to_have_count(24)


def test_games_shows_every_game_and_the_trust_and_drills_of_the_commands(page, ask):
    page.goto("games?key=Student")
    expect(page.locator(".game > summary")).to_have_text([re.compile(r"vs \w+ \(Terran\)")] * 5)
    records = [line["value"] for line in ask("coach", "trust", "--player", "Student")]
    assert max(record["observations"] for record in records) > 5
    for row, record in zip(page.locator(".coach").all(), records, strict=True):
        name, trust, count = re.match(
            r"(\w+)\s+([\d.]+) \(.*\) (\d+) obs", row.text_content()
        ).groups()
        assert name.lower() == record["coach"]
        assert float(trust) == pytest.approx(record["trust"], abs=0.0056)
        assert int(count) == pytest.approx(record["observations"], abs=0.55)
    drills = [line["value"]["text"] for line in ask("coach", "drills", "--player", "Student")]
    expect(page.locator(".drills li span")).to_have_text(drills)


def test_a_replay_reviewed_again_has_only_the_last_advice_under_its_coach(page, ask, tmp_path):
    replay = write_replay(tmp_path / "game.SC2Replay", sample_game())
    coaches = ("rally", "rally", "mentor")
    *_, last = (ask("coach", "replay", replay, "--player", 1, "--coach", one) for one in coaches)
    advice = [line for line in last if line["topic"] == "sc2.advice"]
    assert advice
    page.goto(f"games?key={advice[0]['key']}")
    game = page.locator(f"[data-game='{advice[0]['value']['game']}']")
    expect(game.locator(".step bdi")).to_have_text([line["value"]["text"] for line in advice])
    expect(game).to_contain_text("Mentor's advice, from a later review")


def test_dead_letters_are_those_of_dead_list(page, ask):
    (letter,) = ask("dead", "list")
    page.goto("dead")
    expect(page.locator("#rows .id")).to_have_text([letter["id"]])


def test_markup_in_a_message_shows_as_text_everywhere(page):
    places = ["tap?topic=chat.events&key=history:1", "path?message=77", "path?q=very+end", "dead"]
    for place in [*places, f"tap?topic={NASTY}", f"games?key={NASTY}"]:
        page.goto(place)
        expect(page.locator("main")).to_contain_text("<script>document.title='run'</script>")
        assert page.title() != "run"
        assert page.locator("main script, main img").count() == 0


def test_it_is_read_only_and_answers_only_to_its_own_names(address):
    assert get(address, Host="localhost:1")[0] == 200
    assert get(address, Host="rebound.example")[0] == 403
    assert get(address + "tap", "POST")[0] == 405


def test_by_default_only_the_printed_link_opens_it(home):
    with console("--home", home) as address, console("--home", home) as another:
        root, token = address.rstrip("/").rsplit("/", 1)
        assert (len(token) >= 32, token in another) == (True, False)
        paths = ("/", "/tap", "/status", f"/{token[:-1]}/tap", f"/{token}/tap")
        assert [get(root + path)[0] for path in paths] == [403, 403, 403, 403, 200]


def test_any_other_address_needs_a_token_and_a_token_is_checked(home):
    quarkmind("console", "--host", "0.0.0.0", "--home", home).refused("QUARKMIND_CONSOLE_TOKEN")
    token = "a-long-enough-secret"
    with console("--home", home, QUARKMIND_CONSOLE_TOKEN=token) as address:
        offers = ["", "Bearer wrong", f"Bearer {token}", "Basic bWU6YS1sb25nLWVub3VnaC1zZWNyZXQ="]
        assert [get(address, Authorization=offer)[0] for offer in offers] == [401, 401, 200, 200]
