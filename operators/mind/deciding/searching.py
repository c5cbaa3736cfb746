"""Asks a model what to search a library for."""

from collections.abc import Sequence

from pydantic import BaseModel, JsonValue

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.llm import SEARCH, ModelReply, ModelRequest, Priority, PromptPart
from quarkmind.model.record import SECOND
from quarkmind.operators.durable.ask_model import read_reply
from quarkmind.operators.mind.deciding.tables import asked_by
from quarkmind.operators.prompting import object_schema, template

_SYSTEM, _USER = template(__package__, "search.j2"), template(__package__, "search_now.j2")
_MOST, _LONGEST = 3, 200
_PATIENCE = 20 * SECOND


class _Answer(BaseModel):
    queries: list[str]


def search_request(
    seen: Observation, question: str, earlier: Sequence[str], titles: Sequence[str]
) -> ModelRequest:
    user = _USER.render(question=question, earlier=earlier, titles=titles)
    few: dict[str, JsonValue] = {"type": "array", "maxItems": _MOST}
    return ModelRequest(
        at=seen.at,
        id=f"{seen.id}/{SEARCH}",
        purpose=SEARCH,
        priority=Priority.UNPROMPTED if seen.help_desk else Priority.ANSWER,
        **asked_by(seen),
        prompt=(
            PromptPart(role="system", content=_SYSTEM.render(seen=seen)),
            PromptPart(role="user", content=user),
        ),
        answer_schema=object_schema({"queries": {"type": "array", "items": {"type": "string"}}}),
        local_schema=object_schema(
            {"queries": few | {"items": {"type": "string", "maxLength": 80}}}
        ),
        max_tokens=150,
        quick=True,
        stock='{"queries": []}',
        expires=seen.expiry(_PATIENCE),
        sources=seen.sources,
    )


def read_searches(reply: ModelReply) -> tuple[str, ...] | None:
    """None if no model answered. A malformed answer is not worth a repair, as words can answer."""
    answer, failure = read_reply(reply, _Answer)
    if failure:
        return None
    given = (" ".join(one.split())[:_LONGEST] for one in answer.queries)
    return tuple(dict.fromkeys(filter(None, given)))[:_MOST]
