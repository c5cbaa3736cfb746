"""Asking the model for a draft, and trying a draft out."""

import asyncio
from collections.abc import Sequence

from quarkmind.model.character import DEFAULT_TERMS, Character
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import ModelRequest, Priority, PromptPart
from quarkmind.model.record import MINUTE, Event, Tick
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.operators.prompting import MalformedAnswer, read_answer, template
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.services.wizard.draft import Draft, draft_schema
from quarkmind.services.wizard.keywords import draft_from_keywords
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import PROCESSORS

_PROMPT = template(__package__, "draft.j2")
_SAMPLES = ("Hello! Who are you?", "I have had a rough day. Any advice?")


def draft_character(models: ModelPool, name: str, wishes: Sequence[str]) -> Draft:
    """The model's draft, after one repair at most; with no model, the keywords'."""
    problem = ""
    for attempt in range(2):
        prompt = _PROMPT.render(name=name, wishes=wishes, terms=DEFAULT_TERMS, problem=problem)
        request = ModelRequest(
            at=0,
            id=f"draft-{attempt}",
            purpose="draft",
            priority=Priority.ANSWER,
            account="wizard",
            prompt=(PromptPart(role="user", content=prompt),),
            answer_schema=draft_schema(),
            max_tokens=3000,
            stock=draft_from_keywords(name, wishes).model_dump_json(),
        )
        reply = asyncio.run(models.ask(request))
        if reply.failure:
            raise QuarkMindError(f"{reply.failure.detail}. No file was written.")
        try:
            return read_answer(reply.text, Draft)
        except MalformedAnswer as error:
            problem = str(error)
    raise QuarkMindError(f"the model's draft was invalid twice ({problem}). No file was written.")


def sample_answers(models: ModelPool, character: Character) -> list[tuple[str, str | None]]:
    """What it says to a few questions, through the real pipelines. None if it says nothing."""
    character = character.but(allow_dms=True, roles=())  # the samples are direct messages
    key, place = replayed_key("preview"), Place(id="preview", kind="dm")
    events: list[Event] = [Join(at=0, server=key, character=character, user="it", mode="as")]
    for number, text in enumerate(_SAMPLES):
        you, at = Author(id="you", name="You"), number * MINUTE
        events += [Message(at=at, id=str(number), channel=place, author=you, text=text)]
    seen: list[Envelope] = []
    with Replay(EmbeddedRunner(PROCESSORS, SqliteStore(None), seen.extend), models) as replay:
        replay.run(Envelope(EVENTS, key, e) for e in [*events, Tick(at=len(_SAMPLES) * MINUTE)])
    said = {e.value.at // MINUTE: e.value.text for e in seen if isinstance(e.value, Action)}
    return [(text, said.get(number)) for number, text in enumerate(_SAMPLES)]
