"""Reads a site: the pages below one address, from its links, its sitemaps and `llms.txt`."""

import asyncio
import posixpath
import re
import warnings
import zlib
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
import webencodings
from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer
from lxml import etree
from protego import Protego

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.pages.fetching import AGENT, Absent, Closed, Down, Fetcher, Reply
from quarkmind.streams.sources.pages.folders import is_picture
from quarkmind.streams.sources.pages.formats import READERS
from quarkmind.streams.sources.pages.page import LARGEST_TEXT, MOST_BYTES, Page

MOST_PAGES = 2000
MOST_SECONDS = 300

_AT_ONCE, _MOST_SITEMAPS = 4, 20
_LONGEST_ADDRESS = 300
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "application/pdf": ".pdf",
}
_SAME_PAGE = re.compile(r"(?:/index)?(?:\.html?)?(?:\.md)?$")
_NOT_PAGES = re.compile(
    r"/(?:_sources/|llms(?:-\w+)?\.txt$|sitemap[^/]*\.xml)|\.(?:css|js|zip|gz)$"
)
_LEADS = SoupStrainer(["a", "base", "meta"])
_MARKDOWN_LINK = re.compile(r"\]\(<?([^\s()<>]+)")


@dataclass(frozen=True)
class SitePage(Page):
    url: str
    base: str
    """What its links are relative to."""
    packed: bytes = field(repr=False)

    @property
    def place(self) -> str:
        return self.url

    def content(self) -> bytes:
        return zlib.decompress(self.packed)

    def address(self, link: str = "") -> str:
        made_whole = _joined(httpx.URL(self.base), [link], whole=True)
        return next(map(str, made_whole), "") if link else self.url


@dataclass
class Crawl:
    pages: list[SitePage] = field(default_factory=list)
    gone: set[str] = field(default_factory=set)
    """The names of the pages that the site says are not there, or not to be read."""
    problems: list[InputError] = field(default_factory=list)
    whole: bool = True
    """Whether these are all its pages. If not, any that were read before are to be kept."""


def name_of(address: str | httpx.URL) -> str:
    """One name for all the addresses of a page, such as `/a/`, `/a/index.html` and `/a.md`."""
    url = httpx.URL(address)
    path = _SAME_PAGE.sub("", posixpath.normpath(f"/{url.path.lstrip('/')}"), 1)
    return " ".join(f"{url.netloc.decode()}{path}".rstrip("/").split())


async def crawl(address: str, known: Iterable[str] = (), most: int | None = None) -> Crawl:
    """`known` are the addresses that it had before. With `most`, it only takes a sample."""
    headers = {"User-Agent": AGENT, "Accept-Encoding": "gzip"}
    async with httpx.AsyncClient(headers=headers, timeout=None) as client:
        crawler = _Crawler(client, httpx.URL(address), most)
        try:
            async with asyncio.timeout(MOST_SECONDS):
                await crawler.run(known)
        except TimeoutError:
            crawler.fail(address, f"it stopped at the limit of {MOST_SECONDS} seconds")
        except Down as cause:
            crawler.fail(
                address, f"it is down, so any pages that were read before are kept: {cause}"
            )
    if not (crawler.found.pages or crawler.found.problems):
        crawler.fail(address, "no page there may be read")
    if not crawler.found.pages:  # more likely a fault of the site's than the end of it
        return Crawl(problems=crawler.found.problems, whole=False)
    return crawler.found


