"""Brings libraries up to date with their characters' files: once, or for as long as it runs."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NoReturn

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import HOSTED, KNOWLEDGE_INPUT, Edition
from quarkmind.model.table import Keyed
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.operators.knowledge.tables import Document, KnowledgeTables
from quarkmind.services.backend.protocol import Backend
from quarkmind.sinks.embedding.onnx import local_vectors
from quarkmind.streams.knowledge import KNOWLEDGE
from quarkmind.streams.sources.pages.changes import PageChanges, check_paths
from quarkmind.streams.sources.pages.page import Skipped
from quarkmind.streams.sources.pages.sites import Sites
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

DOCUMENTS = KNOWLEDGE.declared(KnowledgeTables).documents
LOOK_EVERY = 2.0  # seconds
_AT_ONCE = 20  # records


def check_knowledge(cast: Iterable[Character], embeds_here: bool = True) -> None:
    """Raises `InputError` for a path that does not exist, or a local model that does not load."""
    for character in cast:
        check_paths(character)
        name = character.embeddings
        if embeds_here and name and character.has_knowledge and not name.startswith(HOSTED):
            local_vectors(name, [])


def editions(
    documents: Iterable[Keyed[Document]] | None, library: str
) -> dict[str, Edition] | None:
    if documents is None:
        return None
    rows = {r.name: r.value for r in documents if r.key == library}
    return {name: row.edition for name, row in rows.items() if row.edition}


def pages_for_history(
    cast: Sequence[Character],
    documents: Iterable[Keyed[Document]] | None,
    skipped: Skipped,
    embeds_here: bool = True,
) -> Iterator[Envelope]:
    """What must precede a replay or a feed. Its time is 0, so that it moves no clock."""
    check_knowledge(cast, embeds_here)
    stored = None if documents is None else list(documents)
    sites = Sites(waits=True)
    for character in cast:
        library = replayed_key(character.key)
        changes = PageChanges(library, editions(stored, library), sites, skipped)
        yield from changes.since_last_look(character, at=0)


async def read_documents(
    backend: Backend, library: str | None = None
) -> list[Keyed[Document]] | None:
    """None while records wait for the knowledge processor, as they may change any of them."""
    if any(row.lag for row in await backend.lag() if row.topic == KNOWLEDGE_INPUT.name):
        return None
    return [row async for row in backend.rows(DOCUMENTS, library)]


async def follow_knowledge(
    backend: Backend,
    cast: Callable[[], Iterable[Character]],
    tell: Callable[[str, str | None], None],
) -> NoReturn:
    """Publish each live character's files, and then their changes, until cancelled.

    After each look, `tell` is given the character and what is amiss with its files.
    """
    check_knowledge(cast(), embeds_here=False)
    followed: dict[str, PageChanges] = {}
    problems: dict[str, str] = {}
    sites = Sites(waits=False)
    while True:
        characters = {character.key: character for character in cast()}
        followed = {key: one for key, one in followed.items() if key in characters}
        for library, character in characters.items():
            try:
                if library not in followed:
                    held = editions(await read_documents(backend, library), library)
                    followed[library] = PageChanges(library, held, sites, _log_skipped)
                changes = followed[library].since_last_look(character, wall_clock())
                while batch := await asyncio.to_thread(list, islice(changes, _AT_ONCE)):
                    await backend.publish(batch)
                problems.pop(library, None)
                away = ", ".join(followed[library].out_of_reach)
                tell(library, away and f"finds nothing in {away}, and keeps the pages that it had")
            except Exception as error:
                followed.pop(library, None)  # what it thinks was published may not have been
                if problems.get(library) != str(error):
                    problems[library] = str(error)
                    log.error("knowledge was not updated", extra={"cause": str(error)})
                tell(library, "cannot update its knowledge: see its log")
        await asyncio.sleep(LOOK_EVERY)


def _log_skipped(problem: InputError) -> None:
    log.warning("skipped a page", extra={"cause": str(problem)})
