"""Limits on JSON that is read as a stream."""

import codecs
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from quarkmind.model.errors import InputError

DEEPEST_NESTING = 64
LARGEST_ITEM = 4_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_ITEM_DEPTH = 2  # between two items of a list in the top object


class GuardedJson:
    """A reader that refuses deep nesting and huge items.

    The parser's memory grows with the square of the depth, so the check must come before it.
    """

    def __init__(self, file: BinaryIO, path: Path) -> None:
        file.seek(0)
        self._file = codecs.EncodedFile(file, "utf-8", "utf-8-sig")
        self._path = path
        self._depth = self._item_size = 0
        self._in_string = False
        self._escape = b""

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        unescaped = (self._escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if unescaped.endswith(b"\\") else b""
        structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        pieces = structure.split(b'"')
        brackets = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0

        depths = list(accumulate(map(_STEPS.__getitem__, brackets), initial=self._depth))
        self._depth = depths[-1]
        self._item_size = 0 if _ITEM_DEPTH in depths[1:] else self._item_size + len(chunk)
        if max(depths) > DEEPEST_NESTING:
            raise InputError(self._path, f"JSON is nested past the limit of {DEEPEST_NESTING}")
        if self._item_size > LARGEST_ITEM:
            raise InputError(self._path, f"one entry is over the limit of {LARGEST_ITEM:,} bytes")
        return chunk
