"""QuarkMind's public Python API. Every other module is private, and may change in any release."""

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Attention, Intent, Observation, Refusal
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.durable import (
    Burst,
    Cooldown,
    Due,
    Held,
    Limited,
    Panes,
    Pending,
    Timer,
    Windows,
)
from quarkmind.model.errors import QuarkMindError, WiringError
from quarkmind.model.game.advice import Advice, Outcome
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.review import GameResult
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.llm import Failure, ModelRequest
from quarkmind.model.provenance import Edit, Erase, Source, Sources
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND, Event, Record, Tick
from quarkmind.model.table import Table
from quarkmind.model.topic import Envelope, Topic
from quarkmind.operators.durable.aggregate import Hopping, Session, Tumbling, Window, aggregate
from quarkmind.operators.durable.common import Refused
from quarkmind.operators.durable.cooldown import cooldown
from quarkmind.operators.durable.debounce import Batch, debounce
from quarkmind.operators.durable.rate_limit import rate_limit
from quarkmind.operators.durable.request_reply import Settled, request_reply
from quarkmind.operators.durable.sustained import Sustained, sustained
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, after, before, branch, on, stage
from quarkmind.operators.tables.rules import About, Exempt, InPlace, Times, Words
from quarkmind.runtime.embedded.driver import Driver
from quarkmind.streams.chat import CHAT
from quarkmind.streams.game import GAME
from quarkmind.streams.installed import install
from quarkmind.streams.mind import MIND
from quarkmind.streams.processor import Processor

__all__ = [
    "CHAT",
    "DAY",
    "EVENTS",
    "FRAMES",
    "GAME",
    "HOUR",
    "MIND",
    "MINUTE",
    "SECOND",
    "About",
    "Action",
    "Advice",
    "Attention",
    "Author",
    "Batch",
    "Burst",
    "Character",
    "Cooldown",
    "Driver",
    "Due",
    "Edit",
    "Envelope",
    "Erase",
    "Event",
    "Exempt",
    "Failure",
    "Frame",
    "GameResult",
    "Held",
    "Hopping",
    "InPlace",
    "Intent",
    "Join",
    "Limited",
    "Message",
    "ModelRequest",
    "Observation",
    "Operator",
    "Outcome",
    "Panes",
    "Pending",
    "Place",
    "Processor",
    "QuarkMindError",
    "Record",
    "Refusal",
    "Refused",
    "Session",
    "Settled",
    "Source",
    "Sources",
    "Sustained",
    "Table",
    "Tick",
    "Timer",
    "Timers",
    "Times",
    "Topic",
    "Tumbling",
    "Window",
    "Windows",
    "WiringError",
    "Words",
    "after",
    "aggregate",
    "before",
    "branch",
    "cooldown",
    "debounce",
    "install",
    "on",
    "rate_limit",
    "request_reply",
    "stage",
    "sustained",
]
