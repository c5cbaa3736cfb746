"""litellm, set up to print nothing and fetch nothing by itself. Importing it takes seconds."""

import os
import sys

from quarkmind.sinks.llm.tokenizers import use_mended_tokenizers

if sys.platform == "win32":
    use_mended_tokenizers()

# Set before the import. Without them it asks GitHub for prices and for Anthropic's beta headers,
# and loads any .env that it finds. Releases before the first switch need the next two.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "True")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import json
import logging
import warnings
from contextlib import suppress
from typing import Any

import litellm

__all__ = ["complete_as_text", "litellm"]

litellm.suppress_debug_info = True  # it prints to stdout, where only records belong
litellm.disable_aiohttp_transport = True  # its sessions outlive the event loop and complain
litellm.disable_hf_tokenizer_download = True
logging.getLogger("LiteLLM").disabled = True  # its messages can hold prompts and keys
# These are about its own types, and the first quotes the answer.
warnings.filterwarnings("ignore", "Pydantic serializer warnings|.*`ReadOnly` qualifier")


async def complete_as_text(**options: Any) -> Any:
    """`acompletion`, which fails or keeps only one when an answer's content is a list of parts."""
    calls: list[dict[str, Any]] = []
    try:
        response = await litellm.acompletion(logger_fn=calls.append, **options)
    except Exception:
        if response := _with_parts_joined(calls):
            return response
        raise
    return _with_parts_joined(calls) or response


def _with_parts_joined(calls: list[dict[str, Any]]) -> Any:
    with suppress(LookupError, TypeError, ValueError):
        raw = calls[-1]["original_response"]
        body = json.loads(raw) if isinstance(raw, str) else raw
        message = body["choices"][0]["message"]
        if isinstance(parts := message["content"], list):
            message["content"] = "".join(part["text"] for part in parts if part["type"] == "text")
            return litellm.ModelResponse(choices=body["choices"], usage=body.get("usage"))
    return None
