"""The built-in responder, which answers when no model is set."""

from quarkmind.model.llm import STOCK, ModelReply, ModelRequest, Usage

CHARACTERS_PER_TOKEN = 4


def stock_reply(request: ModelRequest) -> ModelReply:
    """Give the answer that came with the request, and estimate what a model would have read."""
    prompt_length = sum(len(part.content) for part in request.prompt)
    usage = Usage(
        prompt_tokens=prompt_length // CHARACTERS_PER_TOKEN,
        completion_tokens=len(request.stock) // CHARACTERS_PER_TOKEN,
        estimated=True,
    )
    return ModelReply.to(request, model=STOCK, text=request.stock, usage=usage)
