"""The topics of the chat world. All are keyed by server."""

from quarkmind.model.chat.decisions import (
    Action,
    Attention,
    ClockSkew,
    Intent,
    NeedChange,
    Observation,
    Refusal,
)
from quarkmind.model.chat.events import ChatEvent
from quarkmind.model.chat.experiences import Experience
from quarkmind.model.llm import (
    ModelReply,
)
from quarkmind.model.topic import Topic

EVENTS = Topic("chat.events", ChatEvent)
ATTENTION = Topic("chat.attention", Attention)
OBSERVATIONS = Topic("chat.observations", Observation)
EXPERIENCES = Topic("chat.experiences", Experience)
INTENTS = Topic("chat.intents", Intent)
ACTIONS = Topic("chat.actions", Action)
NEEDS = Topic("chat.needs", NeedChange)
REFUSALS = Topic("chat.refusals", Refusal)
SKEWS = Topic("chat.skews", ClockSkew)


class ChatReply(ModelReply):
    """A reply for the chat processor."""


CHAT_REPLIES = Topic("chat.replies", ChatReply)
