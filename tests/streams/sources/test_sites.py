import threading

import pytest
from pydantic import ValidationError

from quarkmind.model.record import DAY, HOUR
from quarkmind.streams.sources.pages import crawling, fetching
from quarkmind.streams.sources.pages.changes import PageChanges
from quarkmind.streams.sources.pages.sites import Sites
from tests.support.knowledge import publish, reader
from tests.support.site import site
from tests.support.waiting import until

_MAP = '<{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{1}</{0}>'


def links(*targets):
    return "".join(f'<a href="{target}">x</a>' for target in targets)


@pytest.fixture
def docs_site():
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /*/staff\nSitemap: SITE/maps.xml",
        "/maps.xml": _MAP.format("sitemapindex", "<sitemap><loc>SITE/one.xml</loc></sitemap>"),
        "/one.xml": _MAP.format("urlset", "<url><loc> SITE/docs/mapped </loc></url>"),
        "/llms.txt": "- [A](/docs/linked.md)\n- [B](SITE/docs/listed.md)",
        "/docs": (301, "/docs/"),
        "/docs/": "<nav>"
        + links("linked.html#a", "staff", "/blog", "/docs-old", "?q=1", "draft", "%2e%2e/blog")
        + "</nav><p>Home",
        "/docs/linked.html": '<h1 id="top">Linked</h1>See <a href="../blog">the blog</a>.',
        "/docs/linked.md": "A copy",
        "/docs/listed.md": "Listed",
        "/docs/mapped": "<p>Mapped",
        "/docs/draft": '<meta name="robots" content="noindex"><p>secret',
    }
    with site(pages) as server:
        yield server


def held(chat):
    rows = (row.payload for row in chat.rows() if row.table == "knowledge.passages")
    words = ("Home", "Linked", "Listed", "Mapped", "Changed", "secret", "copy")
    return {word for row in rows for word in words if word.encode() in row}


def test_it_reads_what_is_below_the_address_and_nothing_else(server, docs_site):
    sent, skipped = publish(chat := server(), reader(f"{docs_site.url}/docs"))
    assert held(chat) == {"Home", "Linked", "Listed", "Mapped"}
    assert not [
        path for path in docs_site.asked if any(x in path for x in ("staff", "blog", "old", "?"))
    ]
    (linked,) = [p for r in sent for p in getattr(r, "passages", ()) if p.heading == "Linked"]
    assert linked.link == f"{docs_site.url}/docs/linked.html#top"
    assert linked.text == f"See [the blog]({docs_site.url}/blog)."
    assert {one.cause for one in skipped} == {"robots.txt forbids it", "it asks not to be indexed"}


def test_no_link_sitemap_or_redirect_takes_it_to_another_site(server, docs_site):
    with site({"/docs/a": "<p>secret"}) as other:
        there = f"{other.url}/docs/a"
        docs_site.pages["/robots.txt"] += f"\nSitemap: {other.url}/sitemap.xml"
        docs_site.pages |= {"/docs/mapped": (302, there), "/docs/listed.md": f"[a]({there})"}
        _, skipped = publish(server(), reader(f"{docs_site.url}/docs"))
        assert other.asked == []
    assert any(f"redirects to {there}" in str(one) for one in skipped)


@pytest.mark.parametrize("status", [503, 404, 403])
def test_a_site_that_is_down_keeps_its_pages(server, docs_site, status):
    publish(chat := server(), member := reader(f"{docs_site.url}/docs"))
    docs_site.down = status
    _, (problem,) = publish(chat, member)
    assert f"answered {status}" in str(problem)
    assert held(chat) == {"Home", "Linked", "Listed", "Mapped"}


def test_a_page_that_is_down_stays_and_one_that_is_gone_goes(server, docs_site):
    publish(chat := server(), member := reader(f"{docs_site.url}/docs"))
    docs_site.pages |= {"/docs/mapped": 500, "/docs/listed.md": 404, "/docs/": "<p>Changed"}
    docs_site.pages["/llms.txt"] = "[B](/docs/listed.md)"
    publish(chat, member)
    assert held(chat) == {"Changed", "Linked", "Mapped"}
    docs_site.pages["/docs/mapped"] = "<p>Mapped"
    publish(chat, member)
    assert held(chat) == {"Changed", "Mapped"}


def test_it_is_read_again_each_day_and_only_changes_are_sent(docs_site):
    changes, member = (
        PageChanges("A", {}, Sites(waits=True), print),
        reader(f"{docs_site.url}/docs"),
    )

    def sent(at):
        return [
            e.value.document
            for e in changes.since_last_look(member, at)
            if e.value.type == "publish"
        ]

    assert len(sent(0)) == 4
    docs_site.pages["/docs/mapped"] = "<p>Changed"
    assert sent(23 * HOUR) == []
    assert sent(DAY) == [f"127.0.0.1:{docs_site.server_port}/docs/mapped"]


def test_files_do_not_wait_for_a_slow_site(docs_site, docs):
    free = threading.Event()
    docs_site.pages["/docs/"] = lambda: free.wait(60) and "<p>Home"
    member = reader(docs).but(knowledge=(str(docs), f"{docs_site.url}/docs"))
    changes = PageChanges("A", None, Sites(waits=False), print)
    *_, catalogue, _ = (envelope.value for envelope in changes.since_last_look(member, 0))
    assert (len(catalogue.documents), len(catalogue.out_of_reach)) == (3, 1)
    free.set()
    assert until(lambda: [*changes.since_last_look(member, 1)])[-1].value.out_of_reach == ()


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MOST_PAGES", 2, "limit of 2 pages"),
        ("MOST_SECONDS", 0, "limit of 0 seconds"),
        ("LARGEST_TEXT", 200, "limit of 200 bytes"),
    ],
)
def test_it_stops_at_a_limit_and_says_so(server, docs_site, monkeypatch, limit, value, cause):
    monkeypatch.setattr(fetching if limit == "LARGEST_TEXT" else crawling, limit, value)
    docs_site.pages["/docs/mapped"] += " " * 200
    _, skipped = publish(chat := server(), reader(f"{docs_site.url}/docs"))
    assert any(cause in str(problem) for problem in skipped)
    assert len(held(chat)) < 4


@pytest.mark.parametrize(
    "address", ["https://me:pw@x.org/", "https://x.org/?key=1", "ftp://x.org", "http://x.org:99999"]
)
def test_an_address_that_holds_a_secret_or_is_no_site_is_refused(address):
    with pytest.raises(ValidationError, match="a site is like"):
        reader(address)


@pytest.mark.parametrize("notice", ["<p>Back soon", "<script>prove()</script>"])
def test_a_notice_in_place_of_every_page_does_not_empty_the_library(server, docs_site, notice):
    publish(chat := server(), member := reader(f"{docs_site.url}/docs"))
    docs_site.down = notice
    _, skipped = publish(chat, member)
    assert any("under half the pages" in str(problem) for problem in skipped)
    assert held(chat) >= {"Linked", "Listed", "Mapped"}


def test_a_broken_sitemap_or_redirect_leaves_the_rest_to_be_read(server, docs_site):
    docs_site.pages |= {"/maps.xml": 500, "/docs/draft": (302, "http://xn--/")}
    publish(chat := server(), reader(f"{docs_site.url}/docs"))
    assert held(chat) == {"Home", "Linked", "Listed"}


def test_a_page_is_read_as_a_browser_would(server):
    pages = {
        "/docs": '<base href="/docs/a/">Home <a href="café">x</a><a href="b">x</a>',
        "/docs/a/caf%C3%A9": "Linked",
        "/docs/a/b": '<META NAME="ROBOTS" CONTENT="NONE">secret',
    }
    with site(pages) as docs_site:
        publish(chat := server(), reader(f"{docs_site.url}/docs"))
    assert held(chat) == {"Home", "Linked"}
