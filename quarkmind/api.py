"""QuarkMind's public Python API. Every other module is private, and may change in any release."""

from quarkmind.model.character import Budget, Character
from quarkmind.model.chat.decisions import Action, Attention, Intent, Observation, Refusal
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.durable import (
    Burst,
    Cooldown,
    Due,
    Held,
    Late,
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
from quarkmind.model.llm import Failure, ModelRequest, Priority
from quarkmind.model.provenance import Edit, Erase, Source, Sources
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND, Event, Record, Tick
from quarkmind.model.table import Table
from quarkmind.model.topic import Envelope, Topic
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.ask_model import Answered, ask_model
from quarkmind.operators.durable.common import Refused
from quarkmind.operators.durable.cooldown import cooldown
from quarkmind.operators.durable.debounce import Batch, debounce
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.durable.rate_limit import rate_limit
from quarkmind.operators.durable.request_reply import Settled, request_reply
from quarkmind.operators.durable.shapes import Hopping, Session, Tumbling
from quarkmind.operators.durable.sustained import Sustained, sustained
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.prompting import quote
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
    "Answered",
    "Attention",
    "Author",
    "Batch",
    "Budget",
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
    "Late",
    "Limited",
    "Message",
    "ModelRequest",
    "Observation",
    "Operator",
    "Outcome",
    "Panes",
    "Pending",
    "Place",
    "Priority",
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
    "ask_model",
    "before",
    "branch",
    "cooldown",
    "debounce",
    "install",
    "on",
    "quote",
    "rate_limit",
    "request_reply",
    "stage",
    "sustained",
]
