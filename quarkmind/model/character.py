"""A character, as its TOML file describes it. The docstrings are the file's reference."""

from functools import cached_property
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    Field,
    HttpUrl,
    StringConstraints,
    field_validator,
    model_validator,
)

from quarkmind.model.call_settings import LlmSettings, Tools
from quarkmind.model.profile import ChannelManners, Examples, Lorebook, Profile
from quarkmind.model.record import FORMAT_VERSION, Section

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, pattern=r"^[^\x00-\x1f]*$", min_length=1, max_length=80
    ),
]
# People write Discord ids as numbers, and channel names with their #.
IdOrName = Annotated[Name, BeforeValidator(lambda v: str(v) if type(v) is int else v)]
StockLine = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
PathOrName = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Level = Annotated[float, Field(ge=0, le=100)]
Seconds = Annotated[float, Field(ge=0, le=7 * 86_400)]

DEFAULT_TERMS = {
    "Ti": "takes ideas apart to see whether they hold",
    "Te": "gets things organised and pushes for results",
    "Fi": "goes by personal values and says what feels true",
    "Fe": "looks after people and the mood of the room",
    "Si": "leans on experience and remembers the details",
    "Se": "lives in the moment and jumps into action",
    "Ni": "looks for the one pattern beneath things and where it leads",
    "Ne": "chases possibilities and unexpected connections",
}


def is_address(entry: str) -> bool:
    return "://" in entry


def _is_plain_site(address: str) -> bool:
    try:
        url = HttpUrl(address)
    except ValueError:
        return False
    return not (url.username or url.password or url.query or url.fragment)


class Disposition(Section):
    """Where its disposition starts. Growth moves it from here."""

    dominant: str = "Fe"
    """The term that leads."""
    auxiliary: str = "Ne"
    """The term that supports it."""
    terms: dict[Name, StockLine] = Field(DEFAULT_TERMS, min_length=5, max_length=16)
    """Each term, with the behaviour it stands for. Ti and Te are shadows, and so on."""

    @model_validator(mode="before")
    @classmethod
    def _takes_a_term_in_any_case(cls, fields: Any) -> Any:
        if not (
            isinstance(fields, dict)
            and isinstance(terms := fields.get("terms", DEFAULT_TERMS), dict)
        ):
            return fields
        spelled = {term.casefold(): term for term in terms}
        given = {name: fields[name] for name in ("dominant", "auxiliary") if name in fields}
        return fields | {
            n: spelled.get(str(v).strip().casefold(), v)
            for n, v in given.items()
            if v not in list(terms)
        }

    @model_validator(mode="after")
    def _leads_with_two_of_its_terms(self) -> Self:
        for field in ("dominant", "auxiliary"):
            if getattr(self, field) not in self.terms:
                raise ValueError(f"{field} must be one of {', '.join(self.terms)}")
        if self.dominant == self.auxiliary:
            raise ValueError("dominant and auxiliary must differ")
        return self


class NeedRates(Section):
    """Needs run from 0 to 100. An unprompted post takes an urgent one."""

    social: Level = 40
    """Its level at first. Conversation fills it."""
    social_drain: Level = 0.5
    """Lost each heartbeat."""
    curiosity: Level = 60
    """Its level at first. New topics among the interests fill it."""
    curiosity_drain: Level = 0.1
    """Lost each heartbeat."""
    expression: Level = 40
    """Its level at first. Speaking releases it."""
    expression_build: Level = 0.2
    """Gained each heartbeat."""
    urgent_at: float = Field(75, gt=0, le=100)
    """Urgent: expression at this level, or another need this far below 100."""
    heartbeat_seconds: float = Field(60, ge=1, le=3600)
    """The length of a heartbeat."""


class Perception(Section):
    """What it is shown, and when."""

    ambient_verbatim: int = Field(10, ge=0, le=100)
    """How many of the channel's latest lines it is shown, whoever they are for."""
    elevated_tokens: int = Field(600, ge=0)
    """The budget for lines besides those it answers: the conversation, the latest, a digest."""
    memory_tokens: int = Field(1500, ge=0)
    """The most that it recalls. Only what bears on the talk is shown."""
    prompt_tokens: int = Field(2000, ge=0)
    """Passages and memories fill a prompt no further than this, and only where they bear on it."""
    summaries: bool = True
    """Whether a model sums up the channels in which people have lately addressed it."""
    burst_quiet_seconds: Seconds = 2
    """A burst of messages ends after this much quiet."""
    question_quiet_seconds: Seconds = 0.25
    """Or after this much, if one person has written, and last of all a complete question."""
    burst_limit_seconds: Seconds = 6
    """A burst is gathered for at most this long."""
    follow_up_seconds: Seconds = 120
    """For this long, the person it last spoke to is answered without a mention."""
    stale_seconds: float = Field(300, gt=0, le=86_400)
    """Live: a message older than this is no longer answered."""


