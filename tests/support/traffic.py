"""Chat in many servers, and what the embedded runner makes of it."""

import random
from itertools import count

from quarkmind.model.chat.events import Author, Join, Message
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.session import open_replay
from tests.support.chat import GENERAL, LOUNGE, START, character
from tests.support.deployment import System


def join(key, at=START, mode="as", **fields):
    member = Join(at=at, server=key, character=character(**fields), user="ada", mode=mode)
    return Envelope(EVENTS, key, member)


def message(key, number, at=None, author="1", channel=GENERAL, **fields):
    said = Message(
        at=at or START + number * 1000,
        id=str(number),
        channel=channel,
        author=Author(id=author, name=f"user{author}"),
        **{"text": f"message {number}"} | fields,
    )
    return Envelope(EVENTS, key, said)


def replayed(home, envelopes):
    embedded = System(home=home)
    with open_replay(embedded.settings, None) as replay:
        replay.run(envelopes)
    return embedded


class Traffic:
    def __init__(self, deployment, servers=24):
        self.sent = [join(f"history:{n}") for n in range(servers)]
        self._keys = [envelope.key for envelope in self.sent]
        self._chance, self._numbers = random.Random(7), count()
        self._deployment = deployment
        deployment.publish(self.sent)

    def send(self, messages):
        wave = [self._message() for _ in range(messages)]
        self.sent += wave
        self._deployment.publish(wave)

    def _message(self):
        pick = self._chance.choice
        return message(
            pick(self._keys),
            next(self._numbers),
            author=pick(["1", "2", "3", "4", "5", "6", "7", "ada"]),
            channel=pick([GENERAL, LOUNGE]),
            mentions=["ada"] if self._chance.random() < 0.05 else [],
        )
