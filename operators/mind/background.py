"""Background work: one model call at a time for each character, begun on an idle heartbeat."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import JsonValue

from quarkmind.model.chat.experiences import Idle
from quarkmind.model.llm import STOCK, MindReply, ModelRequest, Priority, PromptPart
from quarkmind.model.mind.memory import Memory
from quarkmind.model.mind.tables import Job, MindTables, Purpose
from quarkmind.model.provenance import NEAREST
from quarkmind.model.record import HOUR
from quarkmind.operators.mind.records import Answered
from quarkmind.operators.mind.remembering import progress_of
from quarkmind.operators.prompting.answers import object_schema
from quarkmind.operators.stage import Operator, on

_TOKENS = 1500
_PATIENCE = 6 * HOUR


class Work(NamedTuple):
    purpose: Purpose
    memories: dict[int, Memory]
    prompt: str
    fields: dict[str, JsonValue]
    heuristic: dict[str, JsonValue]
    """The answer when no model is set."""


def receive_job_answers(tables: MindTables) -> Operator:
    """Hand on each job's answer, and then the idle heartbeat again, for the next job.

    Keyed by server. A failed call records nothing and ends the work until the next idle heartbeat.
    """

    def take(reply: MindReply) -> Iterator[Answered | Idle]:
        job = tables.jobs.get(reply.account)
        if job is None or job.request != reply.id:
            return
        del tables.jobs[reply.account]
        if not reply.failure:
            memories = memories_by_number(tables, reply.account, job.memories)
            yield Answered(job, memories, reply.text, heuristic=reply.model == STOCK)
            yield job.idle

    return on(MindReply, take)


def is_free(tables: MindTables, idle: Idle) -> bool:
    job = tables.jobs.get(idle.persona.key)
    # A live request has expired by then, so its reply must have been dead-lettered.
    return job is None or (idle.live and idle.at - job.idle.at > 2 * _PATIENCE)


def begin(tables: MindTables, idle: Idle, work: Work) -> ModelRequest:
    persona, shelf = idle.persona, progress_of(tables, idle.persona.key)
    sources = (s for m in work.memories.values() for s in (*m.sources, *m.drawn_from[:NEAREST]))
    request = ModelRequest(
        at=idle.at,
        id=f"{idle.server}/{persona.key}/{work.purpose}-{shelf.jobs + 1}",
        purpose=work.purpose,
        priority=Priority.BACKGROUND,
        asker="mind",
        account=persona.key,
        budget=persona.budget,
        model=persona.model,
        prompt=(PromptPart(role="user", content=work.prompt),),
        answer_schema=object_schema(work.fields),
        max_tokens=_TOKENS,
        stock=json.dumps(work.heuristic),
        expires=idle.at + _PATIENCE if idle.live else None,
        sources=tuple(dict.fromkeys(sources)),
    )
    tables.progress[persona.key] = shelf.but(jobs=shelf.jobs + 1)
    tables.jobs[persona.key] = Job(
        request=request.id,
        purpose=work.purpose,
        memories=tuple(work.memories),
        sources=request.sources,
        idle=idle,
    )
    return request


def memories_by_number(
    tables: MindTables, character: str, numbers: Iterable[int]
) -> dict[int, Memory]:
    """Those that have not been dropped or erased."""
    return {n: memory for n in numbers if (memory := tables.memories.get(f"{character}/{n}"))}