class Restraint(Section):
    """How often it may speak."""

    answers_per_minute: int = Field(10, ge=1)
    """In one server. Further answers wait, and merge."""
    answers_per_person: int = Field(4, ge=1)
    """To one person in a minute."""
    unprompted: bool = True
    """Whether it ever speaks without being addressed."""
    unprompted_in_private: tuple[IdOrName, ...] = ()
    """The private channels in which it may do so, by id or name."""
    dm_share: float = Field(0.1, gt=0, le=1)
    """The part of its daily budget after which one person's direct messages go unanswered."""
    unprompted_gap_seconds: Seconds = 300
    """Between two unprompted posts."""
    messages_per_unprompted: int = Field(20, ge=0, le=10_000)
    """People's messages that earn it one unprompted post. It starts with 3, and saves no more."""
    after_action_seconds: Seconds = 30
    """Between any action and an unprompted post."""
    channel_gap_seconds: Seconds = 60
    """Between its last post in a channel and an unprompted one there."""
    busy_messages: int = Field(5, ge=0, le=100)
    """It stays out of a channel with more messages than this in the last minute."""
    backoff_seconds: float = Field(600, ge=1, le=7 * 86_400)
    """Its rest after an unanswered post or a decision to wait. It doubles each time."""
    bot_turns: int = Field(3, ge=0)
    """Turns that characters may take in a channel with no human message between."""
    quiet_hours: str | None = Field(
        None, pattern=r"^([01]?\d|2[0-3]):[0-5]\d ?[-–] ?([01]?\d|2[0-4]):[0-5]\d$"
    )
    """Such as "23:00-07:00": no unprompted posts then."""
    answers_in_quiet_hours: bool = True
    """Whether it still answers when addressed in quiet hours."""
    timezone: str = "UTC"
    """Of its quiet hours, reminders and the time in its prompts, such as "Europe/Berlin"."""

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError('not a time zone such as "Europe/Berlin"') from None
        return name


class Budget(Section):
    """Caps for one UTC day, across all servers. Background work stops at 80%."""

    dollars: float = Field(2.0, ge=0)
    """US dollars, at litellm's prices."""
    tokens: int = Field(2_000_000, ge=0)
    """Prompt and answer tokens together."""


class Retention(Section):
    """When all that it holds of a place is erased. With several characters, the longest counts."""

    departed_days: float = Field(30, ge=0, le=36_500)
    """After the last character has left a server, or has been removed from it."""
    idle_dm_days: float = Field(90, ge=1, le=36_500)
    """After the last message of a direct conversation."""


class Reminders(Section):
    """What people may ask to be reminded of."""

    per_person: int = Field(10, ge=0, le=100)
    """How many one person may have pending in a server. 0 turns reminders off."""
    furthest_days: int = Field(366, ge=1, le=3660)
    """How far ahead one may be set."""


class StockLines(Section):
    """What it says when no model is set."""

    replies: tuple[StockLine, ...] = Field(
        ("I hear you.", "Good question. What do you make of it?", "Tell me more."), min_length=1
    )
    """For direct messages."""
    openers: tuple[StockLine, ...] = Field(("What is everyone working on?",), min_length=1)
    """For an urgent need."""


