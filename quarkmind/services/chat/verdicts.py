"""What became of a message, in one sentence for each character."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple, TypeAlias

from pydantic import ValidationError

from quarkmind.model.chat import topics
from quarkmind.model.chat.access import may_use, why_not_allowed
from quarkmind.model.chat.decisions import Action, Attention, Observation, Refusal
from quarkmind.model.chat.deliveries import LEDGER_KEPT, ledger_name, ledger_table
from quarkmind.model.record import FOREVER, HOUR, DeadLetter, Event
from quarkmind.model.topic import DEAD_LETTERS, START, Position, Span
from quarkmind.operators.chat.membership import Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.messages import Said, Wanted, lines
from quarkmind.services.chat.outcomes import FAULTS, outcome_of
from quarkmind.services.chat.waiting import Waiting, waiting_in
from quarkmind.wall_clock import wall_clock

_TOPICS = {
    topic.name: topic
    for topic in (topics.ATTENTION, topics.OBSERVATIONS, topics.REFUSALS, topics.ACTIONS)
} | {DEAD_LETTERS.name: DEAD_LETTERS}
_ERASED = "it was deleted, or its author was forgotten"
_UNPOSTED = {
    "as": "in a rehearsal, which posts nothing",
    "shadow": "as a shadow, so nothing was posted",
}

Outcome: TypeAlias = Literal["answered", "silent", "waiting", "not read", "failed", "unknown"]
_Ending: TypeAlias = tuple[Outcome, str]
_Records: TypeAlias = defaultdict[tuple[str, str], list[Event]]


class Verdict(NamedTuple):
    character: str
    """Empty if it holds for all."""
    outcome: Outcome
    cause: str


async def verdicts_on(backend: Backend, messages: Sequence[Said]) -> list[list[Verdict]]:
    """For each message, in order."""
    keys = {said.key for said in messages}
    waiting = {key: await waiting_in(backend, key) for key in keys}
    since = min((said.entry.written if said.entry else 0 for said in messages), default=0)
    records = await _read(backend, messages, Position("time", max(since - HOUR, 0)))
    # A message that was fed twice has its records from the first time.
    if lacking := [said for said in messages if not records[said.key, said.id]]:
        records |= await _read(backend, lacking, START)
    members = {key: await lookups.members(backend, key) for key in keys}
    verdicts = []
    for said in messages:
        its, cast = records[said.key, said.id], members[said.key]
        verdicts.append(
            await _from_records(backend, said, its, cast, waiting[said.key])
            or await _without_records(backend, said, cast)
        )
    return verdicts


async def _read(backend: Backend, messages: Sequence[Said], start: Position) -> _Records:
    """By key and message: the records that name it, and the refusals to post their actions."""
    found: _Records = defaultdict(list)
    if not messages:
        return found
    keys, unposted = {said.key for said in messages}, {}
    ids = re.compile("|".join(rf'"({re.escape(said.id)})\\?"' for said in messages).encode())
    key = next(iter(keys)) if len(keys) == 1 else None
    async with aclosing(backend.read(_TOPICS, Span(start), key=key)) as entries:
        async for entry in entries:
            named = {match[match.lastindex or 0].decode() for match in ids.finditer(entry.payload)}
            if entry.key in keys and (named or b'"discord"' in entry.payload):
                with suppress(ValidationError):
                    record = _TOPICS[entry.topic].parse(entry.payload)
                    if isinstance(record, Refusal) and record.layer == "discord":
                        unposted[entry.key, record.decision] = record
                    for message in named:
                        if _concerns(record, message):
                            found[entry.key, message].append(record)
    for (its_key, _), its in found.items():
        decisions = [(its_key, record.id) for record in its if isinstance(record, Action)]
        its.extend(unposted[one] for one in decisions if one in unposted)
    return found


def _concerns(record: Event, message: str) -> bool:
    match record:
        case Attention():
            return record.message == message
        case Refusal():
            return message in record.messages
        case Action() if record.role:
            return record.calls_people_to(message)
        case Action():  # a stock reaction that answers nothing is the sign of a failure
            return message in record.asked or (record.target == message and not record.stock)
        case Observation():
            return message in record.asked
    return isinstance(record, DeadLetter) and record.topic == topics.EVENTS.name


async def _from_records(
    backend: Backend, said: Said, records: list[Event], members: list[Membership], waiting: Waiting
) -> list[Verdict]:
    by_character = defaultdict[str, list[Event]](list)
    for record in records:
        by_character[getattr(record, "character", "")].append(record)
    if by_character.pop("", None) and not by_character:
        return [Verdict("", "failed", "it could not be processed, and became a dead letter")]
    verdicts = []
    for character, its in sorted(by_character.items()):
        member = next((member for member in members if member.key == character), None)
        posts = [record for record in its if isinstance(record, Action)]
        actions, calls = [x for x in posts if not x.role], {x.id for x in posts if x.role}
        refusals = [record for record in its if isinstance(record, Refusal)]
        unheard = [refusal for refusal in refusals if refusal.decision in calls]
        if unposted := [r for r in refusals if r.layer == "discord" and r not in unheard]:
            lead = "its answer was not posted" if actions else "it cannot post there"
            ending: _Ending = "failed", f"{lead}: {unposted[-1].reason}"
        elif actions:
            ending = await _how_it_acted(backend, actions[-1], member)
        else:
            ending = _why_not(said, its, member, waiting.get((character, said.id)))
        outcome, cause = ending
        if unheard:
            outcome, cause = "failed", f"its help role was not called: {unheard[-1].reason}"
        elif calls:
            cause += "; it wrote a call to its help role"
        verdicts.append(Verdict(character, outcome, cause))
    return verdicts


async def _how_it_acted(backend: Backend, action: Action, member: Membership | None) -> _Ending:
    """A live action has answered only once the gateway has it as posted."""
    did = "it chose a reaction" if action.kind == "react" else "it wrote an answer"
    if action.mode != "live" or not member or wall_clock() - action.at > LEDGER_KEPT:
        return "answered", f"{did} {_UNPOSTED.get(action.mode, '')}".strip()
    ledger = ledger_table(member.character.platform)
    sent = await backend.row(ledger, action.character, ledger_name(action))
    if sent and sent.done and not sent.failed:
        return "answered", did
    if sent and sent.done:
        return "failed", "its answer was not posted"
    if sent:
        return "waiting", f"{did}, which the gateway is still trying to post"
    if wall_clock() > (action.expires or FOREVER):
        return "failed", "its answer was not posted: no gateway took it up in time"
    return "waiting", f"{did}, which no gateway has taken up yet"


def _why_not(
    said: Said, records: list[Event], member: Membership | None, waits_for: str | None
) -> _Ending:
    heard = next((r for r in records if isinstance(r, Attention)), None)
    refusals = [r for r in records if isinstance(r, Refusal)]
    refusals = [r for r in refusals if not (heard and r.layer == "repeat")]
    if final := [r for r in refusals if not r.waits]:
        last = final[-1]
        if not heard and last.people:
            place = "that place is not allowed: " * (last.layer == "allow-list")
            return "not read", place + last.reason
        failed = outcome_of(last)
        return "failed" if failed and failed[0] in FAULTS else "silent", last.reason
    if waits_for:
        return "waiting", refusals[-1].reason if refusals else waits_for
    woke = any(isinstance(r, Observation) for r in records)
    if refusals or woke or not heard or heard.attention == "direct":
        return (
            "unknown",
            _ERASED if said.erased else "it heard this, but no record says what followed",
        )
    if member and not may_use(member.character, said.place):
        rule = why_not_allowed(member.character, said.place)
        return "silent", f"that place is not allowed: {rule}"
    return "silent", f"it heard this, and nothing called for an answer ({heard.reason})"


async def _without_records(
    backend: Backend, said: Said, members: list[Membership]
) -> list[Verdict]:
    if said.erased:
        return [Verdict("", "unknown", _ERASED)]
    if said.own:
        answers = f", in answer to message {said.reply_to}" if said.reply_to else ""
        return [Verdict(said.own, "answered", f"that is its own post{answers}")]
    if entry := said.entry:
        for row in await backend.lag():
            here = (row.topic, row.partition) == (entry.topic, entry.partition)
            if here and (row.outbox or (row.lag and row.current_offset <= entry.offset)):
                return [Verdict("", "waiting", "it has arrived, and waits for the chat processor")]
    async for _, line in lines(backend, said.key, Wanted(ids=[said.id])):
        if line.attention:
            return [
                Verdict(who, "unknown", f"it heard this ({how}), but the records of that are gone")
                for who, how in line.attention.items()
            ]
        return [Verdict("", "not read", "no character was in that server when it arrived")]
    if not members:
        return [Verdict("", "not read", "no character is in that server")]
    return [Verdict("", "unknown", "it arrived, but no record of what followed is kept")]
