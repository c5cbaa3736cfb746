"""Mends the tokenizer files of litellm's wheel for Windows, which have CRLF line ends.

They fail tiktoken's checksum, so it would download others, and no call would work offline.
"""

import os
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

from platformdirs import user_cache_path

_NAMED_BY_HASH = "[0-9a-f]" * 40


def use_mended_tokenizers() -> None:
    """Points litellm at copies in the user's cache. Call it before importing litellm."""
    bundled = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    folder = user_cache_path("quarkmind", appauthor=False) / "tokenizers"
    with suppress(OSError):  # then it downloads them
        folder.mkdir(parents=True, exist_ok=True)
        for file in Path(str(bundled)).glob(_NAMED_BY_HASH):
            if not (copy := folder / file.name).exists():
                draft = copy.with_suffix(f".{os.getpid()}")
                draft.write_bytes(file.read_bytes().replace(b"\r\n", b"\n"))
                draft.replace(copy)
        os.environ.setdefault("CUSTOM_TIKTOKEN_CACHE_DIR", str(folder))
