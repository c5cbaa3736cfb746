"""A server on virtual time, run through the real pipelines."""

import json
from itertools import count

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import PROCESSORS

START = 1_767_614_400_000  # noon UTC on Monday 5 January 2026
GENERAL = Place(id="10", name="general")
LOUNGE = Place(id="11", name="lounge")
STAFF = Place(id="12", name="staff", private=True)
THREAD = Place(id="13", name="a thread", kind="thread", parent="10", parent_name="general")
DM = Place(id="14", kind="dm", private=True)
LONELY = {"social": 0}

# Wiring the game would be a third of each restart.
_FOR_CHAT = [processor for processor in PROCESSORS if processor.name != "game"]


def character(name="Ada", **fields):
    return Character(name=name, **fields)


def answer(action="reply", text="Hello.", target="none", **more):
    return json.dumps({"action": action, "target": target, "text": text, **more})


class Server:
    """Times are seconds from the start. A character's user id is its name in lower case."""

    def __init__(
        self, *cast, script=None, mode="rehearsal", home=None, key="history:1", max_skew=None
    ):
        self._max_skew, self._live = max_skew, mode in ("live", "shadow")
        self.key, self.records, self.now = key, [], 0
        self._script, self._home, self.ids = script, home, count(100)
        self._open()
        for member in cast or [character()]:
            self.join(member, mode)

    def _open(self):
        self.store = SqliteStore(self._home)
        self.runner = EmbeddedRunner(_FOR_CHAT, self.store, self.records.extend, self._max_skew)
        self.replay = Replay(self.runner, script=self._script)

    def restart(self):
        self.close()
        self._open()

    def close(self):
        self.replay.__exit__()
        self.store.close()

    @property
    def at(self):
        return START + round(self.now * 1000)

    def join(self, member, mode="rehearsal"):
        user = member.name.lower()
        return self.send(Join(at=self.at, server=self.key, character=member, user=user, mode=mode))

    def send(self, event):
        """A live server gets no ticks but a test's own, so a long wait is as good as an outage."""
        envelopes = [Envelope(EVENTS, self.key, event)]
        if self._live:
            self.replay.run([])
            self.runner.send(envelopes.pop())
        self.replay.run(envelopes)
        return self

    def message(self, who, text="hello", to=(), channel=GENERAL, bot=False, roles=(), **more):
        return Message(
            at=self.at,
            id=str(next(self.ids)),
            channel=channel,
            author=Author(id=who, name=who, bot=bot, roles=roles),
            text=text,
            mentions=[to] if isinstance(to, str) else to,
            **more,
        )

    def say(self, who, text="hello", after=1, **more):
        """Post a message `after` seconds from now, and return its id."""
        self.now += after
        message = self.message(who, text, **more)
        self.send(message)
        return message.id

    def wait(self, seconds=10):
        self.now += seconds
        return self.send(Tick(at=self.at))

    def without_answers(self, event):
        """Process an event and all that follows from it, leaving model calls pending."""
        self.runner.send(Envelope(EVENTS, self.key, event))
        self.runner.drain()
        self.runner.commit()

    def values(self, topic):
        return [record.value for record in self.records if record.topic.name == topic]

    def attention(self, message, who="Ada"):
        (found,) = [
            a for a in self.values("chat.attention") if (a.message, a.character) == (message, who)
        ]
        return found.attention

    @property
    def actions(self):
        return self.values("chat.actions")

    @property
    def posts(self):
        return [action for action in self.actions if action.kind != "react"]

    @property
    def observations(self):
        return self.values("chat.observations")

    @property
    def refused_by(self):
        return [refusal.layer for refusal in self.values("chat.refusals")]

    def requests(self, purpose="decide"):
        return [request for request in self.values("llm.requests") if request.purpose == purpose]

    def prompts(self, purpose="decide"):
        return ["\n".join(p.content for p in request.prompt) for request in self.requests(purpose)]

    def rows(self):
        tables = [name for processor in PROCESSORS for name in processor.row_types]
        return sorted(self.store.stored(tables))


def seconds(record):
    return (record.at - START) / 1000
