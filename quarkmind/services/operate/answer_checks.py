"""`doctor`'s checks that the work gets done: records are read, and mentions are answered."""

from collections import Counter
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple

from pydantic import ValidationError

from quarkmind.model.chat.decisions import Action, ClockSkew, Refusal
from quarkmind.model.chat.topics import ACTIONS, REFUSALS, SKEWS
from quarkmind.model.record import MINUTE, SECOND
from quarkmind.model.topic import Position, Span, is_live
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.outcomes import ANSWERED, FAULTS, outcome_of
from quarkmind.wall_clock import wall_clock

_RECENT = 15  # minutes
_LONGEST_WAIT = 2 * MINUTE
_TOPICS = {topic.name: topic for topic in (ACTIONS, REFUSALS, SKEWS)}


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "note", "fail"]
    detail: str
    fix: str = ""


async def check_workers(backend: Backend, prefix: str) -> Finding:
    rows = await backend.lag()

    def role(group: str) -> str:
        return group.removeprefix(f"{prefix}quarkmind-")

    if idle := sorted({role(row.group) for row in rows if row.lag and not row.consumer_id}):
        fix = f"Start `quarkmind worker {' '.join(idle)}`."
        return Finding("Workers", "fail", f"records wait, and nothing runs {', '.join(idle)}", fix)
    if (worst := max(rows, key=lambda row: row.lag, default=None)) and worst.lag:
        span = Span(*(Position("offset", worst.current_offset + n) for n in (0, 1)))
        async for entry in backend.read([worst.topic], span, partition=worst.partition):
            if (waited := wall_clock() - entry.written) > _LONGEST_WAIT:
                detail = (
                    f"{role(worst.group)} is {waited // MINUTE} minutes behind on {worst.topic}"
                )
                return Finding("Workers", "fail", detail, "See its /ready, or add workers.")
    if absent := sorted({role(row.group) for row in rows if not row.consumer_id}):
        return Finding("Workers", "note", f"nothing runs {', '.join(absent)}")
    if not rows:
        return Finding("Workers", "note", "none has started yet")
    return Finding("Workers", "ok", f"every role runs, with {sum(r.lag for r in rows):,} waiting")


async def check_answers(backend: Backend) -> Finding:
    """From what live characters did and did not do in the last few minutes."""
    counts, ahead, last_fault = Counter[str](), 0, ""
    answered: dict[tuple[str, str | None], int] = {}
    undelivered = set()
    span = Span(Position("time", wall_clock() - _RECENT * MINUTE))
    async with aclosing(backend.read(_TOPICS, span)) as entries:
        async for entry in entries:
            with suppress(ValidationError):
                record = _TOPICS[entry.topic].parse(entry.payload)
                if isinstance(record, ClockSkew):
                    ahead = max(ahead, record.ahead)
                elif is_live(entry.key) and (outcome := outcome_of(record)):
                    counts[outcome[0]] += outcome[1]
                    if isinstance(record, Action):
                        answered[entry.key, record.id] = outcome[1]
                    elif isinstance(record, Refusal) and outcome[0] in FAULTS:
                        last_fault = record.reason
                        undelivered.add((entry.key, record.decision))
    counts[ANSWERED] = sum(count for name, count in answered.items() if name not in undelivered)
    causes = ", ".join(f"{n} {cause}" for cause, n in counts.most_common() if cause != ANSWERED)
    detail = f"{counts[ANSWERED]} answered in the last {_RECENT} minutes"
    detail += f"; unanswered: {causes}" if causes else ""
    if failed := sum(counts[cause] for cause in FAULTS):
        fix = f"The last failure: {last_fault}. `quarkmind tap chat.refusals` shows each."
        return Finding("Answers", "fail" if failed > counts[ANSWERED] else "note", detail, fix)
    if ahead:
        fix = f"A clock was {ahead // SECOND:,} s ahead. `quarkmind tap chat.skews` shows whose."
        return Finding("Answers", "note", detail, fix)
    return Finding("Answers", "ok", detail)
