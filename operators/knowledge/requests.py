"""A request for vectors, which the pool answers like any other."""

from collections.abc import Iterable

from quarkmind.model.knowledge.records import EmbedWith
from quarkmind.model.llm import EMBED, ModelRequest, Priority, PromptPart


def embedding_request(
    choice: EmbedWith, request_id: str, at: int, texts: Iterable[str]
) -> ModelRequest:
    """For the knowledge processor, in the background, unless the caller changes that."""
    return ModelRequest(
        at=at,
        id=request_id,
        purpose=EMBED,
        priority=Priority.BACKGROUND,
        asker="knowledge",
        account=choice.account,
        budget=choice.budget,
        model=choice.model,
        prompt=tuple(PromptPart(role="user", content=text.strip() or "?") for text in texts),
        answer_schema={},
        max_tokens=0,
        stock="",
    )
