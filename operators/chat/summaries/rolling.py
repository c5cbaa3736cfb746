"""Has each stretch of a channel summed up, and keeps the last few."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import BaseModel
from reactivex import compose

from quarkmind.model.chat.access import may_use
from quarkmind.model.durable import Cooldown, Pending
from quarkmind.model.llm import NO_MODEL, ModelRequest, Priority, PromptPart
from quarkmind.model.provenance import NEAREST, Sources
from quarkmind.model.record import DAY, HOUR, Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.history.transcript import Transcript
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.cooldown import COOLDOWN_TIMES, Cooldowns
from quarkmind.operators.prompting import object_schema, template
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import IN_A_REQUEST, PER_CHANNEL, Times, Words

LINES_IN_A_PART = 80
READ_WITHIN = 3 * DAY
"""A channel is summed up for this long after a person last addressed the character there."""

_PROMPT = template(__package__, "summarise.j2")
_CHECK_EVERY, _MOST_LINES, _LINE_LENGTH = 10, 120, 300
_PARTS_KEPT, _LONGEST_PART, _PATIENCE = 5, 600, HOUR


class SummaryPart(Record):
    """A model's summary of a stretch of a channel. It is erased with any of its sources."""

    at: int
    """The time of the stretch's last line."""
    end: int
    """The number after that line's."""
    text: str = ""
    sources: Sources


class Summary(Record):
    """The rolling summary of a channel, for one character."""

    wide: ClassVar[bool] = True

    parts: tuple[SummaryPart, ...] = ()
    end: int = 0
    """The number of the first line that no model has been asked about."""


class SummaryRequest(Record):
    id: str
    character: str
    channel: str
    part: SummaryPart

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.character}"


@dataclass(frozen=True)
class SummaryTables:
    summaries: Annotated[  # by channel/character
        Table[Summary],
        Words(within="parts", text="text", called="summary drawn partly from your words"),
        PER_CHANNEL,
        Times(calendar=True),
    ]
    summary_requests: Annotated[  # by character
        Table[Pending[SummaryRequest]], Words(within="request.part", called=IN_A_REQUEST), Times()
    ]
    summary_cooldowns: Annotated[Table[Cooldown], COOLDOWN_TIMES]  # by cause/character


_NO_SUMMARY = Summary()


class _Answer(BaseModel):
    summary: str


@stage(emits=ModelRequest)
def summarise_channels(
    tables: SummaryTables, members: Members, history: History, clock: Clock
) -> Operator:
    """Have each stretch of a channel summed up at low priority, and keep the last few.

    Keyed by server. A character has one request out at a time. Each part has its own sources, so an
    erasure costs one part. With no model, or a failing one, it asks again only after a while.
    """
    summaries, requests = tables.summaries, Asking(tables.summary_requests)
    cooldowns = Cooldowns(tables.summary_cooldowns)

    def is_due(noticed: Noticed, name: str) -> bool:
        member, place, at = noticed.member, noticed.message.channel, clock.now()
        return (
            member.character.perception.summaries
            and at - members.state_in(place.id, member).asked_at < READ_WITHIN
            and place.kind != "dm"
            and not (member.paused or member.key in requests)
            and may_use(member.character, place)
            and cooldowns.allows(f"no model/{member.key}", at, DAY)
            and cooldowns.allows(f"summary failed/{member.key}", at, HOUR)
            and noticed.line.number + 1 - summaries.get(name, _NO_SUMMARY).end >= LINES_IN_A_PART
        )

    def ask(noticed: Noticed) -> Iterator[ModelRequest]:
        member, channel, at = noticed.member, noticed.message.channel.id, clock.now()
        if not is_due(noticed, name := f"{channel}/{member.key}"):
            return
        summary, end = summaries.get(name, _NO_SUMMARY), noticed.line.number + 1
        unread = history.latest(
            channel, since=max(summary.end, history.channels[channel].count - _MOST_LINES)
        )
        lines = [line for line in unread if member.key in line.attention][::-1]
        summaries[name] = summary.but(end=end)
        request = _request(member, f"{member.server}/{name}/summary-{end}", lines, at)
        part = SummaryPart(at=noticed.line.at, end=end, sources=request.sources)
        waiting = SummaryRequest(id=request.id, character=member.key, channel=channel, part=part)
        yield requests.ask(waiting, request, member.key, member.expiry(at + 2 * _PATIENCE))

    def keep(answered: Answered[SummaryRequest, _Answer]) -> None:
        request, failure = answered.record, answered.failure
        if answered.answer:
            text = answered.answer.summary.strip()[:_LONGEST_PART]
            if text and (summary := summaries.get(request.name)):
                parts = (*summary.parts, request.part.but(text=text))[-_PARTS_KEPT:]
                summaries[request.name] = summary.but(parts=parts)
        elif failure and failure.kind != "malformed":
            cause = "no model" if failure == NO_MODEL else "summary failed"
            cooldowns.start(f"{cause}/{request.character}", clock.now())

    return compose(
        before(Noticed, lambda one: None if one.line.number % _CHECK_EVERY else ask(one)),
        requests.answers(
            _Answer, lambda reply: reply.account, lambda one, reply: one.id == reply.id
        ),
        on(Answered, keep),
    )


def _request(member: Membership, name: str, lines: list[Line], at: int) -> ModelRequest:
    written = Transcript("", at, lines).write((line, _LINE_LENGTH) for line in lines)
    sources = (s for line in lines for s in (line.source, *line.drawn_from[:NEAREST]))
    return ModelRequest(
        at=at,
        id=name,
        purpose="summarise",
        priority=Priority.BACKGROUND,
        account=member.key,
        budget=member.character.budget,
        model=member.character.model,
        settings=member.character.llm,
        prompt=(PromptPart(role="user", content=_PROMPT.render(lines=written)),),
        answer_schema=object_schema({"summary": {"type": "string", "maxLength": _LONGEST_PART}}),
        max_tokens=400,
        stock='{"summary": ""}',
        expires=member.expiry(at + _PATIENCE),
        sources=tuple(dict.fromkeys(sources)),
    )
