"""QuarkMind's public Python API. Every other module is private, and may change in any release."""

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Attention, Intent, Observation, Refusal
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.advice import Advice, Outcome
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.record import Event, Record, Tick
from quarkmind.model.table import Table
from quarkmind.model.topic import Envelope, Topic
from quarkmind.operators.stage import Operator, after, on
from quarkmind.runtime.embedded.driver import Driver
from quarkmind.runtime.processors import install
from quarkmind.streams.chat import CHAT
from quarkmind.streams.game import GAME
from quarkmind.streams.mind import MIND
from quarkmind.streams.processor import Processor

__all__ = [
    "CHAT",
    "EVENTS",
    "FRAMES",
    "GAME",
    "MIND",
    "Action",
    "Advice",
    "Attention",
    "Author",
    "Character",
    "Driver",
    "Envelope",
    "Event",
    "Frame",
    "Intent",
    "Join",
    "Message",
    "Observation",
    "Operator",
    "Outcome",
    "Place",
    "Processor",
    "QuarkMindError",
    "Record",
    "Refusal",
    "Table",
    "Tick",
    "Topic",
    "after",
    "install",
    "on",
]
