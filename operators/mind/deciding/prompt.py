"""From an observation to a request for a decision."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from quarkmind.model.character import CharacterCore
from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Intent, Need, Observation
from quarkmind.model.chat.events import Place
from quarkmind.model.knowledge.records import Found, Match
from quarkmind.model.llm import ERASED, Failure, ModelRequest, Priority, PromptPart
from quarkmind.model.provenance import Sources
from quarkmind.model.questions import asks, asks_for_facts, needs_looking_up
from quarkmind.model.record import DAY
from quarkmind.model.wording import local_time
from quarkmind.model.words import estimate_tokens
from quarkmind.operators.durable.ask_model import Asking
from quarkmind.operators.knowledge.ranking import COVERED, QUOTABLE
from quarkmind.operators.mind.deciding.answer_forms import hosted_schema, local_schema, stock_answer
from quarkmind.operators.mind.deciding.citations import as_citations, choose_passages
from quarkmind.operators.mind.deciding.consulting import lack_of, question_of
from quarkmind.operators.mind.deciding.recollection import (
    Recollection,
    guiding_insights,
    sources_of,
)
from quarkmind.operators.mind.deciding.tables import (
    Briefed,
    Question,
    Questions,
    asked_by,
    do_nothing,
)
from quarkmind.operators.mind.deciding.taught import with_facts
from quarkmind.operators.mind.growth.temperament import habits, stock_opening
from quarkmind.operators.mind.growth.weights import (
    UNFORMED,
    DispositionState,
    GrowthTables,
    base_profile,
    present_manner,
)
from quarkmind.operators.mind.memory.tables import Memories, Memory
from quarkmind.operators.prompting import plain_name, template
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

_CHARACTER = template(__package__, "character.j2")
_DECIDE = template(__package__, "decide.j2")

_URGES: dict[Need | None, str] = {
    "social": "miss having company",
    "curiosity": "are hungry for something new among your interests",
    "expression": "have been quiet for a long time and want to share a thought",
}
_BESIDE_THE_TEXT = 300  # tokens of an answer
_HEADINGS = 15  # tokens that the template adds around passages and memories
_LIGHT = 0.38  # of `prompt_tokens`: how far memories that answer no question may fill a prompt
_MEMORY_BEARS = 0.4  # coverage
_LEAST_ROOM = 0.25  # of it: what a long voice or a long message still leaves for evidence
_NO_LIBRARY = Failure(kind="timeout", detail="the knowledge processor did not answer")
_STABLE = template(__package__, "profile.j2")
_PASSING = template(__package__, "profile_now.j2")
_PLACEHOLDER = re.compile(r"\{\{(char|user)\}\}", re.IGNORECASE)
_IS_PLEA = re.compile(r"[?？؟]|\b(?:my|me|help)\b", re.IGNORECASE)
_ANYONE = "the user"


class _Body(NamedTuple):
    """The part of a prompt that changes with each decision."""

    text: str
    matches: list[Match]
    needs_source: bool
    sources: Sources
    scope: str
    thoughts: tuple[Memory, ...]


@stage(emits=(ModelRequest, Intent))
def ask_for_decision(
    tables: Questions, memories: Memories, growth: GrowthTables, tombstones: Tombstones
) -> Operator:
    """Build the prompt. Its first part is the same on every call, so providers can cache it.

    Keyed by server. Keeps each question until its answer comes. The help desk asks for no
    decision unless the passages cover its question.
    """
    questions, dispositions, signals = (
        Asking(tables.questions),
        growth.dispositions,
        growth.signals,
    )

    def decide(briefed: Briefed) -> Iterator[ModelRequest | Intent]:
        asked, found = briefed.consultation, briefed.found
        seen, searches = asked.observation, asked.searches
        if found and (seen.help_desk or needs_looking_up(question_of(seen))):
            found = with_facts(found, memories, seen, (question_of(seen), *searches))
        if tombstones.cover(seen.sources):
            yield do_nothing(seen, ERASED)
        elif seen.help_desk and found is None:
            yield do_nothing(seen, _NO_LIBRARY)
        elif seen.help_desk and found and not (found.matches and found.coverage >= COVERED):
            lack = lack_of(asked, "its knowledge does not cover the question")
            # A small model's word alone is too little to leave someone without help.
            is_remark = asked.is_small_talk and not _IS_PLEA.search(seen.topic)
            yield do_nothing(seen).but(lack=None if is_remark else lack, sources=seen.sources)
        else:
            question = build(seen, found).but(edited=asked.edited, searches=searches)
            yield questions.ask(question, question.request)

    def build(seen: Observation, found: Found | None) -> Question:
        persona, grown = seen.persona, dispositions.get(seen.character, UNFORMED)
        longest = max(round(persona.longest_post * min(grown.temperament.length, 1)), 20)
        window, today = signals.get(seen.character), seen.at // DAY
        manner = present_manner(persona.disposition, grown, window, today)
        manner = " ".join([manner, *habits(grown.temperament)])
        system = _introduce(
            persona.name, persona.voice, persona.interests, longest, manner, persona.has_knowledge
        )
        body = _write_body(memories, seen, found, grown, system)
        system, user = with_profile(seen, system, body.text)  # these have their own limits
        coverage = found.coverage if found and body.matches else 0
        wanted = seen.direct or seen.help_desk or asks(seen.topic)
        best = body.matches[0].passage if wanted and coverage >= QUOTABLE else None
        citations = as_citations(body.matches)
        request = ModelRequest(
            at=seen.at,
            id=seen.id,
            purpose="decide",
            priority=Priority.ANSWER if seen.asked and not seen.help_desk else Priority.UNPROMPTED,
            **asked_by(seen),
            prompt=(
                PromptPart(role="system", content=system),
                PromptPart(role="user", content=user, images=seen.images),
            ),
            answer_schema=hosted_schema(persona.has_knowledge),
            local_schema=local_schema(seen, longest, len(citations)),
            max_tokens=longest + _BESIDE_THE_TEXT,  # in some scripts a character is a token
            stock=stock_answer(seen, best, body.needs_source, stock_opening(grown)),
            expires=seen.expires,
            sources=body.sources,
        )
        return Question(
            observation=seen,
            request=request,
            citations=citations,
            covered=coverage >= COVERED,
            needs_source=body.needs_source,
            scope=body.scope,
            thoughts=body.thoughts,
        )

    return on(Briefed, decide)


def count_evidence(request: ModelRequest) -> tuple[int, int]:
    """The sources and the memories in a decision's prompt."""
    text = request.prompt[1].content if request.purpose == "decide" else ""
    memories = re.search(r"^You remember:\n((?:(?:>.*|(?:\d|Taught ).*:)\n)*)", text, re.MULTILINE)
    sources = re.findall(r"^\[\d+\]$", text, re.MULTILINE)
    return len(sources), len(re.findall(r"^> \S", memories[1] if memories else "", re.MULTILINE))


