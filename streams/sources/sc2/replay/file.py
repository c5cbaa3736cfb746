"""Opens an `.SC2Replay`.

All that a review needs comes from the parts that describe their own layout: the header, the
details and the tracker events. So a patch that is newer than sc2reader still opens.
"""

import bz2
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

from mpyq import MPQArchive

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, milliseconds, seconds
from quarkmind.model.game.frame import Player, Result
from quarkmind.streams.sources.files.opening import open_input
from quarkmind.streams.sources.sc2.replay.lobby import (
    Command,
    Habits,
    Lobby,
    Seat,
    read_commands,
    read_lobby,
    was_resumed,
)
from quarkmind.streams.sources.sc2.replay.start import (
    UnusualStart,
    find_start,
    find_teams,
    from_start,
)
from quarkmind.streams.sources.sc2.replay.tracker import (
    Place,
    TrackerEvent,
    read_tracker_events,
    signed,
)
from quarkmind.streams.sources.sc2.replay.versioned import read_value

MOST_BYTES = 16_000_000
"""For the file, and for each part once unpacked. A 20-minute game has about 0.3 MB of events."""
SHORTEST = LOOPS_PER_MINUTE
"""Not even a worker rush has arrived and won by then."""
LONGEST = 6 * 60 * LOOPS_PER_MINUTE

