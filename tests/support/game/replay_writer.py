"""Writes a recording as a real `.SC2Replay` archive, for games that no sample holds."""

import bz2
import struct
from dataclasses import replace
from functools import cache

from mpyq import MPQArchive

from quarkmind.streams.sources.sc2.replay import tracker
from tests.support.game.script import sample_script, stage

_MPQ = MPQArchive.__new__(MPQArchive)  # for its hash function and key table
_RESULTS = {"unknown": 0, "win": 1, "loss": 2, "tie": 3}
_SLOTS = 16
_WORD = 0xFFFFFFFF


@cache
def _sample():
    return stage(sample_script())


def sample_game(name="Sample", opponent="Rival", opponent_account=2, **changes):
    """The synthetic game, between two people."""
    first, second = _sample().players
    players = (
        first.but(name=name, handle="1-S2-1-1"),
        second.but(name=opponent, handle=f"1-S2-1-{opponent_account}", human=True),
    )
    return replace(_sample(), players=players, **changes)


def write_replay(path, recording, raw_events=None, stated_loops=None, actions=b""):
    """`raw_events` stands in for the bytes of the tracker events, and `stated_loops` for the
    length in the header. `actions` are the bytes of the game events."""
    ended = recording.began + recording.duration + 11_644_473_600_000
    players = [
        _player(p, recording.results) | {9: slot} for slot, p in enumerate(recording.players)
    ]
    parts = {
        "replay.details": _encode({0: players, 1: recording.map.encode(), 5: ended * 10_000}),
        "replay.tracker.events": _events(recording.events) if raw_events is None else raw_events,
        "replay.game.events": actions,
    }
    version = dict(enumerate((1, *recording.patch)))
    header = _encode(
        {0: b"StarCraft II replay\x1b11", 1: version, 3: stated_loops or recording.loops}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_archive(header, {name: data for name, data in parts.items() if data}))
    return path


def _player(player, results):
    region, _, realm, account = player.handle.split("-") if player.human else (0, 0, 0, 0)
    return {
        0: player.name.encode(),
        1: {0: int(region), 2: int(realm), 4: int(account)},
        4: 2 if player.human else 3,
        5: player.team,
        8: _RESULTS[results[player.number]],
    }


def _events(events):
    written, loop = [], 0
    for event in events:
        kind, fields = _fields(event)
        delta, loop = (event.loop - loop) & _WORD, event.loop
        written += [b"\x03\x00", _encode(delta), _encode(kind), _encode(dict(enumerate(fields)))]
    return b"".join(written)


def _fields(event):
    match event:
        case tracker.Stats():
            _, player, *values, used, cap, army, economy, tech, in_progress, lost = event
            supply = {29: int(used * 4096), 30: int(cap * 4096)}
            totals = {5: in_progress, 11: army, 12: economy, 13: tech, 17: lost}
            return 0, (player, dict(enumerate(values)) | supply | totals)
        case tracker.Appeared(_, tag, name, owner, place, finished, ability):
            made_by = (None, None, ability.encode() or None)
            return 1 if finished else 6, (*tag, name.encode(), owner, owner, *place, *made_by)
        case tracker.Died(_, tag, place, player, killer):
            return 2, (*tag, player, *place, *(killer or (None, None)))
        case tracker.Transferred(_, tag, owner):
            return 3, (*tag, owner, owner)
        case tracker.Changed(_, tag, name):
            return 4, (*tag, name.encode())
        case tracker.Researched(_, player, upgrade):
            return 5, (player, upgrade.encode(), 1)
        case tracker.Finished(_, tag):
            return 7, tag


def _encode(value):
    if value is None:
        return b"\x04\x00"
    if isinstance(value, int):
        return b"\x09" + _number(value)
    if isinstance(value, bytes):
        return b"\x02" + _number(len(value)) + value
    if isinstance(value, list):
        return b"\x00" + _number(len(value)) + b"".join(map(_encode, value))
    fields = (_number(key) + _encode(field) for key, field in value.items())
    return b"\x05" + _number(len(value)) + b"".join(fields)


def _number(value):
    rest, written = value << 1, bytearray()
    while rest > 0x7F:
        written.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*written, rest])


def _archive(header, parts):
    body, blocks, hashes = b"", b"", b""
    for index, (name, data) in enumerate(parts.items()):
        packed = min(data, b"\x10" + bz2.compress(data), key=len)
        blocks += struct.pack("<4I", 32 + len(body), len(packed), len(data), 0x81000200)
        names = (_MPQ._hash(name, "HASH_A"), _MPQ._hash(name, "HASH_B"))
        hashes += struct.pack("<2I2HI", *names, 0, 0, index)
        body += packed
    hashes = hashes.ljust(16 * _SLOTS, b"\xff")
    tables = _encrypt(hashes, "(hash table)") + _encrypt(blocks, "(block table)")
    places = (32 + len(body), 32 + len(body) + len(hashes), _SLOTS, len(parts))
    start = struct.pack("<4s2I2H4I", b"MPQ\x1a", 32, 32 + len(body) + len(tables), 0, 3, *places)
    user_data = struct.pack("<4s3I", b"MPQ\x1b", 512, 1024, len(header)) + header
    return user_data.ljust(1024, b"\0") + start + body + tables


def _encrypt(data, table):
    key, seed, written = _MPQ._hash(table, "TABLE"), 0xEEEEEEEE, b""
    for (word,) in struct.iter_unpack("<I", data):
        seed = seed + _MPQ.encryption_table[0x400 + (key & 0xFF)] & _WORD
        written += struct.pack("<I", word ^ (key + seed) & _WORD)
        key = ((~key << 21) + 0x11111111 | key >> 11) & _WORD
        seed = word + seed + (seed << 5) + 3 & _WORD
    return written