def _write_body(
    memories: Memories, seen: Observation, found: Found | None, grown: DispositionState, system: str
) -> _Body:
    persona, asked = seen.persona, question_of(seen)
    insights = guiding_insights(memories, seen, base_profile(persona.disposition, grown))
    recollection = Recollection(memories, seen, asked)
    needs_source = seen.help_desk or bool(
        found and asks_for_facts(asked) and recollection.told < QUOTABLE
    )

    def render(matches: list[Match]) -> str:
        return _DECIDE.render(
            seen=seen,
            insights=insights,
            now=local_time(seen.at, seen.timezone),
            citations=as_citations(matches),
            uncovered=needs_source,
            recalled=recollection.text(),
            people=recollection.people(),
            where=_where(seen.channel),
            urge=_URGES.get(seen.need),
        )

    taken = estimate_tokens(f"{system} {render([])}")
    most = max(persona.perception.prompt_tokens, taken + _least_room(persona))
    text = render(matches := _share_room(persona, taken, found, recollection))
    while estimate_tokens(f"{system} {text}") > most and recollection.shed():
        text = render(matches)  # the marks on names were not counted
    quoted = (source for match in matches for source in match.passage.sources)
    sources = (*seen.sources, *quoted, *recollection.sources, *sources_of(insights))
    shown = [*recollection.shown, *insights]
    said = [memory.scope for memory in shown if memory.kind == "episode"]
    scope = joined([*said, *(match.passage.place for match in matches)])
    thoughts = tuple(m.but(sources=(), drawn_from=()) for m in shown if m.kind != "episode")
    return _Body(text, matches, needs_source, tuple(dict.fromkeys(sources)), scope, thoughts)


def _share_room(
    persona: CharacterCore, taken: int, found: Found | None, recollection: Recollection
) -> list[Match]:
    """Passages go first, but leave some room for memories that fit the question too."""
    limit = persona.perception.prompt_tokens
    room = max(limit - taken - _HEADINGS, _least_room(persona))
    spare = int(_LIGHT * limit) - taken
    matches: list[Match] = []
    if found and found.matches:
        if recollection.told >= _MEMORY_BEARS:
            share = 4 if recollection.told >= found.coverage else 12
            used = recollection.fill(room // share, min(spare, room // share), only_news=True)
            room, spare = room - used, spare - used
        matches, used = choose_passages(found.matches, room)
        room, spare = room - used, spare - used
    recollection.fill(room, spare)
    return matches


def _least_room(persona: CharacterCore) -> int:
    return int(_LEAST_ROOM * persona.perception.prompt_tokens)


@lru_cache(maxsize=1024)
def _introduce(
    name: str, voice: str, interests: tuple[str, ...], longest: int, manner: str, cites: bool
) -> str:
    return _CHARACTER.render(
        kinds=ACTION_KINDS,
        name=name,
        voice=voice,
        interests=interests,
        longest=longest,
        manner=manner,
        cites=cites,
    ).rstrip()


def _where(place: Place) -> str:
    """Anyone can name a thread, so its title is quoted apart."""
    if place.kind == "dm":
        return "a private conversation"
    name = place.parent_name if place.kind == "thread" else place.name
    channel = "#" + re.sub(r"\W+", "-", name or "").strip("-")[:100]
    if place.kind == "thread":
        return f"this thread of {channel}" if name else "this thread"
    return channel


def with_profile(seen: Observation, system: str, user: str) -> tuple[str, str]:
    """Both parts of the prompt. The first gains only what is the same on every call."""
    if seen.portrayal is None:
        return system, user
    name, asker = seen.persona.name, plain_name(next(reversed(seen.people.values()), ""))
    fill = partial(_fill, character=name, user=_ANYONE)
    stable = _STABLE.render(p=seen.portrayal, name=name, fill=fill)
    # A person chooses their own name, so it goes only into quoted text.
    lore = [fill(text, user=asker or _ANYONE) for text in seen.portrayal.triggered_lore]
    passing = _PASSING.render(lore=lore, manner=seen.portrayal.manner, fill=fill)
    return f"{system}\n{stable}".rstrip(), passing + user


def _fill(text: str, character: str, user: str) -> str:
    return _PLACEHOLDER.sub(lambda found: character if found[1].lower() == "char" else user, text)
