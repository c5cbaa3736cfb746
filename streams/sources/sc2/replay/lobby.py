"""The parts of a replay whose layout goes by the patch: the lobby, and the players' commands.

sc2reader decodes them. On a patch that it cannot follow, the review goes without them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import dist
from types import SimpleNamespace
from typing import Any, NamedTuple

from sc2reader import readers
from sc2reader.decoders import BitPackedDecoder

from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.streams.sources.sc2.replay.tracker import Place, Tag

COMMANDS_READ_FOR = 10 * LOOPS_PER_MINUTE
"""Commands take longer to decode than all else, and no measure needs later ones."""

_MOST_COMMAND_BYTES = 600_000  # about a second's work; each watcher's camera adds to the stream
_LAYOUTS = (80669, 65895, 64469, 38996, 38749, 38215, 36442, 34784, 27950, 26490, 24247)
_COMMAND, _RESUMED, _REPEAT, _NEW_POINT, _NEW_UNIT = 27, 43, 103, 104, 105
_GROUP, _CAMERA = 29, 49
_RECALL = 2
_SCREEN, _CAMERA_SCALE = 15, 256  # about half the width of the view
# Whoever takes up a game from its replay is named there, by an account handle in plain text.
_HANDLE = re.compile(rb"-S2-\d+-\d+")
_POINT_SCALE = 4096
_TAG_BITS = 18


class Seat(NamedTuple):
    user: int
    league: int | None
    """From 1 for Bronze to 7 for Grandmaster."""
    rating: int | None
    leader: int | None = None
    """In Archon mode, the user whose side this one shares."""


class Lobby(NamedTuple):
    seats: Mapping[int, Seat]
    """By the slot that the details give each player."""
    cooperative: bool = False
    """Its players have commanders. The lobby's flag of this name means versus the computer."""

    @property
    def partners(self) -> dict[int, Seat]:
        """The seats of those who share another's side."""
        return {slot: seat for slot, seat in self.seats.items() if seat.leader is not None}


class Command(NamedTuple):
    """An order that has a target."""

    loop: int
    ability: int | None
    """Its number changes with the patch. A right click has none."""
    place: Place
    target: Tag | None


@dataclass
class Habits:
    """How a player moves the camera and selects."""

    screens: list[int] = field(default_factory=list)
    recalls: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By control group."""
    _view: tuple[float, float] | None = None

    def look(self, loop: int, target: Mapping[str, int]) -> None:
        view = target["x"] / _CAMERA_SCALE, target["y"] / _CAMERA_SCALE
        if self._view is None or dist(view, self._view) >= _SCREEN:
            self.screens.append(loop)
            self._view = view


class Commands(NamedTuple):
    by_user: Mapping[int, list[Command]]
    habits: Mapping[int, Habits]
    until: int
    """The loop up to which they are complete."""


def read_lobby(data: bytes, build: int) -> Lobby:
    try:
        lobby = readers.InitDataReader()(data, SimpleNamespace(base_build=build))
        users, seats = lobby["user_initial_data"], {}
        for slot in lobby["lobby_state"]["slots"]:
            if (user := slot["user_id"]) is not None:
                league, rating = users[user]["highest_league"], users[user]["scaled_rating"]
                leader = slot["tandem_leader_user_id"]
                leader = None if leader == user else leader
                ranked = league if league in range(1, 8) else None
                seats[slot["working_set_slot_id"]] = Seat(user, ranked, rating, leader)
        return Lobby(seats, any(slot["commander"] for slot in lobby["lobby_state"]["slots"]))
    except Exception:  # on a layout that it does not know, the reader raises whatever it trips over
        return Lobby({})


def was_resumed(data: bytes) -> bool:
    """A search is quick, where decoding to the end of a long game takes seconds."""
    return _HANDLE.search(data) is not None


def read_commands(data: bytes, build: int, start: int, lobby: Lobby) -> Commands | None:
    """The first minutes' commands, on a clock that begins at `start`."""
    by_user: defaultdict[int, list[Command]] = defaultdict(list)
    habits: defaultdict[int, Habits] = defaultdict(Habits)
    latest: dict[int, Command] = {}
    leaders = {s.user: s.leader for s in lobby.seats.values() if s.leader is not None}
    loop = 0
    try:
        for loop, user, kind, fields in _events(data, build, start):
            if kind == _CAMERA and fields["target"] and loop >= 0:
                habits[user].look(loop, fields["target"])
            elif kind == _GROUP and fields["control_group_update"] == _RECALL and loop >= 0:
                habits[user].recalls[fields["control_group_index"]].append(loop)
            elif kind == _COMMAND:
                latest.pop(user, None)
                link = fields["ability"] and fields["ability"]["ability_link"]
                if aim := _aim(fields):
                    latest[user] = Command(loop, link, *aim)
            elif kind in (_NEW_POINT, _NEW_UNIT) and user in latest and (aim := _aim(fields)):
                latest[user] = Command(loop, latest[user].ability, *aim)
            if kind in (_COMMAND, _REPEAT) and user in latest and loop >= 0:
                by_user[leaders.get(user, user)].append(latest[user]._replace(loop=loop))
    except Exception:  # as in read_lobby
        return None
    return Commands(dict(by_user), dict(habits), loop) if loop > 0 else None


def _events(data: bytes, build: int, start: int) -> Iterator[tuple[int, int, int, Any]]:
    """sc2reader's own loop would decode the whole game, and keep an object for each event."""
    layout = next(first for first in _LAYOUTS if build >= first)
    parsers = getattr(readers, f"GameEventsReader_{layout}")().EVENT_DISPATCH
    decoder, loop = BitPackedDecoder(data), -start
    while loop <= COMMANDS_READ_FOR and decoder.tell() < min(len(data), _MOST_COMMAND_BYTES):
        loop += decoder.read_frames()
        user, kind = decoder.read_bits(5), decoder.read_bits(7)
        if kind == _RESUMED:  # from here on, the users have other numbers
            return
        yield loop, user, kind, parsers[kind][1](decoder)
        decoder.byte_align()


def _aim(fields: Any) -> tuple[Place, Tag | None] | None:
    kind, data = fields["data"]
    if kind not in ("TargetPoint", "TargetUnit"):
        return None
    place = data["point"]["x"] // _POINT_SCALE, data["point"]["y"] // _POINT_SCALE
    return place, divmod(data["unit_tag"], 1 << _TAG_BITS) if kind == "TargetUnit" else None
