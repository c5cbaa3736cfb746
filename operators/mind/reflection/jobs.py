"""Background work: one model call at a time for each character, begun on an idle heartbeat."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import JsonValue
from reactivex import compose

from quarkmind.model.chat.topics import Idle
from quarkmind.model.durable import Pending
from quarkmind.model.llm import STOCK, ModelRequest, Priority, PromptPart
from quarkmind.model.provenance import NEAREST, Sources
from quarkmind.model.record import HOUR, Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.mind.memory.remembering import progress_of
from quarkmind.operators.mind.memory.tables import Memories, Memory
from quarkmind.operators.prompting import object_schema
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import IN_A_REQUEST, Times, Words

Purpose = Literal["importance", "reflect", "classify"]


_TOKENS = 1500
_PATIENCE = 6 * HOUR


class Job(Record):
    """Background work that has been put to the model. A character has one at a time."""

    request: str
    purpose: Purpose
    memories: tuple[int, ...]
    sources: Sources
    idle: Idle


@dataclass(slots=True)
class JobDone:
    """The model has answered a job about these memories, given by number."""

    job: Job
    memories: dict[int, Memory]
    text: str
    heuristic: bool


@dataclass(frozen=True)
class Jobs:
    jobs: Annotated[  # by character
        Table[Pending[Job]], Words(within="request", called=IN_A_REQUEST), Times()
    ]

    def __contains__(self, character: str) -> bool:
        return character in self.jobs


class Work(NamedTuple):
    purpose: Purpose
    memories: dict[int, Memory]
    prompt: str
    fields: dict[str, JsonValue]
    heuristic: dict[str, JsonValue]
    """The answer when no model is set."""


@stage(emits=(JobDone, Idle))
def receive_job_answers(jobs: Jobs, memories: Memories) -> Operator:
    """Hand on each job's answer, and then the idle heartbeat again, for the next job.

    Keyed by server. A failed call records nothing and ends the work until the next idle heartbeat.
    """

    def take(answered: Answered[Job, str]) -> Iterator[JobDone | Idle]:
        if (reply := answered.reply) and not answered.failure:
            job = answered.record
            about = memories_by_number(memories, reply.account, job.memories)
            yield JobDone(job, about, reply.text, heuristic=reply.model == STOCK)
            yield job.idle

    answers = Asking(jobs.jobs).answers(
        named=lambda reply: reply.account, matches=lambda job, reply: job.request == reply.id
    )
    return compose(answers, on(Answered, take))


def begin(jobs: Jobs, memories: Memories, idle: Idle, work: Work) -> ModelRequest:
    persona, progress = idle.persona, progress_of(memories, idle.persona.key)
    sources = (s for m in work.memories.values() for s in (*m.sources, *m.drawn_from[:NEAREST]))
    request = ModelRequest(
        at=idle.at,
        id=f"{idle.server}/{persona.key}/{work.purpose}-{progress.jobs + 1}",
        purpose=work.purpose,
        priority=Priority.BACKGROUND,
        account=persona.key,
        budget=persona.budget,
        model=persona.model,
        settings=persona.llm,
        prompt=(PromptPart(role="user", content=work.prompt),),
        answer_schema=object_schema(work.fields),
        max_tokens=_TOKENS,
        stock=json.dumps(work.heuristic),
        expires=idle.expiry(_PATIENCE),
        sources=tuple(dict.fromkeys(sources)),
    )
    memories.memory_progress[persona.key] = progress.but(jobs=progress.jobs + 1)
    job = Job(
        request=request.id,
        purpose=work.purpose,
        memories=tuple(work.memories),
        sources=request.sources,
        idle=idle,
    )
    # A live request has long expired by then, so its reply must have been dead-lettered.
    return Asking(jobs.jobs).ask(job, request, persona.key, idle.expiry(2 * _PATIENCE))


def memories_by_number(
    memories: Memories, character: str, numbers: Iterable[int]
) -> dict[int, Memory]:
    """Those that have not been dropped or erased."""
    return {n: memory for n in numbers if (memory := memories.get(character, n))}
