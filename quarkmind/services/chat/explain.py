"""A message's path, from its arrival to an action or a refusal, read back from the topics."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model import llm
from quarkmind.model.call_settings import MOST_STEPS
from quarkmind.model.chat import topics
from quarkmind.model.chat.decisions import Action, Attention, Intent, Observation, Refusal
from quarkmind.model.knowledge.records import FOUND, Found
from quarkmind.model.llm import ModelReply, ModelRequest
from quarkmind.model.mind.records import MIND_REPLIES, TOOL_USES, ToolUse
from quarkmind.model.record import Event
from quarkmind.model.retraction import WITHHELD
from quarkmind.model.topic import Topic
from quarkmind.operators.knowledge.ranking import COVERED
from quarkmind.operators.mind.deciding.prompt import count_evidence
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.retractions import Retractions
from quarkmind.services.chat.waiting import waiting_in

_AFTER_A_WAKE = (
    FOUND, llm.REQUESTS, MIND_REPLIES, TOOL_USES, topics.INTENTS, topics.REFUSALS,
    topics.ACTIONS,
)  # fmt: skip
_WITHHELD = "Not shown: it drew on words that were since erased or edited out."
_ORDER = (
    "heard",
    "woke",
    "looked up",
    "asked",
    "answered",
    "called",
    "chose",
    "stayed silent",
    "held back",
    "acted",
    "not posted",
)


class Step(NamedTuple):
    key: str
    character: str
    channel: str
    at: int
    stage: str
    summary: str
    detail: str = ""
    """What the model saw or said, in full."""


async def explain(backend: Backend, message: str, key: str | None = None) -> list[Step]:
    """The steps for each character that heard a message. Empty if the topics hold none."""
    heard = [
        (its_key, record)
        for its_key, record in await _holding(backend, [topics.ATTENTION], [message], key)
        if isinstance(record, Attention) and record.message == message
    ]
    steps = []
    for its_key, attention in heard:
        path = await _path(backend, its_key, attention)
        steps += [Step(its_key, attention.character, attention.channel, *step) for step in path]
    return steps


async def _path(backend: Backend, key: str, heard: Attention) -> list[tuple[int, str, str, str]]:
    message, retractions = heard.message, Retractions(backend, key)
    waits_for = (await waiting_in(backend, key)).get((heard.character, message))
    found = await _holding(
        backend, [topics.OBSERVATIONS, topics.REFUSALS, topics.ACTIONS], [message], key, retractions
    )
    records = [r for _, r in found if getattr(r, "character", None) == heard.character]
    aimed = {r.id for r in records if isinstance(r, Action) and r.target == message}
    wakes = [
        r for r in records if isinstance(r, Observation) and (message in r.asked or r.id in aimed)
    ]
    early = [
        r for r in records if isinstance(r, Refusal) and message in r.messages and not r.decision
    ]
    late = [r for r in early if wakes and r.layer == "help desk" and r.at >= wakes[0].at]
    early = [r for r in early if r not in late]

    reminders = [r for r in records if isinstance(r, Action) and r.pings is not None]
    if reminders := [action for action in reminders if message in action.asked]:
        unposted = await _holding(backend, [topics.REFUSALS], [x.id for x in reminders], key)
        after = sorted([*reminders, *early, *(r for _, r in unposted)], key=lambda r: r.at)
        return [_describe(record, message) for record in (heard, *after)]

    path = [_describe(record, message) for record in (heard, *early)]
    for wake in wakes:
        steps = (f"{wake.id}/step-{n}" for n in range(1, MOST_STEPS + 1) if wake.tools)
        calls = (f"{wake.id}/{purpose}" for purpose in (llm.SEARCH, llm.REPAIR))
        found = await _holding(backend, _AFTER_A_WAKE, [wake.id, *calls, *steps], key, retractions)
        of_wake = [wake, *(r for _, r in found)]
        stages = [(_step(r), _describe(r, message)) for r in of_wake]
        stages.sort(key=lambda stage: (stage[0], _ORDER.index(stage[1][1])))
        path += (described for _, described in stages)
    called = {r.id: r for r in records if isinstance(r, Action) and r.calls_people_to(message)}
    unposted = await _holding(backend, [topics.REFUSALS], called, key) if called else []
    path += (_describe(r, message) for r in (*called.values(), *(r for _, r in unposted), *late))
    if waits_for:
        path.append((heard.at, "waits", waits_for, ""))
    elif not wakes and not early and heard.attention == "direct":
        path.append((heard.at, "no more", "no record says what followed", ""))
    elif not wakes and not early:
        path.append((heard.at, "stayed silent", "nothing here called for an answer", ""))
    return path


def _step(record: Event) -> int:
    """How many tool calls came before it."""
    if isinstance(record, ToolUse):
        return record.step - 1
    if isinstance(record, Observation) or getattr(record, "purpose", None) == llm.SEARCH:
        return -1
    if isinstance(record, ModelRequest | ModelReply):
        last = record.id.rpartition("/")[2]
        return MOST_STEPS + 1 if last == llm.REPAIR else int(last.partition("step-")[2] or 0)
    return 0 if isinstance(record, Found) else MOST_STEPS + 1


def _describe(record: Event, message: str) -> tuple[int, str, str, str]:
    detail = ""
    match record:
        case Attention():
            stage, summary = "heard", f"{record.attention}: {record.reason}"
        case Observation():
            cause = "another message" if record.asked else f"a heartbeat, with {record.need} urgent"
            shown = f"by {cause}, and was shown this one"
            stage, summary = "woke", "by this message" if message in record.asked else shown
            if record.help_desk and message in record.asked:
                summary = "for the help desk: nobody had taken this question up"
        case Found():
            stage, summary = "looked up", f"found {len(record.matches)} in its knowledge"
            summary += f", with coverage {record.coverage:.2f}"
            summary += f" (a help desk needs {COVERED:g})" * (record.coverage < COVERED)
            detail = "\n".join(dict.fromkeys(match.passage.title for match in record.matches))
        case ModelRequest():
            stage, summary = "asked", f"the model to {record.purpose}{_evidence(record)}"
            detail = "\n\n".join(part.content for part in record.prompt)
        case ModelReply():
            by = "the built-in responder" if record.model == llm.STOCK else record.model
            used = f"by {by}, {record.usage.prompt_tokens} tokens in"
            stage, summary = "answered", record.failure.detail if record.failure else used
            detail = record.text
        case ToolUse():
            stage, summary = "called", f"{record.tool}: {record.outcome}"
            detail = f"{json.dumps(record.arguments, ensure_ascii=False)}\n{record.result}"
        case Action() if record.role:
            stage, summary, detail = "handed over", f"to the role {record.role}", record.text
        case Action() if record.pings is not None:
            stage, detail = "acted", record.text
            summary = (
                "wrote the reminder" if record.pings else "answered about reminders, with no model"
            )
        case Intent():
            stage, summary = "chose", "nothing" if record.failure else f"to {record.kind}"
        case Refusal() if record.is_choice:
            stage, summary = "stayed silent", record.reason
        case Refusal():
            stage = "not posted" if record.layer == "discord" else "held back"
            summary = f"{record.layer}: {record.reason}"
        case Action():
            layers = "the governor and pacing" if record.need else "the governor"
            unposted = ", recorded but not posted" if record.mode in ("as", "shadow") else ""
            stage, summary = "acted", f"{layers} let the {record.kind} through{unposted}"
            detail = record.text
    return record.at, stage, summary, _WITHHELD if WITHHELD in detail else detail


def _evidence(request: ModelRequest) -> str:
    passages, memories = count_evidence(request)
    return f", showing these sources ({passages}) and memories ({memories})" * bool(
        passages or memories
    )


async def _holding(
    backend: Backend,
    among: Collection[Topic],
    ids: Collection[str],
    key: str | None,
    retractions: Retractions | None = None,
) -> list[tuple[str, Event]]:
    """The records in which any of these ids appears, with their keys."""
    by_name = {topic.name: topic for topic in among}
    wanted = [json.dumps(one, ensure_ascii=False).encode(errors="replace") for one in ids]
    found = []
    async for entry in backend.read(by_name, key=key):
        if any(one in entry.payload for one in wanted):
            entry = await retractions.apply(entry) if retractions else entry
            with suppress(ValidationError):
                found.append((entry.key, by_name[entry.topic].parse(entry.payload)))
    return found
