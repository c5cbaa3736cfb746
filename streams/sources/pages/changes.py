"""What has changed in a character's files, as the records of `knowledge.input`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import (
    KNOWLEDGE_INPUT,
    Catalogue,
    Edition,
    EmbedWith,
    Publish,
    is_under,
    short_name,
)
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.pages.folders import (
    Page,
    Skipped,
    find_pages,
    is_out_of_reach,
    names_of,
)

_KEPT = "nothing is there, so any pages that it had there are kept"
_PART = 100  # passages in one record, which keeps it far under Kafka's megabyte


class PageChanges:
    """Compares files with what a library holds, so that only what changed is read and sent."""

    def __init__(self, library: str, held: Mapping[str, Edition] | None, skipped: Skipped) -> None:
        """`held` is None if that is not known. Then every file is sent."""
        self._library, self._held, self._skipped = library, dict(held or {}), skipped
        self._looked_at: set[Page] = set()
        self._problems: set[str] = set()
        self._catalogue: Catalogue | None = None
        self._may_hold_files = held != {}
        self._choice: EmbedWith | None = None
        self.out_of_reach: list[Path] = []
        """The paths of the character's knowledge that had nothing to show at the last look."""

    def since_last_look(self, character: Character, at: int) -> Iterator[Envelope]:
        """Raises `InputError` past the limits. A file that cannot be read is withdrawn."""
        roots = dict(enumerate(map(Path, character.knowledge), 1))
        away = {place: root for place, root in roots.items() if is_out_of_reach(root)}
        found = [InputError(root, _KEPT) for root in away.values()]
        pages = find_pages(character.knowledge, character.knowledge_url, found.append)
        for problem in found:
            if str(problem) not in self._problems:
                self._skipped(problem)
        self._problems, self.out_of_reach = set(map(str, found)), [*away.values()]
        for page in pages:
            if page not in self._looked_at:
                yield from self._refresh(page, at)
        self._looked_at = set(pages)
        names = {page.name for page in pages}
        kept = tuple(name for place, root in away.items() for name in names_of(root, place))
        self._held = {n: one for n, one in self._held.items() if n in names or is_under(n, kept)}
        yield from self._list(kept, at, wanted=bool(roots))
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

    def _refresh(self, page: Page, at: int) -> Iterator[Envelope]:
        before = self._held.get(page.name)
        try:
            digest = page.digest()
            if before and before.digest == digest:
                return
            passages = page.passages()
        except InputError as problem:
            self._skipped(problem)
            self._held.pop(page.name, None)
            return
        edition = Edition(digest=digest, parts=-(-len(passages) // _PART))
        # The first part has the edition and goes last, so a file cut short is sent again.
        for part in reversed(range(edition.parts)):
            publish = Publish(
                at=at,
                library=self._library,
                document=_part(page.name, part),
                edition=None if part else edition,
                passages=tuple(passages[part * _PART : (part + 1) * _PART]),
            )
            yield Envelope(KNOWLEDGE_INPUT, self._library, publish)
        self._held[page.name] = edition


def _part(name: str, number: int) -> str:
    return f"{name}//{number}" if number else name  # no path has two slashes running


def check_paths(character: Character) -> None:
    """At the start, a path that leads nowhere is a mistake in the file, not a deleted page."""
    for root in character.knowledge:
        try:
            Path(root).stat()
        except (OSError, ValueError):
            raise InputError(
                root, f"no such file or folder, in {character.name}'s knowledge"
            ) from None
