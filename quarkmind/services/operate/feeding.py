"""Files as records to publish: exports, replays and tapped lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Join
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.runtime.topology import TOPICS
from quarkmind.streams.installed import SOURCES
from quarkmind.streams.sources.exports.dates import DateOrder
from quarkmind.streams.sources.exports.history import CLOSING_TIME, closing_time, history_envelopes
from quarkmind.streams.sources.exports.reading import read_exports
from quarkmind.streams.sources.files.opening import open_input
from quarkmind.streams.sources.files.record_lines import holds_record_lines, read_record_lines
from quarkmind.streams.sources.sc2.replay.frames import replay_envelopes

_REPLAY_MAGIC = b"MPQ"


@contextmanager
def read_feed(
    paths: Sequence[Path],
    cast: Sequence[Character],
    as_author: str | None = None,
    player: str | None = None,
    verbatim: bool = False,
    dates: DateOrder | None = None,
    skipped: Callable[[InputError], None] = lambda _: None,
) -> Iterator[Iterable[Envelope]]:
    """Checks every file to its end before giving the first record, so a bad one feeds nothing."""
    files = [path for path in paths if not path.is_dir()]  # a folder holds exports
    replays = [path for path in files if _is_replay(path)]
    tapped = [path for path in files if path not in replays and holds_record_lines(path)]
    exports = [path for path in paths if path not in replays and path not in tapped]

    for path in replays:
        for _ in replay_envelopes(path, player):
            pass
    unmended: list[InputError] = []
    found = {(e.topic.name, dead) for e, dead in _lines(tapped, unmended.append)}
    if unmended and not (found or replays or exports):
        raise unmended[0]
    for error in unmended:
        skipped(error)
    topics = {name for name, dead in found if not dead}
    # Where the sources are at hand, the processors will derive the rest again.
    kept = topics if verbatim else topics & SOURCES or topics
    lines = ((e, dead) for e, dead in _lines(tapped) if dead or e.topic.name in kept)
    with ExitStack() as stack:
        spool = stack.enter_context(read_exports(exports, dates=dates)) if exports else None
        for error in spool.skipped if spool else ():
            skipped(error)
        yield chain(
            history_envelopes(spool, cast, as_author) if spool else (),
            (envelope for path in replays for envelope in replay_envelopes(path, player)),
            (envelope for envelope, _ in lines) if verbatim else _as_history(lines),
        )


def _is_replay(path: Path) -> bool:
    with open_input(path) as file:
        return path.suffix.lower() == ".sc2replay" or file.read(3) == _REPLAY_MAGIC


def _lines(
    paths: Sequence[Path], unmended: Callable[[InputError], None] = lambda _: None
) -> Iterator[tuple[Envelope, bool]]:
    return (line for path in paths for line in read_record_lines(path, TOPICS, unmended))


def _as_history(lines: Iterable[tuple[Envelope, bool]]) -> Iterator[Envelope]:
    """Move live chat to keys of its own, where nothing is posted, and close its windows."""
    open_until: dict[str, int] = {}
    closing: dict[str, int] = {}
    for envelope, dead in lines:
        topic, key, record = envelope.topic, envelope.key, envelope.value
        if dead or not topic.name.startswith(("chat.", "mind.")):
            yield envelope  # a dead letter goes back just where it was
            continue
        key = replayed_key(key)
        if isinstance(record, Join):
            mode = "as" if record.mode in ("live", "shadow") else record.mode
            record = record.but(server=key, mode=mode)
            closing[key] = max(closing.get(key, 0), closing_time([record.character]))
        if topic is EVENTS and not isinstance(record, Tick):
            until = record.at + closing.get(key, CLOSING_TIME)
            open_until[key] = max(open_until.get(key, 0), until)
        elif topic is EVENTS and record.at >= open_until.get(key, 0):
            open_until.pop(key, None)
        yield Envelope(topic, key, record)
    yield from (Envelope(EVENTS, key, Tick(at=at)) for key, at in open_until.items())
