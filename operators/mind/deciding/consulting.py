"""Looks a question up in the character's library, before the prompt is built."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from reactivex import compose

from quarkmind.model.chat.decisions import Lack, Observation, Searched
from quarkmind.model.knowledge.records import (
    LONGEST_GAP,
    EmbedWith,
    Found,
    Lookup,
    Query,
    Search,
    library_of,
    library_scopes,
)
from quarkmind.model.llm import EMBED, SEARCH, ModelRequest, Priority
from quarkmind.model.questions import asks, needs_looking_up, subject_terms
from quarkmind.model.record import SECOND
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.durable.request_reply import Settled
from quarkmind.operators.knowledge.embedding import embedding_request
from quarkmind.operators.knowledge.ranking import EMBEDDED_TURNS, TURNS
from quarkmind.operators.mind.deciding.searching import read_searches, search_request
from quarkmind.operators.mind.deciding.tables import Briefed, Consultation, InFlight, Questions
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

_OPENING_MENTION = re.compile(r"^@\S+\s+")
# A passage that it quoted would match itself better than the next question matches anything.
_QUOTED = re.compile(r"^(?:> |Sources?: ).*", re.MULTILINE)
_PATIENCE = 45 * SECOND
_LONGEST_TURN = 2000
_TITLES = "titles"


@stage(emits=(Briefed, Lookup, ModelRequest))
def consult_library(tables: Questions, tombstones: Tombstones) -> Operator:
    """Fetch the passages for each observation that could use some. Others go straight on.

    Keyed by server. Keeps the observation meanwhile. A model is first shown some of the library's
    titles, and says what to search for; with embeddings, the pool then gives the vectors. If either
    fails, words search. If the library is slow, a live decision goes on without it.
    """
    consultations = Asking(tables.searches)

    def send(waiting: Consultation, request: Lookup | ModelRequest) -> Lookup | ModelRequest:
        """All of a consultation's steps share one deadline."""
        name, until = waiting.observation.id, waiting.observation.expiry(_PATIENCE)
        if isinstance(request, ModelRequest):
            return consultations.ask(waiting, request, name, until)
        consultations.open(name, waiting, until)
        return request

    def begin(seen: Observation) -> Iterator[Briefed | Lookup | ModelRequest]:
        waiting = Consultation(observation=seen)
        question = question_of(seen) if seen.persona.has_knowledge and seen.asked else ""
        is_bare = not subject_terms(question)  # such as "why?"
        if (is_bare and not (asks(question) and _earlier(seen))) or tombstones.cover(seen.sources):
            yield Briefed(waiting)
            return
        if seen.persona.search_first and (seen.help_desk or is_bare or needs_looking_up(question)):
            titles = _lookup(waiting).but(decision=f"{seen.id}/{_TITLES}", titles_only=True)
            yield send(waiting, titles)
        else:
            yield send(waiting, _embed_or_look_up(waiting))

    def ask_what_to_search(found: Found) -> Iterator[Found | Lookup | ModelRequest]:
        decision, _, step = found.decision.rpartition("/")
        if step != _TITLES:
            yield found
        elif row := consultations.table.get(decision):
            seen = row.request.observation
            if found.is_empty:
                yield _lookup(row.request)
            else:
                request = search_request(seen, question_of(seen), _earlier(seen), found.titles)
                yield send(row.request, request)

    def receive(answered: Answered[Consultation, str]) -> Iterator[object]:
        waiting, reply = answered.record, answered.reply
        if reply is None:
            yield Briefed(waiting)
        elif reply.purpose == EMBED:
            yield send(waiting, _lookup(waiting, (answered.answer or "").split()))
        else:
            searches = read_searches(reply)
            waiting = waiting.but(searches=searches or (), is_small_talk=searches == ())
            yield send(waiting, _embed_or_look_up(waiting))

    def brief(settled: Settled[Consultation, Found]) -> Iterator[Briefed]:
        if found := settled.reply:
            kept = (m for m in found.matches if not tombstones.cover(m.passage.sources))
            found = found.but(matches=tuple(kept))
        yield Briefed(settled.request, found)

    return compose(
        on(Observation, begin),
        on(Found, ask_what_to_search),
        consultations.answers(
            named=lambda reply: reply.id.rpartition("/")[0],
            matches=lambda _, reply: reply.purpose in (SEARCH, EMBED),
        ),
        on(Answered, receive),
        consultations.settle(Found, lambda found: found.decision),
        on(Settled, brief),
    )


def question_of(seen: Observation) -> str:
    """What was asked, without the character's name. A forum post asks in its title too."""
    text = _unaddressed(seen.topic, seen)
    titled = seen.channel.kind == "thread" and (seen.help_desk or seen.channel.id in seen.asked)
    return (f"{seen.channel.name}\n{text}" if titled else text).strip()[:_LONGEST_TURN]


def lack_of(asked: InFlight, reason: str) -> Lack:
    seen = asked.observation
    searched = Searched(searches=asked.searches, sources=seen.sources)
    kept = (searched,) if asked.searches and not asked.edited else ()
    return Lack(reason=reason, question=question_of(seen)[:LONGEST_GAP], searched=kept)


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


def look_up(seen: Observation, query: Query) -> Lookup:
    """A search of what the character may use where it is asked."""
    server = seen.id.partition("/")[0]
    return Lookup(
        at=seen.at,
        library=library_of(seen.character, server),
        server=server,
        decision=seen.id,
        query=query.but(scopes=library_scopes(server, seen.showable)),
        sources=seen.sources,
    )


def _lookup(waiting: Consultation, vectors: Sequence[str] = ()) -> Lookup:
    """`vectors` are those of the searches, and then the question's."""
    seen, count = waiting.observation, len(waiting.searches)
    pairs = zip_longest(waiting.searches, vectors[:count], fillvalue="")
    query = Query(
        question=question_of(seen),
        earlier=_earlier(seen),
        vectors=tuple(vectors[count:]),
        searches=tuple(Search(text=text, vector=vector) for text, vector in pairs),
        is_small_talk=waiting.is_small_talk,
    )
    return look_up(seen, query)


def _embed_or_look_up(waiting: Consultation) -> ModelRequest | Lookup:
    if not (seen := waiting.observation).persona.embeddings:
        return _lookup(waiting)
    texts = (*waiting.searches, question_of(seen), *_earlier(seen)[::-1][:EMBEDDED_TURNS])
    choice = EmbedWith.of(seen.persona, library="")
    return embedding_request(choice, f"{seen.id}/{EMBED}", seen.at, texts).but(
        priority=Priority.ANSWER,
        expires=seen.expiry(_PATIENCE * 2 // 3),
        sources=seen.sources,
    )
