"""The console and the rehearsal's report, in a real browser."""

from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from quarkmind.model.record import DeadLetter
from quarkmind.model.topic import DEAD_LETTERS, Envelope
from quarkmind.stores.sqlite.store import SqliteStore
from tests.support.browser import browser
from tests.support.cli import quarkmind
from tests.support.console import console
from tests.support.exports import export, message

NASTY = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    nasty = export(home / "a.json", [message(77, 0, content=NASTY, mentions=["Pip"])], name=NASTY)
    assert quarkmind("demo", "--home", home).status == 0
    assert (
        quarkmind("chat", "replay", nasty, "--home", home, "--report", home / "r.html").status == 0
    )
    letter = DeadLetter(at=0, topic="t", key=NASTY, value=NASTY, processor="chat", cause=NASTY)
    store = SqliteStore(home)
    store.commit([], [(store.end_offset(), Envelope(DEAD_LETTERS, "k", letter))])
    return home


@pytest.fixture(scope="module")
def address(home):
    with console("--home", home) as address:
        yield address


@pytest.fixture
def page(address):
    with browser() as chromium:
        page, trouble = chromium.new_page(), []
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith((address, "file:")) or trouble.append(r.url))
        page.goto(address)
        yield page
        assert trouble == []


def status(address, method="GET", **headers):
    try:
        with urlopen(Request(address, method=method, headers=headers)) as response:
            return response.status
    except HTTPError as error:
        return error.code


def test_a_tour_from_the_topology_to_a_messages_path_and_the_games(page):
    page.get_by_role("link", name="chat.attention").click()
    page.get_by_label("Where").fill("attention=direct,message=1003")
    page.get_by_role("button").click()
    page.get_by_role("link", name="its path").click()
    expect(page.locator(".step > b")).to_have_text(
        ["heard", "woke", "asked", "answered", "chose", "acted"]
    )
    for tab, shown in {"Characters": "dominant auxiliary swap", "Games": "challenged"}.items():
        page.get_by_role("link", name=tab).click()
        expect(page.locator("main")).to_contain_text(shown)
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_rates_appear_without_a_reload(page, home, tmp_path):
    path = export(tmp_path / "b.json", [message(n, n) for n in range(50)], guild="2")
    quarkmind("chat", "replay", path, "--home", home)
    expect(page.get_by_role("link", name="chat.attention")).to_contain_text("5.0/s", timeout=9000)


def test_markup_in_a_message_shows_as_text_everywhere(page, address, home):
    places = [
        "tap?topic=chat.events&key=history:1",
        "path?message=77",
        "dead",
        f"tap?topic={NASTY}",
    ]
    for url in [*(address + place for place in places), (home / "r.html").as_uri()]:
        page.goto(url)
        expect(page.locator("main")).to_contain_text("<script>document.title='run'</script>")
        assert page.title() != "run"
        assert page.locator("main script, main img").count() == 0


def test_it_is_read_only_and_answers_only_to_its_own_names(address):
    assert status(address, Host="localhost:1") == 200
    assert status(address, Host="rebound.example") == 403
    assert status(address + "tap", "POST") == 405


def test_any_other_address_needs_a_token_and_a_token_is_checked(home):
    quarkmind("console", "--host", "0.0.0.0", "--home", home).refused("QUARKMIND_CONSOLE_TOKEN")
    token = "a-long-enough-secret"
    with console("--home", home, QUARKMIND_CONSOLE_TOKEN=token) as address:
        offers = ["", "Bearer wrong", f"Bearer {token}", "Basic bWU6YS1sb25nLWVub3VnaC1zZWNyZXQ="]
        assert [status(address, Authorization=offer) for offer in offers] == [401, 401, 200, 200]
