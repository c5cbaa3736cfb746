"""How a record that was relayed twice is read once."""

from collections.abc import Sequence
from typing import NamedTuple

STAMP = "quarkmind"
"""The header on every relayed record: `STORE/PROCESSOR/PARTITION/SEQUENCE`."""
MOVED = "quarkmind-moved"
"""The header on the copy of a record that had been written to another key's partition."""

Headers = Sequence[tuple[str, bytes]]


class Outgoing(NamedTuple):
    topic: str
    partition: int
    key: bytes
    payload: bytes
    moved: bool = False


class HighWater(dict[bytes, int]):
    """The highest sequence seen from each source, in one partition of one topic."""

    def admits(self, headers: Headers) -> bool:
        """Whether the record is new. One with no stamp, as other programs write, always is."""
        if stamp := stamp_of(headers):
            source, sequence = stamp
            if sequence <= self.get(source, -1):
                return False
            self[source] = sequence
        return True


def stamp_of(headers: Headers) -> tuple[bytes, int] | None:
    """A relayed record's source and sequence."""
    for name, value in headers:
        if name == STAMP and value:
            source, _, digits = value.rpartition(b"/")
            if digits.isdigit() and len(digits) < 19 and source.isascii():
                return source, int(digits)
    return None
