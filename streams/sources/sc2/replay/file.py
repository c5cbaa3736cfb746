"""Opens an `.SC2Replay`.

Only the parts that describe their own layout are read: the header, the details and the tracker
events. So a patch that is newer than sc2reader still opens.
"""

import bz2
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

from mpyq import MPQArchive
from sc2reader.decoders import BitPackedDecoder

from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import TYPES, Race
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Player, Result
from quarkmind.streams.sources.files.opening import open_input
from quarkmind.streams.sources.sc2.replay.tracker import (
    Appeared,
    Stats,
    TrackerEvent,
    read_tracker_events,
)

MOST_BYTES = 16_000_000
"""For the file, and for each part once unpacked. A 20-minute game has about 0.3 MB of events."""

_MAGIC = b"MPQ\x1b"
_HUMAN = 2
_RESULTS: Mapping[int, Result] = {1: "win", 2: "loss", 3: "tie"}
_WINDOWS_EPOCH = 11_644_473_600_000
_UNPACKERS: Mapping[bytes, Any] = {b"\x02": zlib.decompressobj, b"\x10": bz2.BZ2Decompressor}


@dataclass(frozen=True)
class ReplayHeader:
    """What a replay says of itself before its events are read."""

    began: int
    accounts: Mapping[str, str]
    """The names of the people who played, by handle."""


@dataclass(frozen=True)
class Recording:
    """A whole game, with all that the fog hid."""

    id: str
    map: str
    patch: tuple[int, ...]
    began: int
    loops: int
    players: tuple[Player, ...]
    results: Mapping[int, Result]
    events: Sequence[TrackerEvent]

    @property
    def duration(self) -> int:
        return max(milliseconds(self.loops), 1)

    @property
    def header(self) -> ReplayHeader:
        return ReplayHeader(self.began, {p.handle: p.name for p in self.players if p.human})


def read_header(path: Path) -> ReplayHeader:
    with _opened(path) as (_, header, details):
        people = [entry for entry in details[0] if entry[4] == _HUMAN]
        return ReplayHeader(
            _began(header, details), {_handle(entry): _name(entry) for entry in people}
        )


def read_recording(path: Path) -> Recording:
    with _opened(path) as (archive, header, details):
        patch = tuple(int(header[1][part]) for part in (1, 2, 3, 4))
        tracker = _part(path, archive, "replay.tracker.events")
        if not tracker:
            cause = "it has no tracker events: it is older than patch 2.0.8, or was anonymised"
            raise InputError(path, cause)
        events = list(read_tracker_events(tracker, build=patch[3]))
        entries = dict(enumerate(details[0], start=1))
        players = tuple(_player(n, entries[n], race) for n, race in _races(events) if n in entries)
        if not players:
            raise InputError(path, "nobody in it starts with workers: it is not a standard game")
        identity = repr((details[5], details[1], header[3], [p.handle for p in players]))
        return Recording(
            id=sha256(identity.encode()).hexdigest()[:12],
            map=details[1].decode(errors="replace"),
            patch=patch,
            began=_began(header, details),
            loops=max(header[3], events[-1].loop),
            players=players,
            results={n: _RESULTS.get(entry[8], "unknown") for n, entry in entries.items()},
            events=events,
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[MPQArchive, Any, Any]]:
    with open_input(path, MOST_BYTES) as file:
        data = file.read()
    if not data.startswith(_MAGIC):
        raise InputError(path, "it is not a StarCraft II replay")
    try:
        archive = MPQArchive(BytesIO(data), listfile=False)
        header = BitPackedDecoder(archive.header["user_data_header"]["content"]).read_struct()
        if not header[0].startswith(b"StarCraft II"):
            raise InputError(path, "it is a replay of another game, not StarCraft II")
        details = _part(path, archive, "replay.details")
        details = details or _part(path, archive, "replay.details.backup")
        yield archive, header, BitPackedDecoder(details).read_struct()
    except InputError:
        raise
    except Exception:  # on bad bytes, the decoders raise whatever they trip over
        raise InputError(path, "the replay is cut short or damaged") from None


def _part(path: Path, archive: MPQArchive, name: str) -> bytes:
    entry = archive.get_hash_table_entry(name)
    if entry is None:
        return b""
    block = archive.block_table[entry.block_table_index]
    size = block.size
    # mpyq unpacks without a limit, so try the size first.
    archive.file.seek(archive.header["offset"] + block.offset)
    packed = archive.file.read(block.archived_size)
    if size > len(packed) and packed[:1] in _UNPACKERS:
        size = max(size, len(_UNPACKERS[packed[:1]]().decompress(packed[1:], MOST_BYTES + 1)))
    if size > MOST_BYTES:
        raise InputError(path, f"unpacked, it is over the limit of {MOST_BYTES // 10**6} MB")
    return archive.read_file(name) or b""


def _races(events: Sequence[TrackerEvent]) -> list[tuple[int, Race]]:
    """Go by each player's first worker, because the details name races in the local language."""
    scored = {event.player for event in events if type(event) is Stats}
    races: dict[int, Race] = {}
    for event in events:
        if type(event) is Appeared and event.owner in scored:
            item = TYPES.get(event.type)
            if item and item.role == "worker":
                races.setdefault(event.owner, item.race)
    return sorted(races.items())


def _player(number: int, entry: Any, race: Race) -> Player:
    return Player(
        number=number,
        name=_name(entry),
        race=race,
        handle=_handle(entry),
        team=entry[5],
        human=entry[4] == _HUMAN,
    )


def _name(entry: Any) -> str:
    """Without the clan tag."""
    return str(entry[0].decode(errors="replace").split("<sp/>", 1)[-1])


def _handle(entry: Any) -> str:
    region, realm, account = entry[1][0], entry[1][2], entry[1].get(4)
    return f"{region}-S2-{realm}-{account}" if account else f"local-{_name(entry)}"


def _began(header: Any, details: Any) -> int:
    """The replay is stamped when the game ends."""
    return max(0, int(details[5]) // 10_000 - _WINDOWS_EPOCH - milliseconds(header[3]))
