"""Ends each decision: by its intent, by its timeout, or with its channel."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from reactivex import compose

from quarkmind.model.chat.action_kinds import WAIT
from quarkmind.model.chat.decisions import DECLINED, Intent, Layer, Observation, Refusal
from quarkmind.model.llm import ERASED, Failure
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Event
from quarkmind.model.words import content_words
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.deciding.tables import (
    Closed,
    Decision,
    Decisions,
    ModelFailed,
    Proposal,
    Stumped,
    Unanswered,
)
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import Block, History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.debounce import Batch, put_back, resume
from quarkmind.operators.durable.request_reply import Settled
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones
from quarkmind.operators.tables.upkeep import Amended, when_amended

_LAYER_OF_FAILURE: dict[str, Layer] = {"budget": "budget", "expired": "stale", "erased": "erased"}
_RETRIES = 3
_STOCK_WAITS = ", as stock lines answer only direct messages. A model might"
_DELETED = Objection("erased", "its channel was deleted")
_CLOSED = Failure(kind="erased", detail="it drew on a channel that has since been closed")
_EDITED = Failure(kind="erased", detail="it repeated words that were since edited out")
_LOST = Failure(kind="timeout", detail="no answer came from the mind")


@stage(emits=(Proposal, Refusal, Unanswered, Stumped, ModelFailed, Closed))
def close_decisions(
    decisions: Decisions,
    members: Members,
    history: History,
    audiences: Audiences,
    tombstones: Tombstones,
    clock: Clock,
) -> Operator:
    """Count each decision against the rate limits, and wake for what has waited behind it.

    Keyed by server; an intent never moves the clock. An answer counts even when it fails or is a
    decision to wait, so that the limits also bound model calls.
    """
    bursts = decisions.bursts

    def close(
        settled: Settled[Decision, Intent],
    ) -> Iterator[Proposal | Refusal | Unanswered | Stumped | ModelFailed]:
        decision, intent, at = settled.request, settled.reply, clock.now()
        member, asked = members[decision.character], decision.asked
        if not decision.need:
            decisions.rate.use(member.key, at, tuple(dict.fromkeys(line.author for line in asked)))

        failure: Failure | None = _LOST
        if intent:
            failure = ERASED if tombstones.cover(intent.sources) else intent.failure
            if intent.scope and not failure:
                place = history.channels[decision.channel].place
                showable = audiences.showable(member.character, place)
                failure = None if showable.allows(intent.scope) else _CLOSED
            if decision.cut and not failure and _checksums(intent.text) & {*decision.cut}:
                failure = _EDITED
        again = []
        if failure and failure.kind == "erased" and not decision.help_desk:
            # Those who asked still get their answer, from a prompt without the erased words.
            again = [x.but(retries=x.retries + 1) for x in asked if x.retries < _RETRIES]
            put_back(bursts, Batch(decision.name, asked, at, at), again)
        resume(bursts, decision.name, at)

        lack = intent.lack if intent and not failure else None
        if intent and not failure and intent.kind != WAIT:
            yield Proposal(member, decision, intent)
        else:
            yield from explain(decision, intent, failure, waits=bool(again))
        if lack or (decision.help_desk and failure and failure.kind != "erased"):
            yield Stumped(members[decision.character], decision, lack)

    def explain(
        decision: Decision, intent: Intent | None, failure: Failure | None, waits: bool
    ) -> Iterator[Refusal | Unanswered | ModelFailed]:
        member, asked, at = members[decision.character], decision.asked, clock.now()
        if asked and not any(line.human for line in asked):  # no post, but a call was paid for
            history.take_bot_turn(decision.channel)
        if failure:
            objection = Objection(_LAYER_OF_FAILURE.get(failure.kind, "model"), failure.detail)
            refusal = objection.refusal(member, decision.channel, at, asked, decision.id)
            yield refusal.but(waits=waits)
            yield ModelFailed(member, failure)
            if failure.kind != "erased" and not decision.help_desk:
                yield Unanswered(member, decision.channel, asked, decision.expires)
        elif intent and intent.lack and decision.help_desk:
            objection = Objection("help desk", intent.lack.reason)
            yield objection.refusal(member, decision.channel, at, asked, decision.id)
        elif intent:
            reason = f"answer{_STOCK_WAITS * intent.stock}" if not decision.need else "post"
            objection = Objection("model", f"{DECLINED} {reason}")
            yield objection.refusal(member, decision.channel, at, asked, decision.id)

    def announce(settled: Settled[Decision, Intent]) -> Iterator[object]:
        yield from close(settled)
        yield Closed(members[settled.request.character], settled.request.channel)

    def refuse(gone: Amended[Any], lines: tuple[Line, ...]) -> Iterator[Refusal]:
        channel, _, character = gone.name.partition("/")
        if lines and isinstance(gone.cause, Erase) and channel in gone.cause.channels:
            yield _DELETED.refusal(members[character], channel, gone.cause.at, lines)

    def note_edit(block: Amended[Block]) -> None:
        if isinstance(edit := block.cause, Edit):
            was = next(line.text for line in block.old.lines if line.id == edit.id)
            for name, row in decisions.decisions.items():
                if row.request.channel == edit.channel:
                    cut = {*row.request.cut, *_checksums(was) - _checksums(edit.text)}
                    request = row.request.but(cut=tuple(sorted(cut)))
                    decisions.decisions[name] = row.but(request=request)

    return compose(
        when_amended(history.history, note_edit),
        when_amended(bursts, lambda gone: refuse(gone, gone.old.items)),
        when_amended(decisions.decisions, lambda gone: refuse(gone, gone.old.request.asked)),
        decisions.in_flight.settle(
            Intent,
            answers=lambda intent: f"{intent.channel}/{intent.character}",
            matches=lambda decision, intent: intent.decision == decision.id,
        ),
        on(Settled, announce),
    )


def _checksums(text: str) -> set[int]:
    return {zlib.crc32(word.encode()) for word in content_words(text)}


def forget_answered(decisions: Decisions, published: Sequence[Event]) -> None:
    """Stop waiting to answer what these observations, and then intents, show to be answered.

    Rows rebuilt from part of the records can group and number decisions otherwise than the first
    time, and then miss their intents.
    """
    asked, settled = dict[str, set[tuple[str, str]]](), set[tuple[str, str]]()
    for record in published:
        if isinstance(record, Observation):
            asked[record.id] = {(record.character, message) for message in record.asked}
        elif isinstance(record, Intent):
            settled |= asked.pop(record.decision, set())
    taken = settled.union(*asked.values())
    for name, burst in decisions.bursts.items():
        if left := tuple(x for x in burst.items if (name.partition("/")[2], x.id) not in taken):
            decisions.bursts[name] = burst.but(items=left)
        else:
            del decisions.bursts[name]
    for decision in decisions.in_flight.all():
        if all((decision.character, line.id) in settled for line in decision.asked):
            del decisions.decisions[decision.name]
