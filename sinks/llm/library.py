"""litellm, set up to print nothing and fetch nothing by itself. Importing it takes seconds."""

import os

# Set before the import. Without them it asks GitHub for prices and for Anthropic's beta headers,
# and loads any .env that it finds. Releases before the first switch need the next two.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "True")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import logging

import litellm

__all__ = ["litellm"]

litellm.suppress_debug_info = True  # it prints to stdout, where only records belong
litellm.disable_aiohttp_transport = True  # its sessions outlive the event loop and complain
litellm.disable_hf_tokenizer_download = True
logging.getLogger("LiteLLM").disabled = True  # its messages can hold prompts and keys