class _Crawler:
    def __init__(self, client: httpx.AsyncClient, start: httpx.URL, most: int | None) -> None:
        self.found = Crawl()
        self._site, self._start, self._sample = Fetcher(client), start, most
        self._root = name_of(start)
        self._waiting, self._queued, self._read = deque[httpx.URL](), set[str](), set[str]()
        self._bytes, self._known, self._keeps = 0, set[str](), True

    def fail(self, address: object, cause: str) -> None:
        self.found.problems.append(InputError(address, cause))
        self.found.whole = False

    async def run(self, known: Iterable[str]) -> None:
        self._known = set(known)
        with suppress(Absent):
            robots = await self._site.get(self._start.join("/robots.txt"), self._is_own)
            self._site.robots = Protego.parse(robots.body.decode("utf-8-sig", errors="replace"))
        self._queue([self._start])
        self._queue([url async for url in self._mapped()])
        await self._drain()
        # These often lead to Markdown copies, so they come after the pages themselves.
        for url in self._beside("llms.txt"):
            listed = (await self._listing(url)).decode(errors="replace")
            self._queue(_joined(url, _MARKDOWN_LINK.findall(listed)))
        await self._drain()
        # A page that is down may have been the only way to these. If none is, they are no longer
        # part of the site, and all that matters is which have gone.
        self._keeps = not self.found.whole
        self._queue(map(httpx.URL, sorted(self._known)))
        await self._drain()
        if self._waiting and not self._sample:
            cause = f"it stopped at the limit of {MOST_PAGES:,} pages or {MOST_BYTES:,} bytes"
            self.found.problems.append(InputError(self._start, cause))

    def _beside(self, name: str) -> list[httpx.URL]:
        """Where such a file may be: at the address, or at the top of the site."""
        paths = (f"{self._start.raw_path.decode().rstrip('/')}/{name}", f"/{name}")
        return [self._start.copy_with(raw_path=path.encode()) for path in dict.fromkeys(paths)]

    async def _mapped(self) -> AsyncIterator[httpx.URL]:
        maps = [*_joined(self._start, self._site.robots.sitemaps), *self._beside("sitemap.xml")]
        done = set[httpx.URL]()
        while maps and len(done) < _MOST_SITEMAPS:
            if (url := maps.pop(0)) in done or not self._is_own(url):
                continue
            done.add(url)
            with suppress(zlib.error, etree.XMLSyntaxError):
                body = await self._listing(url)
                if url.path.endswith(".gz") and not body.startswith(b"<"):
                    body = zlib.decompressobj(wbits=31).decompress(body, LARGEST_TEXT)
                tree = etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False))
                maps += _joined(url, (x.text or "" for x in tree.iterfind("{*}sitemap/{*}loc")))
                for page in _joined(url, (x.text or "" for x in tree.iterfind("{*}url/{*}loc"))):
                    yield page

    def _is_own(self, url: httpx.URL) -> bool:
        here = self._start
        return url.scheme == here.scheme and url.netloc == here.netloc and not url.userinfo

    def _is_below(self, url: httpx.URL) -> bool:
        return self._is_own(url) and f"{name_of(url)}/".startswith(f"{self._root}/")

    def _queue(self, urls: Iterable[httpx.URL]) -> None:
        """An address with a query is a search or a view of another page, and they never end."""
        for url in urls:
            wanted = not (url.query or is_picture(url.path) or _NOT_PAGES.search(url.path))
            is_new = str(url) not in self._queued and len(self._queued) <= 10 * MOST_PAGES
            if is_new and ((wanted and self._is_below(url)) or url is self._start):
                self._queued.add(str(url))
                # New pages first, so that a site too slow for one reading is read over several.
                is_first = self._known and str(url) not in self._known
                (self._waiting.appendleft if is_first else self._waiting.append)(url)

    async def _drain(self) -> None:
        delay = self._site.delay
        most = self._sample or MOST_PAGES
        while self._waiting and len(self.found.pages) < most and self._bytes < MOST_BYTES:
            count = min(1 if delay else _AT_ONCE, len(self._waiting), most - len(self.found.pages))
            urls = [
                url
                for _ in range(count)
                if name_of(url := self._waiting.popleft()) not in self._read
            ]
            for reply in await asyncio.gather(*map(self._visit, urls)):
                if reply and self._keeps and name_of(reply.url) not in self._read:
                    self._keep(reply)

    async def _visit(self, url: httpx.URL) -> Reply | None:
        try:
            return await self._site.get(url, self._is_below)
        except Absent as cause:
            self.found.gone |= set() if isinstance(cause, Closed) else {name_of(url)}
            self.found.problems.append(InputError(url, str(cause)))
        except Down as cause:
            self.fail(url, str(cause))
        return None

    def _keep(self, reply: Reply) -> None:
        url, body, name = reply.url, reply.body, name_of(reply.url)
        kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        suffix = _SUFFIXES.get(kind) or posixpath.splitext(url.path)[1].lower()
        suffix = ".txt" if kind == "text/plain" and suffix not in READERS else suffix
        rules, links, base = reply.headers.get("X-Robots-Tag", ""), list[str](), url
        if kind.startswith("text/") and (charset := webencodings.lookup(reply.charset or "")):
            body = webencodings.decode(body, charset)[0].encode("utf-8-sig")  # which readers heed
        if suffix == ".html":
            with warnings.catch_warnings(action="ignore"):  # that it looks like XML
                tree = BeautifulSoup(body, "lxml", parse_only=_LEADS)
            metas = (x for x in tree.find_all("meta") if str(x.get("name")).lower() == "robots")
            rules += "".join(f",{meta.get('content')}" for meta in metas)
            links = [str(link["href"]) for link in tree.find_all("a", href=True)]
            base = next(
                _joined(url, (str(x["href"]) for x in tree.find_all("base", href=True))), url
            )
        elif suffix == ".md":
            links = _MARKDOWN_LINK.findall(body.decode(errors="replace"))
        said = set(re.split(r"[\s,]+", rules.lower().replace(":none", "")))
        self._read.add(name)
        self._bytes += len(body)
        self._queue(_joined(base, () if said & {"nofollow", "none"} else dict.fromkeys(links)))
        if suffix not in READERS or said & {"noindex", "none"}:
            cause = "it asks not to be indexed" if suffix in READERS else f"it does not read {kind}"
            self.found.problems.append(InputError(url, cause))
            self.found.gone.add(name)
        else:
            self.found.pages.append(
                SitePage(name, suffix, str(url), str(base), zlib.compress(body))
            )

    async def _listing(self, url: httpx.URL) -> bytes:
        """A file that a site need not have."""
        try:
            return (await self._site.get(url, self._is_own)).body
        except Down as cause:
            self.fail(url, str(cause))
        except Absent:
            pass
        return b""


def _joined(base: httpx.URL, links: Iterable[str], whole: bool = False) -> Iterator[httpx.URL]:
    """Unless `whole`, without their anchors."""
    for link in links:
        with suppress(httpx.InvalidURL, ValueError):
            url = base.join(link.strip() if whole else link.strip().partition("#")[0])
            if len(str(url)) <= _LONGEST_ADDRESS:
                yield url
