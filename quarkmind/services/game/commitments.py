"""The advice given in each of a player's games, with how it ended, read back from the topics."""

from collections import defaultdict
from contextlib import aclosing, suppress
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model.game.advice import Advice, Outcome
from quarkmind.model.game.topics import ADVICE, OUTCOMES
from quarkmind.services.backend.protocol import Backend

_TOPICS = {topic.name: topic for topic in (ADVICE, OUTCOMES)}


class Commitment(NamedTuple):
    advice: Advice
    outcome: Outcome | None


async def commitments_by_game(backend: Backend, account: str) -> dict[str, list[Commitment]]:
    """Of a game that was reviewed again, only the last review counts."""
    given = defaultdict[str, dict[str, Advice]](dict)
    outcomes: dict[str, Outcome] = {}
    async with aclosing(backend.read(_TOPICS, key=account)) as entries:
        async for entry in entries:
            with suppress(ValidationError):
                match _TOPICS[entry.topic].parse(entry.payload):
                    case Outcome() as outcome:
                        outcomes[outcome.advice] = outcome
                    case Advice() as advice:
                        its = given[advice.game]
                        if advice.id in its:
                            its.clear()
                        its[advice.id] = advice
    return {
        game: [Commitment(advice, outcomes.get(name)) for name, advice in its.items()]
        for game, its in given.items()
    }
