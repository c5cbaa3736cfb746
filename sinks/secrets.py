"""Keeps secrets out of text that came from elsewhere."""

import os
import re

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|WEBHOOK", re.IGNORECASE)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=[?&])[\w-]+=[^&\s]+")
_SHORTEST_SECRET = 8


def redact(text: str) -> str:
    """Hide the values of secret variables, and the credentials and queries of URLs."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    return _URL_SECRETS.sub("***", text)