class CharacterCore(Section):
    """The part of a character that the mind needs."""

    name: Name
    """What it is called."""
    id: Name | None = None
    """What its state is kept under; by default its name. Set it to the old name when renaming."""
    voice: str = Field("Friendly, brief and honest.", max_length=8000)
    """Who it is and how it talks, addressed to the model."""
    aliases: tuple[Name, ...] = Field((), max_length=20)
    """Other names that it answers to."""
    interests: tuple[Name, ...] = Field((), max_length=100)
    """Words and phrases that catch its ear."""
    model: Name | None = None
    """A litellm model for this character alone."""
    llm: LlmSettings = LlmSettings()
    longest_post: int = Field(1000, ge=20, le=8000)
    """The length, in characters, that the model is asked to stay within."""
    memory_limit: int = Field(5000, ge=10)
    """The most memories it keeps in one server. The least valuable go first."""
    knowledge: tuple[PathOrName, ...] = Field((), max_length=100)
    """Files and folders that it answers from, relative to this file, and sites by address."""
    knowledge_url: str | None = Field(None, pattern=r"^https?://[^\s<>]+$", max_length=300)
    """Where the files are published. `{path}` stands for a file's path without its extension."""
    knowledge_channels: tuple[IdOrName, ...] = ()
    """Read-only channels, such as rules and announcements, whose posts it answers from."""
    pins: bool | None = None
    """Whether it answers from pinned messages. By default it does if it has other knowledge."""
    embeddings: PathOrName | None = None
    """Also search by meaning: a Hugging Face model in ONNX form, a folder, or litellm:MODEL."""
    search_first: bool = True
    """Whether a model is asked what to search its knowledge for, in one short call a question."""
    learn_from: tuple[IdOrName, ...] = ()
    """Channels whose talk it remembers though nobody addressed it."""
    help_in: tuple[IdOrName, ...] = ()
    """Channels and forums where it takes up unanswered questions."""
    help_after_seconds: Seconds = 600
    """How long a question there is left to people."""
    disposition: Disposition = Disposition()
    perception: Perception = Perception()
    budget: Budget = Budget()
    stock: StockLines = StockLines()

    @field_validator("knowledge")
    @classmethod
    def _has_plain_addresses(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        """The character is published as a record, so an address may hold no password or token."""
        if any(is_address(one) and not _is_plain_site(one) for one in entries):
            raise ValueError("a site is like https://example.org/docs, with no login, ? or #")
        return entries

    @property
    def paths(self) -> list[str]:
        """The files and folders of its knowledge."""
        return [entry for entry in self.knowledge if not is_address(entry)]

    @property
    def sites(self) -> list[str]:
        return [entry for entry in self.knowledge if is_address(entry)]

    @cached_property
    def key(self) -> str:
        return self.id or self.name

    @property
    def has_knowledge(self) -> bool:
        return bool(self.knowledge or self.knowledge_channels or self.help_in or self.pins)

    @property
    def reads_pins(self) -> bool:
        return self.has_knowledge and self.pins is not False


class Character(CharacterCore):
    """A Discord character."""

    format: int = 1
    """The version of this file's format."""
    platform: str = Field("discord", pattern=r"^[a-z][a-z0-9_]*$", max_length=30)
    """The chat platform that its account is on."""
    token_variable: str = Field("DISCORD_TOKEN", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=50)
    """The name of the environment variable that holds its bot token, never the token itself."""
    channels: tuple[IdOrName, ...] = ()
    """The channels it may use, with their threads, by id or name. Empty means all."""
    never_in: tuple[IdOrName, ...] = ()
    """The channels it may not use, with their threads, whatever `channels` says."""
    roles: tuple[IdOrName, ...] = ()
    """The roles whose members it answers, by id or name. Empty means everyone."""
    allow_dms: bool = True
    """Whether it answers direct messages."""
    allow_bots: bool = False
    """Whether other bots may address it."""
    allow_pings: bool = False
    """Whether its posts may ping people. They never ping everyone, nor a role but `help_role`."""
    help_role: IdOrName | None = None
    """The role to ping for what it cannot answer in `help_in`. It counts as staff there."""
    help_pings_per_hour: int = Field(4, ge=1, le=60)
    """How often that role may be pinged in one server. For one person's questions it is once."""
    solved_tags: tuple[Name, ...] = Field(("solved", "resolved", "answered"), max_length=20)
    """The tags that mark a forum post as solved."""
    needs: NeedRates = NeedRates()
    restraint: Restraint = Restraint()
    profile: Profile = Profile()
    examples: Examples = ()
    """Exchanges that show how it talks."""
    in_channel: ChannelManners = {}
    """A voice or rules for a channel and its threads, by id or name."""
    lorebook: Lorebook = Lorebook()
    retention: Retention = Retention()
    reminders: Reminders = Reminders()
    tools: Tools = Tools()

    @field_validator("format")
    @classmethod
    def _is_not_from_the_future(cls, version: int) -> int:
        if not 1 <= version <= FORMAT_VERSION:
            raise ValueError(f"this release reads up to format {FORMAT_VERSION}; upgrade QuarkMind")
        return version
