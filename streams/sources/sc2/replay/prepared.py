"""A replay read and turned into frames beforehand, which another process can do."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from quarkmind.model.errors import InputError
from quarkmind.model.game.frame import CoachName, Player
from quarkmind.model.record import Event
from quarkmind.streams.sources.sc2.replay.file import Recording, read_recording
from quarkmind.streams.sources.sc2.replay.frames import envelopes, find_player


class Prepared(NamedTuple):
    recording: Recording
    frames: dict[Player, list[Event]]
    """Of the player who was expected, if they are in it."""


def prepare(
    path: Path, expected: str | None, coach: CoachName | None, now: int | None, narrated: bool
) -> Prepared | InputError:
    """`expected` is as `find_player` takes it. A bad file's error is returned."""
    try:
        prepared = Prepared(recording := read_recording(path), {})
    except InputError as error:
        return error
    with suppress(InputError):  # the review says so, in its turn
        player = find_player(path, recording.players, expected)
        made = envelopes(recording, player, coach, now, narrated)
        prepared.frames[player] = [envelope.value for envelope in made]
    return prepared
