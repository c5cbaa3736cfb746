"""What has changed in a character's files, as the records of `knowledge.input`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import KNOWLEDGE_INPUT, Edition, EmbedWith, Publish
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.pages.folders import Page, Skipped, find_pages

_PART = 100  # passages in one record, which keeps it far under Kafka's megabyte


class PageChanges:
    """Compares files with what a library holds, so that only what changed is read and sent."""

    def __init__(self, library: str, held: Mapping[str, Edition], skipped: Skipped) -> None:
        self._library, self._held, self._skipped = library, dict(held), skipped
        self._looked_at: set[Page] = set()
        self._problems: set[str] = set()
        self._choice: EmbedWith | None = None

    def since_last_look(self, character: Character, at: int) -> Iterator[Envelope]:
        """Raises `InputError` past the limits. A file that cannot be read is withdrawn."""
        found: list[InputError] = []
        pages = find_pages(character.knowledge, character.knowledge_url, found.append)
        for problem in found:
            if str(problem) not in self._problems:
                self._skipped(problem)
        self._problems = set(map(str, found))

        for name in sorted(self._held.keys() - {page.name for page in pages}):
            yield from self._withdraw(name, at)
        for page in pages:
            if page not in self._looked_at:
                yield from self._refresh(page, at)
        self._looked_at = set(pages)

        choice = EmbedWith.of(character, self._library)
        if choice != self._choice and (character.has_knowledge or self._choice):
            self._choice = choice
            yield Envelope(KNOWLEDGE_INPUT, self._library, choice.but(at=at))

    def _refresh(self, page: Page, at: int) -> Iterator[Envelope]:
        before = self._held.get(page.name)
        try:
            digest = page.digest()
            if before and before.digest == digest:
                return
            passages = page.passages()
        except InputError as problem:
            self._skipped(problem)
            yield from self._withdraw(page.name, at)
            return
        edition = Edition(digest=digest, parts=-(-len(passages) // _PART))
        # The first part has the edition and goes last, so a file cut short is sent again.
        for part in reversed(range(max(edition.parts, before.parts if before else 0))):
            yield self._publish(
                page.name,
                part,
                at,
                edition=None if part else edition,
                passages=tuple(passages[part * _PART : (part + 1) * _PART]),
            )
        self._held[page.name] = edition

    def _withdraw(self, name: str, at: int) -> Iterator[Envelope]:
        before = self._held.pop(name, None)
        for part in reversed(range(before.parts if before else 0)):
            yield self._publish(name, part, at)

    def _publish(self, name: str, part: int, at: int, **content: object) -> Envelope:
        document = f"{name}//{part}" if part else name  # no path has two slashes running
        publish = Publish(at=at, library=self._library, document=document).but(**content)
        return Envelope(KNOWLEDGE_INPUT, self._library, publish)


def check_paths(character: Character) -> None:
    """At the start, a path that leads nowhere is a mistake in the file, not a deleted page."""
    for root in character.knowledge:
        try:
            Path(root).stat()
        except (OSError, ValueError):
            raise InputError(
                root, f"no such file or folder, in {character.name}'s knowledge"
            ) from None
