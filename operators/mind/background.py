"""Background work: one model call at a time for each character, begun on an idle heartbeat."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import JsonValue
from reactivex import compose

from quarkmind.model.chat.experiences import Idle
from quarkmind.model.llm import STOCK, MindReply, ModelRequest, Priority, PromptPart
from quarkmind.model.mind.memory import Memory
from quarkmind.model.mind.tables import Job, Purpose
from quarkmind.model.provenance import NEAREST
from quarkmind.model.record import FOREVER, HOUR
from quarkmind.operators.durable.request_reply import Requests, Settled
from quarkmind.operators.mind.records import Answered
from quarkmind.operators.mind.remembering import Memories, progress_of
from quarkmind.operators.prompting.answers import object_schema
from quarkmind.operators.stage import Operator, on, stage

_TOKENS = 1500
_PATIENCE = 6 * HOUR


class Work(NamedTuple):
    purpose: Purpose
    memories: dict[int, Memory]
    prompt: str
    fields: dict[str, JsonValue]
    heuristic: dict[str, JsonValue]
    """The answer when no model is set."""


@stage(emits=(Answered, Idle))
def receive_job_answers(jobs: Requests[Job], memories: Memories) -> Operator:
    """Hand on each job's answer, and then the idle heartbeat again, for the next job.

    Keyed by server. A failed call records nothing and ends the work until the next idle heartbeat.
    """

    def take(settled: Settled[Job, MindReply]) -> Iterator[Answered | Idle]:
        job, reply = settled.request, settled.reply
        if reply and not reply.failure:
            about = memories_by_number(memories, reply.account, job.memories)
            yield Answered(job, about, reply.text, heuristic=reply.model == STOCK)
            yield job.idle

    return compose(
        jobs.settle(
            MindReply, lambda reply: reply.account, lambda job, reply: job.request == reply.id
        ),
        on(Settled, take),
    )


def begin(jobs: Requests[Job], memories: Memories, idle: Idle, work: Work) -> ModelRequest:
    persona, progress = idle.persona, progress_of(memories, idle.persona.key)
    sources = (s for m in work.memories.values() for s in (*m.sources, *m.drawn_from[:NEAREST]))
    request = ModelRequest(
        at=idle.at,
        id=f"{idle.server}/{persona.key}/{work.purpose}-{progress.jobs + 1}",
        purpose=work.purpose,
        priority=Priority.BACKGROUND,
        asker="mind",
        account=persona.key,
        budget=persona.budget,
        model=persona.model,
        settings=persona.llm,
        prompt=(PromptPart(role="user", content=work.prompt),),
        answer_schema=object_schema(work.fields),
        max_tokens=_TOKENS,
        stock=json.dumps(work.heuristic),
        expires=idle.at + _PATIENCE if idle.live else None,
        sources=tuple(dict.fromkeys(sources)),
    )
    memories.progress[persona.key] = progress.but(jobs=progress.jobs + 1)
    job = Job(
        request=request.id,
        purpose=work.purpose,
        memories=tuple(work.memories),
        sources=request.sources,
        idle=idle,
    )
    # A live request has long expired by then, so its reply must have been dead-lettered.
    jobs.open(persona.key, job, idle.at + 2 * _PATIENCE if idle.live else FOREVER, idle.live)
    return request


def memories_by_number(
    memories: Memories, character: str, numbers: Iterable[int]
) -> dict[int, Memory]:
    """Those that have not been dropped or erased."""
    return {n: memory for n in numbers if (memory := memories.table.get(f"{character}/{n}"))}
