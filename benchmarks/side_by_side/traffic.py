"""Seeded chat in many servers at once, as a gateway publishes it."""

import random
from collections import defaultdict, deque
from pathlib import Path
from typing import NamedTuple

from msgspec.json import encode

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


class Sent(NamedTuple):
    envelope: Envelope
    """With its payload and no value."""
    id: str
    noticed: bool
    """Whether it is neither a repeat nor the character's own."""


def sendings(count, servers):
    """2% mention the character, 1% are its own, 10% are replies and 10% mention someone else.

    One in 200 is delivered twice.
    """
    chance, keys = random.Random(1), server_keys(servers)
    texts = [said["content"] for said in synthetic_chat.messages(10_000)]
    places = [
        Place(id=str(7 * 10**17 + n), name=name).model_dump()
        for n, (name, weight) in enumerate(_CHANNELS.items())
        for _ in range(weight)
    ]
    pip, *people = (author.model_dump() for author in (PIP, *_PEOPLE))
    # Made as plain JSON, since a live run makes them on the cores that it measures.
    blank = Message(at=0, id="0", channel=Place(id="0"), author=PIP, text="").model_dump()
    recent = defaultdict(lambda: deque(maxlen=5))
    for number in range(count):
        key, place, kind = chance.choice(keys), chance.choice(places), chance.random()
        before = recent[key, place["id"]]
        if before and kind < 0.005:
            yield before[-1]._replace(noticed=False)
            continue
        mentioned = [pip] if 0.1 <= kind < 0.12 else [chance.choice(people)] * (kind >= 0.9)
        message = blank | {
            "at": START + number * _MEAN_GAP // servers,
            "id": str(10**18 + number),
            "channel": place,
            "author": pip if 0.79 <= kind < 0.8 else chance.choice(people),
            "text": chance.choice(texts),
            "mentions": [person["id"] for person in mentioned],
            "reply_to": chance.choice(before).id if before and 0.79 <= kind < 0.89 else None,
        }
        envelope = Envelope(EVENTS, key, None, encode(message))
        before.append(Sent(envelope, message["id"], message["author"] is not pip))
        yield before[-1]


def messages(count, servers):
    return (sent.envelope for sent in sendings(count, servers))
