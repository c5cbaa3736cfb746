"""The built-in responder, which answers when no model is set."""

from quarkmind.model.llm import CHARACTERS_PER_TOKEN, STOCK, ModelReply, ModelRequest, Usage


def stock_reply(request: ModelRequest) -> ModelReply:
    """Give the answer that came with the request, and estimate what a model would have read."""
    usage = Usage(
        prompt_tokens=request.prompt_length // CHARACTERS_PER_TOKEN,
        completion_tokens=len(request.stock) // CHARACTERS_PER_TOKEN,
        estimated=True,
    )
    return ModelReply.to(request, model=STOCK, text=request.stock, usage=usage)
