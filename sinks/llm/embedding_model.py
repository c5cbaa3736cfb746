"""A hosted embedding model, through litellm. Import this only where one is called."""

from quarkmind.model.knowledge.records import pack_vectors
from quarkmind.model.llm import CHARACTERS_PER_TOKEN, Usage
from quarkmind.sinks.llm.call import Call, Fault, Result
from quarkmind.sinks.llm.client import LanguageModel
from quarkmind.sinks.llm.errors import read_error
from quarkmind.sinks.llm.library import litellm
from quarkmind.sinks.llm.listing import Prices


class EmbeddingModel(LanguageModel):
    """Answers with one vector for each part of the prompt."""

    def amend(self, call: Call, fault: Fault) -> None:
        return None

    async def complete(self, call: Call) -> Result:
        texts = [part.content for part in call.request.prompt]
        try:
            response = await litellm.aembedding(**self._connection(), input=texts)
        except Exception as error:
            return Result(fault=read_error(error))
        counted = getattr(response.usage, "prompt_tokens", 0)
        tokens = counted or call.request.prompt_length // CHARACTERS_PER_TOKEN
        cost = tokens * (self.listing.prices(call.settings) or Prices()).prompt
        usage = Usage(prompt_tokens=tokens, cost=cost, estimated=not counted)
        if len(response.data) != len(texts):
            return Result(usage=usage, fault=Fault("unexpected", message="vectors are missing"))
        rows = sorted(response.data, key=lambda row: row["index"])
        return Result(pack_vectors(row["embedding"] for row in rows), usage)