_MAGIC = b"MPQ\x1b"
_HUMAN = 2
_RESULTS: Mapping[int, Result] = {1: "win", 2: "loss", 3: "tie"}
_WINDOWS_EPOCH = 11_644_473_600_000
_YEAR_2100 = 4_102_444_800_000
_FASTER = 4
_FIRST_BUILD_ON_REAL_TIME = 38996  # until patch 3.1, the game's minute was 1.4 times too short
_RATINGS = range(1, 10_000)  # an unranked player's is far below zero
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
    starts: Mapping[int, Place] = field(default_factory=dict)
    """Where each player began."""
    commands: Mapping[int, Sequence[Command]] = field(default_factory=dict)
    """Of each person whose commands could be read, up to `commands_until`, as are `habits`."""
    habits: Mapping[int, Habits] = field(default_factory=dict)
    commands_until: int = 0
    resumed: bool = False
    apm: Mapping[int, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What is unusual about it, and bears on a review."""

    @property
    def duration(self) -> int:
        return max(milliseconds(self.loops), 1)

    def per_minute(self, income: int) -> int:
        """An income as the statistics give it, per minute of today's clock."""
        return income if self.patch[3] >= _FIRST_BUILD_ON_REAL_TIME else round(income * 1.4)

    @property
    def header(self) -> ReplayHeader:
        return ReplayHeader(self.began, {p.handle: p.name for p in self.players if p.human})


def read_header(path: Path) -> ReplayHeader:
    with _opened(path) as (_, header, details):
        people = [entry for entry in details[0] if entry[4] == _HUMAN]
        return ReplayHeader(
            _began(details, _stated_length(header)),
            {_handle(entry): _name(entry) for entry in people},
        )


def read_recording(path: Path) -> Recording:
    """Read a standard game of a minute or more. Any other is refused by its cause."""
    with _opened(path) as (archive, header, details):

        def part(name: str) -> bytes:
            return _part(path, archive, f"replay.{name}")

        patch = tuple(int(header[1][number]) for number in (1, 2, 3, 4))
        layout = header[1].get(5, patch[3])
        lobby = read_lobby(part("initData") or part("initData.backup"), layout)
        if lobby.cooperative:
            raise InputError(path, "it is a co-op mission, and the coach knows only versus games")
        tracker = part("tracker.events")
        if not tracker:
            cause = "it has no tracker events: it is older than patch 2.0.8, or was anonymised"
            raise InputError(path, cause)
        events = list(read_tracker_events(tracker, build=patch[3]))
        try:
            start = find_start(events)
        except UnusualStart as error:
            raise InputError(path, str(error)) from None
        loops = _length(path, _stated_length(header), events[-1].loop, start.loop)
        listed = (entry for entry in details[0] if entry.get(9) not in lobby.partners)
        entries = {n: entry for n, entry in enumerate(listed, start=1) if n in start.races}
        results = {n: _RESULTS.get(entry[8], "unknown") for n, entry in entries.items()}
        teams = find_teams({n: entry[5] for n, entry in entries.items()}, results, events)
        if len(set(teams.values())) == 1 and len(teams) > 1:
            raise InputError(path, "its players are allies with no opponent, as in a co-op mission")
        if not teams:
            raise InputError(path, "its players start with no base: it is not a standard game")
        seats = {n: lobby.seats.get(e.get(9, -1)) for n, e in entries.items() if e[4] == _HUMAN}
        figures = _figures(part("gamemetadata.json"))
        players = tuple(
            Player(
                number=n,
                name=_name(entry),
                race=start.races[n],
                handle=_handle(entry),
                team=teams[n],
                human=entry[4] == _HUMAN,
                league=seat.league if (seat := seats.get(n)) else None,
                mmr=_mmr(seat, figures.get(n, {})),
            )
            for n, entry in entries.items()
        )
        actions = part("game.events")
        commands = read_commands(actions, layout, start.loop, lobby)
        users = {n: seat.user for n, seat in seats.items() if seat}
        identity = repr((details[5], details[1], header[3], [p.handle for p in players]))
        return Recording(
            id=sha256(identity.encode()).hexdigest()[:12],
            map=details[1].decode(errors="replace"),
            patch=patch,
            began=_began(details, loops),
            loops=loops,
            players=players,
            results=results,
            events=from_start(events, start),
            starts={n: start.places[n] for n in entries},
            commands={n: commands.by_user.get(user, []) for n, user in users.items() if commands},
            habits={n: commands.habits.get(u, Habits()) for n, u in users.items() if commands},
            resumed=was_resumed(actions),
            commands_until=commands.until if commands else 0,
            apm={n: row["APM"] for n, row in figures.items() if row["APM"] > 0 and not start.loop},
            notes=tuple(_notes(start.loop, details, lobby)),
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[MPQArchive, Any, Any]]:
    with open_input(path, MOST_BYTES) as file:
        data = file.read()
    if not data.startswith(_MAGIC):
        raise InputError(path, "it is not a StarCraft II replay")
    try:
        archive = MPQArchive(BytesIO(data), listfile=False)
        header = read_value(iter(archive.header["user_data_header"]["content"]))
        if not header[0].startswith(b"StarCraft II"):
            raise InputError(path, "it is a replay of another game, not StarCraft II")
        details = _part(path, archive, "replay.details")
        details = details or _part(path, archive, "replay.details.backup")
        yield archive, header, read_value(iter(details))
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


def _stated_length(header: Any) -> int:
    """The header's count of loops, or 0 if it has wrapped around."""
    return stated if 0 <= (stated := signed(header[3])) <= LONGEST else 0


def _length(path: Path, stated: int, last_event: int, start: int) -> int:
    # Statistics come every few seconds while anyone plays, so a game ends soon after its events.
    loops = (stated if 0 < stated - last_event < LOOPS_PER_MINUTE else last_event) - start
    if loops > LONGEST:
        raise InputError(path, "its clock runs past six hours, so it is damaged or too long")
    if loops < SHORTEST:
        raise InputError(path, f"the game lasted {seconds(loops)} s, which is too short to review")
    return loops


def _figures(metadata: bytes) -> dict[int, dict[str, int]]:
    """The game's own MMR and APM for each player, which replays have had since 2016."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return {
            row["PlayerID"]: {name: round(row.get(name, 0)) for name in ("MMR", "APM")}
            for row in json.loads(metadata)["Players"]
        }
    return {}


def _mmr(seat: Seat | None, figures: Mapping[str, int]) -> int | None:
    ratings = (seat and seat.rating, figures.get("MMR"))
    return next((rating for rating in ratings if rating and rating in _RATINGS), None)


def _notes(start: int, details: Any, lobby: Lobby) -> Iterator[str]:
    if lobby.partners:
        yield "In Archon mode two people share a side. It is reviewed under its leader's name."
    if start:
        yield f"The first {seconds(start)} s were a lobby. Times count from the game's start."
    if details.get(12, _FASTER) != _FASTER:
        yield "It was not played at Faster speed. Times are given as if it had been."


def _name(entry: Any) -> str:
    """Without the clan tag."""
    return str(entry[0].decode(errors="replace").split("<sp/>", 1)[-1])


def _handle(entry: Any) -> str:
    region, realm, account = entry[1][0], entry[1][2], entry[1].get(4)
    return f"{region}-S2-{realm}-{account}" if account else f"local-{_name(entry)}"


def _began(details: Any, loops: int) -> int:
    """The replay is stamped when the game ends. A stamp that cannot be right counts as 1970."""
    began = int(details[5]) // 10_000 - _WINDOWS_EPOCH - milliseconds(loops)
    return began if 0 <= began < _YEAR_2100 else 0
