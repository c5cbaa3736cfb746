"""What a character notices, is shown, intends and does."""

from typing import Literal

from quarkmind.model.call_settings import Toolbox
from quarkmind.model.character import CharacterCore
from quarkmind.model.chat.action_kinds import ActionKind, ActionOrWait
from quarkmind.model.chat.audience import Showable
from quarkmind.model.chat.events import Mode, Place
from quarkmind.model.llm import Failure, Usage
from quarkmind.model.profile import ProfileExcerpt
from quarkmind.model.provenance import Sources
from quarkmind.model.record import Event, Record

AttentionClass = Literal["direct", "elevated", "ambient"]
Need = Literal["social", "curiosity", "expression"]
Layer = Literal[
    "allow-list", "paused", "quiet hours", "bots", "governor", "pacing", "floor", "budget",
    "model", "stale", "erased", "discord", "help desk", "muted", "blocked",
    "restored", "repeat",
]  # fmt: skip

DECLINED = "it chose not to"
"""How the reason of a refusal starts that is the model's choice, and no failure."""


class ReminderRequest(Record):
    """A reminder that is still to be checked against the limits."""

    worded = ("text",)
    due: int
    zone: str
    text: str = ""


class Attention(Event):
    character: str
    message: str
    channel: str
    attention: AttentionClass
    reason: str


class Observation(Event):
    """One wake: all that the mind needs to decide what to do in one channel."""

    worded = ("text", "earlier", "topic", "thread_text", "images", "people")
    id: str
    character: str
    wake: Literal["message", "heartbeat"]
    channel: Place
    text: str
    """What is new since the last wake there."""
    earlier: str
    """Older lines that the answer needs, since a model remembers nothing between calls."""
    targets: tuple[str, ...]
    """The messages that may be replied or reacted to."""
    asked: tuple[str, ...] = ()
    """The messages that woke it."""
    direct: tuple[str, ...] = ()
    """Those of them that are direct."""
    people: dict[str, str] = {}
    """The names of their authors, by id."""
    shown: tuple[str, ...] = ()
    """The messages in `text` and `earlier`, which need not be recalled."""
    need: Need | None = None
    topic: str = ""
    """The words to recall by."""
    thread_text: tuple[str, ...] = ()
    """The last turns of the asker's conversation before `asked`, oldest first, for retrieval."""
    images: tuple[str, ...] = ()
    staff: tuple[str, ...] = ()
    """Those of `people` who are staff."""
    help_desk: bool = False
    """Nobody addressed it: `asked` is a question that no person took up."""
    showable: Showable = Showable()
    """The places whose words it may draw on."""
    timezone: str = "UTC"
    persona: CharacterCore
    portrayal: ProfileExcerpt | None = None
    tools: Toolbox | None = None
    expires: int | None = None
    sources: Sources

    def expiry(self, patience: int) -> int | None:
        """For one step of the decision. None if the decision itself never expires."""
        return self.at + patience if self.expires else None


class Searched(Record):
    """What a model searched for, and the conversation that it wrote that from."""

    worded = ("searches",)
    searches: tuple[str, ...]
    sources: Sources


class Lack(Record):
    """Why a character's knowledge did not answer a question."""

    worded = ("question", "searched")
    reason: str
    question: str
    searched: tuple[Searched, ...] = ()


class Intent(Event):
    """The mind's one answer to an observation."""

    worded = ("text", "reminder", "lack")
    decision: str
    character: str
    channel: str
    kind: ActionOrWait
    target: str | None = None
    text: str = ""
    stock: bool = False
    failure: Failure | None = None
    usage: Usage = Usage()
    reminder: ReminderRequest | None = None
    """One to set for the asker. Chat then writes the text."""
    lack: Lack | None = None
    scope: str = ""
    """That of the memories and posts that it drew on."""
    sources: Sources = ()


class Action(Event):
    worded = ("text",)
    id: str
    """The id of the decision behind it."""
    character: str
    kind: ActionKind
    channel: str
    target: str | None
    text: str
    need: Need | None
    """What moved it to act unprompted. None for an answer."""
    stock: bool
    """Whether the text is a stock line or the sign of a failure, and not a model's."""
    mode: Mode
    asked: tuple[str, ...] = ()
    """The messages that it answers."""
    pings: tuple[str, ...] | None = None
    """If given, it pings these people and nobody else, whatever `allow_pings` says."""
    role: str | None = None
    """The one role that it pings, by id or name."""
    expires: int | None = None
    parent: str | None = None
    """The channel that its own is a thread of."""
    scope: str = ""
    """That of the memories and posts that it drew on."""
    sources: Sources = ()

    def calls_people_to(self, message: str) -> bool:
        """Whether it hands that message over, and so does not answer it."""
        return bool(self.role) and any(source.message == message for source in self.sources)


class Refusal(Event):
    worded = ("people",)
    character: str
    channel: str | None
    layer: Layer
    reason: str
    messages: tuple[str, ...] = ()
    decision: str | None = None
    waits: bool = False
    """Whether its messages are still to be answered."""
    people: dict[str, str] = {}
    """For a message that was never read, and so has no other record: its author's name, by id."""

    @property
    def is_choice(self) -> bool:
        return self.reason.startswith(DECLINED)


class NeedChange(Event):
    character: str
    need: Need
    before: float
    after: float
    reason: str


class ClockSkew(Event):
    """A time ahead of the runner's own was corrected. A server has at most one a minute."""

    ahead: int
    """By how much, in milliseconds."""
    source: str
    """The type of the record that bore it, or `stored clock`."""
    message: str | None = None
