"""Reads the exceptions that litellm raises."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from quarkmind.sinks.llm.call import Cause, Fault
from quarkmind.sinks.llm.library import litellm

_PREFIXES = re.compile(r"^(?:[\w.]*(?:Error|Exception|Timeout)(?::| -)? )+")
_QUOTED_ANSWER = re.compile(r"(?<=Failed to parse input).*", re.DOTALL)  # by llama.cpp
_NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol)
# OpenAI reports an empty account as a 429, and Anthropic as a 400.
_NO_CREDIT = ("insufficient_quota", "credit balance")
_TOO_LONG = "exceeds the context length"  # Ollama's words
_BY_STATUS: dict[int, Cause] = {
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    404: "not_found",
    408: "unavailable",
    409: "unavailable",
    429: "rate_limited",
    501: "rejected",
}


def read_error(error: Exception) -> Fault:
    chain = list(_chain(error))
    if any(isinstance(link, (*_NO_CONNECTION, ConnectionRefusedError)) for link in chain):
        return Fault("unreachable")
    status = getattr(error, "status_code", None)
    if not isinstance(status, int):
        return Fault("unexpected", message=type(error).__name__)
    # litellm rounds some statuses, such as 529 to 500, so the innermost response has the real one.
    responses = [r for link in chain[1:] if (r := getattr(link, "response", None)) is not None]
    if responses and responses[-1].status_code >= 400:
        status = responses[-1].status_code

    cause = _BY_STATUS.get(status, "unavailable" if status >= 500 else "rejected")
    if isinstance(error, litellm.ImageFetchError):
        cause = "rejected"
    elif isinstance(error, litellm.ContextWindowExceededError) or _TOO_LONG in str(error):
        cause = "too_long"
    elif isinstance(error, litellm.ContentPolicyViolationError):
        cause = "refused"
    elif any(word in str(link) for link in chain for word in _NO_CREDIT):
        cause = "no_credit"
    headers = getattr(error, "litellm_response_headers", None) or {}
    message = _QUOTED_ANSWER.sub("", _PREFIXES.sub("", str(error)))
    return Fault(cause, status, message, _retry_after(headers))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Providers give milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
