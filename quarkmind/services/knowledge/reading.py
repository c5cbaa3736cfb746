"""Reading a library, and its gaps, from outside the processors."""

import asyncio
from collections.abc import Iterable, Sequence

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.knowledge.records import Gap, Match, Query, library_of, library_scopes
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import is_live, replayed_key
from quarkmind.operators.chat.help_desk.gaps import GapTables
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.knowledge.embedding import embedding_request
from quarkmind.operators.knowledge.library import search_library
from quarkmind.operators.knowledge.tables import PASSAGES, KnowledgeTables
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.settings import Settings
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.knowledge.publishing import DOCUMENTS, pages_for_history
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.streams.chat import CHAT
from quarkmind.streams.knowledge import KNOWLEDGE
from quarkmind.streams.sources.pages.page import Skipped


async def read_library(
    backend: Backend, character: str | None, server: str | None, required: bool
) -> tuple[list[StoredRow], tuple[str, ...] | None]:
    """A character's rows, and the scopes to search. Its live library goes before a rehearsal's."""
    try:
        members = await lookups.memberships(backend, character, server)
    except InputError:
        if required or server:
            raise
        return [], None
    if len(names := sorted({member.key for member in members})) > 1:
        raise InputError("--character", f"choose one of {', '.join(names)}")
    member = min(members, key=lambda one: not is_live(one.server))
    library = library_of(member.key, member.server)
    rows = [row for table in KNOWLEDGE.row_types async for row in backend.stored(table, library)]
    if not server:
        return rows, None
    return rows, library_scopes(member.server, await lookups.showable(backend, member))


def search_copy(
    settings: Settings,
    rows: Sequence[StoredRow],
    written: Character | None,
    question: str,
    scopes: tuple[str, ...] | None,
    skipped: Skipped,
) -> tuple[list[Match], float]:
    """Search a copy of a library, first brought up to date with a character's files if given."""
    settings = settings.model_copy(update={"home": None, "model": None})
    library = replayed_key(written.key) if written else "copy"
    with open_replay(settings, None) as replay:
        store = replay.runner.store
        store.commit([row._replace(key=library) for row in rows])
        if written:
            replay.run(pages_for_history([written], store.rows(DOCUMENTS), skipped))
        tables, vectors = replay.runner.tables(KnowledgeTables, library), ""
        if (state := tables.embedding.get(PASSAGES)) and state.choice.model:
            request = embedding_request(state.choice, "search", 0, [question])
            reply = asyncio.run(model_pool(settings, SqliteLedger(store)).ask(request))
            if reply.failure:
                raise QuarkMindError(reply.failure.detail)
            vectors = reply.text
        query = Query(question=question, vectors=tuple(vectors.split()), scopes=scopes)
        return search_library(tables, query)


async def read_gaps(backend: Backend, members: Iterable[Membership]) -> list[Gap]:
    return [
        gap
        for member in members
        async for row in backend.rows(CHAT.declared(GapTables).gaps, member.server)
        if (gap := row.value).character == member.key
    ]
