"""Records as the JSON lines that `--json` prints and `feed` takes."""

import sys
from collections.abc import Iterable

from pydantic_core import to_json

from quarkmind.model.topic import Envelope


def record_line(topic: str, key: str, at: int, payload: bytes, extra: bytes = b"") -> bytes:
    return b'{"topic":"%s","key":%s,%s"timestamp":%d,"value":%s}\n' % (
        topic.encode(),
        to_json(key),
        extra,
        at,
        payload,
    )


def print_json(envelopes: Iterable[Envelope]) -> None:
    lines = (record_line(e.topic.name, e.key, e.value.at, e.payload) for e in envelopes)
    sys.stdout.buffer.write(b"".join(lines))
    sys.stdout.buffer.flush()
