"""Bytes as text."""

import webencodings

NOT_TEXT = "it is not UTF-8 text, nor UTF-16 with its byte-order mark"


def decode_text(data: bytes) -> str | None:
    """With Unix line ends. None if it is not text, or is in an encoding that it does not state."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")
