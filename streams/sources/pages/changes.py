"""What has changed in a character's files and sites, as the records of `knowledge.input`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import (
    KNOWLEDGE_INPUT,
    Catalogue,
    Edition,
    EmbedWith,
    Passage,
    Publish,
    is_under,
    short_name,
)
from quarkmind.model.topic import Envelope
from quarkmind.model.wording import some_of
from quarkmind.streams.sources.pages.folders import find_pages, is_out_of_reach, names_of
from quarkmind.streams.sources.pages.formats import read_passages
from quarkmind.streams.sources.pages.page import Page, Skipped
from quarkmind.streams.sources.pages.sites import Sites, seems_down

_KEPT = "nothing is there, so any pages that it had there are kept"
_SHRUNK = "it shows under half the pages that it had, so the others are kept"
_PART = 100  # passages in one record, which keeps it far under Kafka's megabyte
_MOST_NAMED = 10


@dataclass
class Survey:
    """What a character's `knowledge` holds now."""

    pages: list[Page] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """How the names start of the pages that cannot be looked at."""
    gone: set[str] = field(default_factory=set)
    """Those of them that are known to have gone."""
    out_of_reach: list[str] = field(default_factory=list)
    """The folders and sites that had nothing to show."""


def survey(character: Character, sites: Sites, at: int, held: Collection[str] = ()) -> Survey:
    """`held` are the names of the pages that are stored. Raises `InputError` past the limits."""
    found = Survey()
    found.pages = find_pages(character.paths, character.knowledge_url, found.problems.append)
    for place, root in enumerate(map(Path, character.paths), 1):
        if is_out_of_reach(root):
            found.problems.append(InputError(root, _KEPT))
            found.kept += names_of(root, place)
            found.out_of_reach.append(str(root))
    for address in character.sites:
        from quarkmind.streams.sources.pages.crawling import name_of

        top = name_of(address)
        count = sum(is_under(name, [top]) for name in held)
        is_down = seems_down(reading := sites.latest(address, at, count), count)
        found.kept += [] if reading and reading.whole and not is_down else [top]
        if reading:
            found.pages += reading.pages
            found.problems += reading.problems
            found.gone |= reading.gone
            found.out_of_reach += [address] * is_down
            found.problems += [InputError(address, _SHRUNK)] * (is_down and bool(reading.pages))
    found.pages = list({page.name: page for page in found.pages}.values())  # sites may overlap
    return found


def in_groups(problems: Iterable[InputError]) -> Iterator[InputError]:
    """One for each cause, so that a folder of scripts takes one line."""
    groups = defaultdict[str, list[str]](list)
    for problem in problems:
        groups[problem.cause].append(problem.subject)
    for cause, names in groups.items():
        yield InputError(some_of(names, _MOST_NAMED), cause)


class PageChanges:
    """Compares pages with what a library holds, so that only what changed is read and sent."""

    def __init__(
        self, library: str, held: Mapping[str, Edition] | None, sites: Sites, skipped: Skipped
    ) -> None:
        """`held` is None if that is not known. Then every page is sent."""
        self._library, self._held, self._skipped = library, dict(held or {}), skipped
        self._sites = sites
        self._looked_at: set[Page] = set()
        self._problems: set[str] = set()
        self._catalogue: Catalogue | None = None
        self._may_hold_files = held != {}
        self._choice: EmbedWith | None = None
        self.out_of_reach: list[str] = []
        """The folders and sites that had nothing to show at the last look."""

    def since_last_look(self, character: Character, at: int) -> Iterator[Envelope]:
        """Raises `InputError` past the limits. A page that cannot be read is withdrawn."""
        found = survey(character, self._sites, at, self._held)
        problems = [problem for problem in found.problems if str(problem) not in self._problems]
        self._problems, self.out_of_reach = set(map(str, found.problems)), found.out_of_reach
        for page in found.pages:
            if page not in self._looked_at:
                yield from self._refresh(page, at, problems.append)
        for problem in in_groups(problems):
            self._skipped(problem)
        self._looked_at, names = set(found.pages), {page.name for page in found.pages}
        kept = tuple(found.kept)
        for name in sorted(self._held.keys() - names):
            if not is_under(name, kept):
                del self._held[name]
            elif name in found.gone:  # which the catalogue would keep, with the rest of its site
                for part in range(self._held.pop(name).parts):
                    yield self._publish(at, _part(name, part))
        yield from self._list(kept, at, wanted=bool(character.knowledge))
        choice = EmbedWith.of(character, self._library)
        if choice != self._choice and (character.has_knowledge or self._choice):
            self._choice = choice
            yield Envelope(KNOWLEDGE_INPUT, self._library, choice.but(at=at))

    def _list(self, kept: tuple[str, ...], at: int, wanted: bool) -> Iterator[Envelope]:
        parts = (_part(name, n) for name, one in self._held.items() for n in range(one.parts))
        documents = tuple(sorted(map(short_name, parts)))
        catalogue = Catalogue(at=0, library=self._library, documents=documents, out_of_reach=kept)
        self._may_hold_files |= wanted
        if self._may_hold_files and catalogue != self._catalogue:
            self._catalogue = catalogue
            yield Envelope(KNOWLEDGE_INPUT, self._library, catalogue.but(at=at))

    def _refresh(self, page: Page, at: int, skipped: Skipped) -> Iterator[Envelope]:
        before = self._held.get(page.name)
        try:
            digest = page.digest()
            if before and before.digest == digest:
                return
            passages = read_passages(page)
        except InputError as problem:
            skipped(problem)
            self._held.pop(page.name, None)
            return
        edition = Edition(digest=digest, parts=-(-len(passages) // _PART))
        # The first part has the edition and goes last, so a file cut short is sent again.
        for part in reversed(range(edition.parts)):
            its = passages[part * _PART : (part + 1) * _PART]
            yield self._publish(at, _part(page.name, part), its, None if part else edition)
        self._held[page.name] = edition

    def _publish(
        self, at: int, name: str, passages: Sequence[Passage] = (), edition: Edition | None = None
    ) -> Envelope:
        where = {"library": self._library, "document": name}
        publish = Publish(at=at, edition=edition, passages=tuple(passages), **where)
        return Envelope(KNOWLEDGE_INPUT, self._library, publish)


def _part(name: str, number: int) -> str:
    return f"{name}//{number}" if number else name  # no path has two slashes running


def check_paths(character: Character) -> None:
    """At the start, a path that leads nowhere is a mistake in the file, not a deleted page."""
    for root in character.paths:
        try:
            Path(root).stat()
        except (OSError, ValueError):
            raise InputError(
                root, f"no such file or folder, in {character.name}'s knowledge"
            ) from None
