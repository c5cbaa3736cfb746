"""How much each memory matters."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue
from reactivex import compose

from quarkmind.model.chat.audience import channels_in
from quarkmind.model.chat.topics import Idle
from quarkmind.model.durable import Pending
from quarkmind.model.llm import ModelRequest
from quarkmind.operators.mind.memory.recall import retell
from quarkmind.operators.mind.memory.remembering import note_moment, progress_of
from quarkmind.operators.mind.memory.tables import Memories, Memory
from quarkmind.operators.mind.reflection import heuristics
from quarkmind.operators.mind.reflection.jobs import (
    Job,
    JobDone,
    Jobs,
    Work,
    begin,
    memories_by_number,
)
from quarkmind.operators.prompting import MalformedAnswer, read_answer, template
from quarkmind.operators.stage import Operator, before, stage
from quarkmind.operators.tables.upkeep import Amended, when_amended

_PROMPT = template(__package__, "importance.j2")
_BATCH, _SMALLEST_BATCH = 40, 3
_MOST_UNREFLECTED, _MOST_CHANNELS = 200, 50


class _Scores(BaseModel):
    scores: list[Annotated[float, Field(ge=0, le=10)]]


@stage(emits=ModelRequest)
def score_importance(jobs: Jobs, memories: Memories) -> Operator:
    """Have new memories scored in batches. Each is offered once, and counts as 0.5 until scored.

    Keyed by server. Keeps how far each character's memories have been offered, and which of them
    await reflection. A job that an edit or an erasure ends gives its other memories back.
    """

    def ask(idle: Idle) -> Iterator[ModelRequest]:
        character = idle.persona.key
        while idle.persona.key not in jobs:
            progress = progress_of(memories, character)
            if progress.next - progress.scored_to < _SMALLEST_BATCH:
                return
            numbers = range(progress.scored_to, min(progress.scored_to + _BATCH, progress.next))
            found = memories_by_number(memories, character, numbers)
            batch = {number: m for number, m in found.items() if m.importance is None}
            memories.memory_progress[character] = progress.but(scored_to=numbers.stop)
            _await_reflection(memories, character, batch)
            if batch:
                yield begin(jobs, memories, idle, _work(idle, batch))

    def record(done: JobDone) -> None:
        if done.job.purpose != "importance":
            return
        character, asked = done.job.idle.persona.key, done.job.memories
        with suppress(MalformedAnswer):
            scores = read_answer(done.text, _Scores).scores
            if len(scores) != len(asked):
                return
            scored = {
                number: memory.but(importance=score / 10, heuristic=done.heuristic)
                for number, score in zip(asked, scores, strict=True)
                if (memory := done.memories.get(number))
            }
            for number, memory in scored.items():
                memories.put(character, number, memory)
                if memory.kind == "episode" and not memory.own:
                    note_moment(memories, character, number, memory)
            _await_reflection(memories, character, scored)

    def offer_again(amended: Amended[Pending[Job]]) -> None:
        job, character = amended.old.request, amended.name
        if job.purpose == "importance":
            progress = progress_of(memories, character)
            memories.memory_progress[character] = progress.but(scored_to=min(job.memories))
        elif job.purpose == "reflect":
            left = memories_by_number(memories, character, job.memories)
            _await_reflection(memories, character, left)

    return compose(when_amended(jobs.jobs, offer_again), before(JobDone, record), before(Idle, ask))


def _work(idle: Idle, batch: dict[int, Memory]) -> Work:
    score: dict[str, JsonValue] = {"type": "integer", "enum": [*range(11)]}
    return Work(
        "importance",
        batch,
        _PROMPT.render(name=idle.persona.name, lines=[*map(retell, batch.values())]),
        {
            "scores": {
                "type": "array",
                "items": score,
                "minItems": len(batch),
                "maxItems": len(batch),
            }
        },
        {"scores": [heuristics.importance(memory) for memory in batch.values()]},
    )


def _await_reflection(memories: Memories, character: str, new: dict[int, Memory]) -> None:
    progress = progress_of(memories, character)
    waiting = dict(progress.unreflected)
    channels = {number: channels_in(memory.scope)[0] for number, memory in new.items()}
    for channel in dict.fromkeys(channels.values()):
        weights = {n: memory.weight for n, memory in new.items() if channels[n] == channel}
        merged = dict(waiting.pop(channel, ())) | weights
        waiting[channel] = tuple(merged.items())[-_MOST_UNREFLECTED:]
    memories.memory_progress[character] = progress.but(
        unreflected=dict(list(waiting.items())[-_MOST_CHANNELS:])
    )
