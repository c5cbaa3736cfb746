"""Traffic that leaves rows in every table of a live server, with work of each kind in flight."""

import json
import re

from quarkmind.model.chat.audience import Audience
from quarkmind.model.chat.content import quote
from quarkmind.model.chat.decisions import ClockSkew
from quarkmind.model.chat.events import Join, Place, Undelivered
from quarkmind.model.chat.moderation import CommandGiven, Restrict, SetStaffChannel, Teach
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.knowledge.records import (
    KNOWLEDGE_INPUT,
    EmbedWith,
    Passage,
    Publish,
    pack_vectors,
)
from quarkmind.model.llm import Failure
from quarkmind.model.provenance import Erase
from quarkmind.model.record import DAY, Tick
from quarkmind.model.table import DELETED
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.streams.installed import PROCESSORS
from tests.support.chat import Server, answer, character

PEOPLE = {"7001": "Bo", "7002": "Cy", "7003": "Di"}
CHAT, HELP = Place(id="5001", name="chat"), Place(id="5002", name="help")
THREAD = Place(id="5003", name="a thread", kind="thread", parent="5001", parent_name="chat")
ADA = character(
    help_in=["help"],
    help_role="Helpers",
    embeddings="litellm:tiny",
    disposition={"dominant": "Ti", "auxiliary": "Ne"},
    restraint={
        "answers_per_person": 20,
        "answers_per_minute": 20,
        "messages_per_unprompted": 1000,
        "quiet_hours": "12:15-13:00",
        "answers_in_quiet_hours": True,
    },
    needs={"expression_build": 100},
)
MARK = re.compile(r"mark\d+x")
"""Each message has a word of its own, which the model repeats in whatever it writes down."""


def model(request):
    marks = " ".join(MARK.findall(" ".join(part.content for part in request.prompt))[-4:])
    match request.purpose:
        case "embed":
            return pack_vectors([1, 0] for _ in request.prompt)
        case "importance":
            return {"scores": [10] * request.answer_schema["properties"]["scores"]["minItems"]}
        case "reflect":
            return {"insights": [f"Insight {n}: {marks}" for n in range(3)]}
        case "classify":
            return {"term": "Te"}
        case "summarise" if re.search(r"-\d\d$", request.id):
            return Failure(kind="provider", detail="down")
        case "summarise":
            return json.dumps({"summary": f"They said {marks}"})
    return answer("send", "Noted.", remember=marks)


class BusyServer(Server):
    """`said` holds every message, by its mark."""

    def __init__(self, **options):
        self.said = {}
        super().__init__(ADA, script=model, mode="live", key="1", **options)

    @classmethod
    def holding(cls, rows):
        chat = cls()
        chat.store.commit([row._replace(payload=DELETED) for row in chat.rows()])
        chat.store.commit(rows)
        chat.runner = EmbeddedRunner(PROCESSORS, chat.store, chat.records.extend)
        chat.replay = Replay(chat.runner, script=model)
        return chat

    def write(self, who, text, after=1, channel=CHAT, **more):
        self.now += after
        mark = f"mark{len(self.said)}x"
        message = self.message(who, text.format(mark), channel=channel, **more)
        message = message.but(
            id=f"9{message.id}00", author=message.author.but(name=PEOPLE.get(who, who))
        )
        self.said[mark] = message
        return message

    def grow(self):
        """Weeks of talk, which end in an evolution."""
        for _ in range(18):
            for who in PEOPLE:
                self.send(self.write(who, "I like {}", to="ada"))
            self.wait(5)
            for who in PEOPLE:
                self.send(self.write(who, "well, {}"))
            self.wait(600).wait(86_400 - 611)
        return self

    def fill(self):
        self.runner.send(Envelope(KNOWLEDGE_INPUT, "Ada", EmbedWith.of(ADA, "Ada")))
        joined = Join(at=self.at, server=self.key, character=ADA, user="ada", mode="live")
        seen = tuple(Audience(channel=place.id, name=place.name) for place in (CHAT, HELP))
        self.send(joined.but(audiences=seen))
        by = {"character": "Ada", "by": "mod"}
        self.send(SetStaffChannel(at=self.at, channel="5009", **by))
        self.send(CommandGiven(at=self.at, channel=CHAT.id, command="mute", **by))
        self.send(Restrict(at=self.at, scope="channel", target="5008", length=DAY, **by))
        self.send(Teach(at=self.at, name="Mod", text="The lift is fixed.", **by))
        lacking = {"decision": None, "reason": "no access", "forbidden": True}
        self.send(Undelivered(at=self.at, character="Ada", channel=HELP.id, **lacking))
        self.send(Erase(at=self.at, messages=["1"]))
        self.runner.send(
            Envelope(EVENTS, self.key, ClockSkew(at=self.at, ahead=DAY, source="tick"))
        )
        for who in PEOPLE:
            self.send(first := self.write(who, "We decided on {} for 3 March", pinned=True))
            self.send(self.write(who, "agreed, {}", channel=THREAD, context=[quote(first)]))
            self.send(self.write(who, "remind me in 2 days to water {}", to="ada")).wait(5)
            self.send(self.write(who, "what does the valve {} cost?", to="ada")).wait(5)
            self.send(self.write(who, "is the {} pump sold?", to="ada", channel=HELP)).wait(5)
        for number in range(200):
            self.send(self.write([*PEOPLE][number % 3], "chatter {}"))
        self.wait(400)
        for who in PEOPLE:
            self.send(self.write(who, "how do I reset the {} router?", channel=HELP))
            self.send(self.write(who, "for Eve, {}", to="eve", seen_by="Eve"))
        return self

    def leave_work_in_flight(self):
        """From here on no model call is answered, until the next `send` or `wait`."""
        for who in PEOPLE:
            self.send(self.write(who, "one more thing, {}", to="ada")).wait(3)
        self.now += 400
        self.without_answers(Tick(at=self.at))
        for who, channel in zip(PEOPLE, (CHAT, THREAD, HELP), strict=True):
            text = "where is the {} manual?" if channel is THREAD else "ok"
            self.without_answers(self.write(who, text, to="ada", channel=channel))
        self.without_answers(Tick(at=self.at + 3000))
        self.now += 3
        for number in range(100):
            self.without_answers(self.write([*PEOPLE][number % 3], "more {}", 0.1))
        for who in PEOPLE:
            self.without_answers(self.write(who, "and {}", 0.1, to="ada"))
        page = Publish(at=0, library="Eve", document="a", passages=[Passage(origin="a", text="b")])
        for record in (EmbedWith.of(ADA, "Eve"), page):
            self.runner.send(Envelope(KNOWLEDGE_INPUT, "Eve", record))
        self.without_answers(Tick(at=self.at))
        return self
