"""Keeps a character's documents, and answers lookups in them."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.knowledge.records import (
    EVERYWHERE,
    POSTS,
    Catalogue,
    Found,
    Lookup,
    Match,
    Publish,
    Query,
    Rescope,
    is_under,
    short_name,
)
from quarkmind.model.wording import shorten
from quarkmind.operators.knowledge.ranking import find_passages, weighted_terms
from quarkmind.operators.knowledge.tables import PASSAGES, Document, KnowledgeTables, Numbering
from quarkmind.operators.stage import Operator, before, on, stage

_NEAR_TITLES, _SPREAD_TITLES, _LONGEST_TITLE = 5, 12, 80


@stage()
def keep_documents(tables: KnowledgeTables) -> Operator:
    """Replace or withdraw a document's passages, and drop the files that no longer stand.

    Keyed by library. Keeps each passage once, however many servers the character is in.
    """

    def reconcile(event: Catalogue) -> None:
        standing = set(event.documents)
        for name in list(tables.documents):
            stays = name.startswith(POSTS) or is_under(name, event.out_of_reach)
            if not (stays or short_name(name) in standing):
                store_document(tables, Publish(at=event.at, library=event.library, document=name))

    def rescope(event: Rescope) -> None:
        document = tables.documents.get(event.document)
        for number in document.numbers if document else ():
            name = f"{PASSAGES}/{number}"
            tables.passages[name] = tables.passages[name].but(scope=event.scope)

    return compose(
        before(Publish, lambda publish: store_document(tables, publish)),
        on(Catalogue, reconcile),
        on(Rescope, rescope),
    )


@stage(emits=Found)
def answer_lookups(tables: KnowledgeTables) -> Operator:
    """Give each lookup one answer, under its server's key. Keyed by library; keeps nothing."""

    def answer(lookup: Lookup) -> Iterator[Found]:
        found = Found(at=lookup.at, server=lookup.server, decision=lookup.decision)
        if lookup.titles_only:
            yield found.but(titles=_titles(tables, lookup.query), is_empty=not tables.passages)
        else:
            matches, coverage = search_library(tables, lookup.query)
            yield found.but(matches=tuple(matches), coverage=coverage)

    return before(Lookup, answer)


def search_library(tables: KnowledgeTables, query: Query) -> tuple[list[Match], float]:
    """By words alone while the passages have no vectors, or some of another model."""
    state = tables.embedding.get(PASSAGES)
    usable = state and state.choice.model and state.done_to >= state.stale_to
    if not usable:
        query = query.but(vectors=(), searches=tuple(x.but(vector="") for x in query.searches))
    return find_passages(tables.passages, query)


def _titles(tables: KnowledgeTables, query: Query) -> tuple[str, ...]:
    """Those nearest to the question, then some from all over. No post's, as those are words."""
    index, weights = tables.passages.index(PASSAGES), weighted_terms(query.question, query.earlier)
    near = index.search(weights, [EVERYWHERE], _NEAR_TITLES)
    pages = [name for name in tables.documents if not name.startswith(POSTS)]
    spread = [tables.documents[name].first for name in pages[:: len(pages) // _SPREAD_TITLES + 1]]
    shown = (tables.passages[f"{PASSAGES}/{number}"] for number in (*near, *spread))
    return tuple(dict.fromkeys(shorten(one.heading or one.origin, _LONGEST_TITLE) for one in shown))


def store_document(tables: KnowledgeTables, publish: Publish) -> None:
    """A passage that an edit leaves as it was keeps its vector."""
    vectors, state = dict[str, str](), tables.embedding.get(PASSAGES)
    if before := tables.documents.pop(publish.document, None):
        for number in before.numbers:
            old = tables.passages.pop(f"{PASSAGES}/{number}")
            if state and not state.done_to <= number < state.stale_to:
                vectors[old.with_heading] = old.vector
    if count := len(publish.passages):
        first = tables.numbering.get(PASSAGES, Numbering()).next
        for number, passage in enumerate(publish.passages, first):
            vector = vectors.get(passage.with_heading, "")
            tables.passages[f"{PASSAGES}/{number}"] = passage.but(vector=vector)
        tables.numbering[PASSAGES] = Numbering(next=first + count)
        tables.documents[publish.document] = Document(
            edition=publish.edition, first=first, count=count
        )
