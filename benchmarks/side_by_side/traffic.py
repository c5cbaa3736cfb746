"""Seeded chat in many servers at once, as a gateway publishes it."""

import random
from collections import defaultdict, deque
from pathlib import Path

from benchmarks import synthetic_chat
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import SECOND
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.files.character_file import read_characters

START = 4_102_444_800_000
"""In 2100, so that only later messages make a deadline fall due, and every run decides alike."""
PIP = Author(id=synthetic_chat.CHARACTER_ID, name="Pip", bot=True)

_MEAN_GAP = 10 * SECOND  # in each server
_CHANNELS = {"general": 6, "help": 3, "off-topic": 1}
_PEOPLE = [Author(id=str(10**17 + n), name=f"member{n}") for n in range(15)]


def server_keys(servers):
    return [str(8 * 10**17 + n) for n in range(servers)]


def joins(servers, at=START):
    (pip,) = read_characters([Path("pip")])
    for key in server_keys(servers):
        yield Envelope(
            EVENTS, key, Join(at=at, server=key, character=pip, user=PIP.id, mode="shadow")
        )


def messages(count, servers):
    """2% mention the character, 1% are its own, 10% are replies and 10% mention someone else.

    One in 200 is delivered twice.
    """
    chance, keys = random.Random(1), server_keys(servers)
    texts = [said["content"] for said in synthetic_chat.messages(10_000)]
    places = [
        place
        for n, (name, weight) in enumerate(_CHANNELS.items())
        for place in [Place(id=str(7 * 10**17 + n), name=name)] * weight
    ]
    recent = defaultdict(lambda: deque(maxlen=5))
    for number in range(count):
        key, place, kind = chance.choice(keys), chance.choice(places), chance.random()
        before = recent[key, place.id]
        if before and kind < 0.005:
            yield Envelope(EVENTS, key, before[-1])
            continue
        mentioned = [PIP] if 0.1 <= kind < 0.12 else [chance.choice(_PEOPLE)] * (kind >= 0.9)
        message = Message(
            at=START + number * _MEAN_GAP // servers,
            id=str(10**18 + number),
            channel=place,
            author=PIP if 0.79 <= kind < 0.8 else chance.choice(_PEOPLE),
            text=chance.choice(texts),
            mentions=tuple(person.id for person in mentioned),
            reply_to=chance.choice(before).id if before and 0.79 <= kind < 0.89 else None,
        )
        before.append(message)
        yield Envelope(EVENTS, key, message)
