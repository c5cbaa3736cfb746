"""What each character's model calls used, hour by hour."""

from collections import defaultdict
from dataclasses import dataclass

from quarkmind.model.llm import ModelReply
from quarkmind.model.record import HOUR


@dataclass(slots=True)
class Used:
    prompt_tokens: int = 0
    answer_tokens: int = 0
    dollars: float = 0.0
    """As charged to the budget, with the rates for cached tokens."""
    decisions: int = 0


class Spending:
    def __init__(self) -> None:
        self._used: dict[str, dict[str, dict[int, Used]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(Used))
        )

    def add(self, reply: ModelReply) -> None:
        if reply.model and reply.usage.tokens:
            used = self._used[reply.account][reply.model][reply.at // HOUR]
            used.prompt_tokens += reply.usage.prompt_tokens
            used.answer_tokens += reply.usage.completion_tokens
            used.dollars += reply.usage.cost
            used.decisions += reply.purpose == "decide"

    def of(self, character: str) -> dict[str, dict[int, Used]]:
        """By the model that answered, and then by the hour since the epoch."""
        return self._used[character]
