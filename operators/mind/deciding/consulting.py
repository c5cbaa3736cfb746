"""Looks a question up in the character's library, before the prompt is built."""

import re
from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.knowledge.records import (
    EmbedWith,
    Found,
    Lookup,
    Query,
    library_of,
    library_scopes,
)
from quarkmind.model.llm import EMBED, ModelRequest, Priority
from quarkmind.model.mind.records import MindReply
from quarkmind.model.questions import asks, subject_terms
from quarkmind.model.record import SECOND
from quarkmind.operators.durable.request_reply import Requests, Settled
from quarkmind.operators.knowledge.embedding import embedding_request
from quarkmind.operators.knowledge.ranking import EMBEDDED_TURNS, TURNS
from quarkmind.operators.mind.deciding.tables import Briefed, Questions, Search
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

_OPENING_MENTION = re.compile(r"^@\S+\s+")
# A passage that it quoted would match itself better than the next question matches anything.
_QUOTED = re.compile(r"^(?:> |Sources?: ).*", re.MULTILINE)
_PATIENCE = 45 * SECOND
_LONGEST_TURN = 2000


@stage(emits=(Briefed, Lookup, ModelRequest, MindReply))
def consult_library(tables: Questions, tombstones: Tombstones) -> Operator:
    """Fetch the passages for each observation that could use some. Others go straight on.

    Keyed by server. Keeps the observation meanwhile. With embeddings, the pool first gives the
    question its vector. If that fails, words alone search; if the library is slow, a live decision
    goes on without it.
    """
    searches = Requests(tables.searches)

    def begin(seen: Observation) -> Iterator[Briefed | Lookup | ModelRequest]:
        question = question_of(seen)
        wanted = subject_terms(question) or (asks(question) and _earlier(seen))
        wanted = wanted and seen.persona.has_knowledge and seen.asked
        if not wanted or tombstones.cover(seen.sources):
            yield Briefed(seen)
        else:
            searches.open(seen.id, Search(observation=seen), seen.expiry(_PATIENCE))
            yield _embedding_request(seen) if seen.persona.embeddings else _lookup(seen)

    def with_vectors(reply: MindReply) -> Iterator[Lookup | MindReply]:
        if reply.purpose != EMBED:
            yield reply
        elif waiting := searches.table.get(reply.id.removesuffix(f"/{EMBED}")):
            yield _lookup(waiting.request.observation, "" if reply.failure else reply.text)

    def brief(settled: Settled[Search, Found]) -> Iterator[Briefed]:
        if found := settled.reply:
            kept = (m for m in found.matches if not tombstones.cover(m.passage.sources))
            found = found.but(matches=tuple(kept))
        yield Briefed(settled.request.observation, found, settled.request.edited)

    return compose(
        on(Observation, begin),
        on(MindReply, with_vectors),
        searches.settle(Found, lambda found: found.decision),
        on(Settled, brief),
    )


def question_of(seen: Observation) -> str:
    """What was asked, without the character's name. A forum post asks in its title too."""
    text = _unaddressed(seen.topic, seen)
    titled = seen.channel.kind == "thread" and (seen.help_desk or seen.channel.id in seen.asked)
    return (f"{seen.channel.name}\n{text}" if titled else text).strip()[:_LONGEST_TURN]


def _unaddressed(text: str, seen: Observation) -> str:
    """A mention that opens a line is of whom it is to, under whatever nickname."""
    plain = text.strip()
    for name in (seen.persona.name, *seen.persona.aliases):
        plain = plain.replace(f"@{name}", " ").removeprefix(f"{name},")
    return _OPENING_MENTION.sub("", plain).strip()


def _earlier(seen: Observation) -> tuple[str, ...]:
    title = (seen.channel.name,) if seen.channel.kind == "thread" else ()
    turns = seen.thread_text[-TURNS:]
    if title:  # a thread stays about its title and its opening post, however long it runs
        turns = (*seen.thread_text[1:][-(TURNS - 1) :], "\n".join((*title, *seen.thread_text[:1])))
    return tuple(_unaddressed(_QUOTED.sub("", turn), seen)[:_LONGEST_TURN] for turn in turns)


def _lookup(seen: Observation, vectors: str = "") -> Lookup:
    return look_up(seen, question_of(seen), _earlier(seen), vectors)


def look_up(
    seen: Observation, question: str, earlier: tuple[str, ...] = (), vectors: str = ""
) -> Lookup:
    """A search of what the character may use where it is asked."""
    server = seen.id.partition("/")[0]
    return Lookup(
        at=seen.at,
        library=library_of(seen.character, server),
        server=server,
        decision=seen.id,
        query=Query(
            question=question,
            earlier=earlier,
            vectors=tuple(vectors.split()),
            scopes=library_scopes(server, seen.showable),
        ),
        sources=seen.sources,
    )


def _embedding_request(seen: Observation) -> ModelRequest:
    texts = (question_of(seen), *_earlier(seen)[::-1][:EMBEDDED_TURNS])
    choice = EmbedWith.of(seen.persona, library="")
    return embedding_request(choice, f"{seen.id}/{EMBED}", seen.at, texts).but(
        priority=Priority.ANSWER,
        asker="mind",
        expires=seen.expiry(_PATIENCE // 2),
        sources=seen.sources,
    )
