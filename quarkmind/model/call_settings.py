"""How models and tools are called: a character file's `[llm]` and `[tools]` tables."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from quarkmind.model.record import Section

Effort: TypeAlias = Literal["none", "minimal", "low", "medium", "high"]
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

BUILT_IN = {
    "search_knowledge": "mind.tools.built_in:SEARCH_KNOWLEDGE",
    "search_memory": "mind.tools.built_in:SEARCH_MEMORY",
    "set_reminder": "chat.reminders.commands:SET_REMINDER",
}
"""Where each is defined, under `operators`."""

MOST_STEPS = 8

# A count within the pattern would take 50 ms to compile, as `\w` is all of Unicode's letters.
_ServerName = Annotated[str, StringConstraints(pattern=r"^[\w-]+$", max_length=40)]
_ToolName = Annotated[str, StringConstraints(pattern=r"^[\w./-]+$", max_length=170)]
_Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=100)]
_Role = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v)]


class LlmSettings(Section):
    """How its model is called. A field that is left out takes its QUARKMIND_* variable."""

    temperature: float | None = Field(None, ge=0, le=2)
    """Higher is more varied. By default, the provider's."""
    reasoning_effort: Effort | None = None
    """How long a reasoning model thinks: "none", "minimal", "low", "medium" or "high"."""
    fallback_models: tuple[ModelName, ...] | None = Field(None, max_length=5)
    """Models to try, in order, when its own fails."""
    vision: bool | None = None
    """Whether its model can see images. By default, as litellm lists it."""
    input_price: float | None = Field(None, ge=0)
    """US dollars for a million prompt tokens. By default, as litellm lists it."""
    output_price: float | None = Field(None, ge=0)
    """US dollars for a million answer tokens. Give both prices or neither."""

    @model_validator(mode="after")
    def _has_both_prices_or_neither(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    def over(self, defaults: "LlmSettings") -> "LlmSettings":
        """These settings, with `defaults` for the fields that are left out."""
        return defaults.but(**{name: value for name, value in self if value is not None})


class McpServer(Section):
    """An MCP server. None of its fields is written into a record."""

    command: tuple[str, ...] = Field((), exclude=True, repr=False)
    """The program to start, then its arguments."""
    url: str | None = Field(None, pattern=r"^https?://\S+$", exclude=True, repr=False)
    """The address of a server that is running already."""
    env: tuple[_Variable, ...] = Field((), exclude=True)
    """The names of the environment variables that the program is given."""
    token_variable: _Variable | None = Field(None, exclude=True)
    """The name of the environment variable that holds the bearer token for `url`."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if self.model_fields_set and bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        return self


class ToolRule(Section):
    """Who may have a tool used, and when."""

    roles: tuple[_Role, ...] = ()
    """The roles for whose members it is used, by id or name. Empty means everyone."""
    read_only: bool = False
    """Whether an MCP tool is free of side effects, so that it may be rehearsed and repeated."""


class Tools(Section):
    """What it may call before it answers."""

    use: dict[_ToolName, ToolRule] = Field({}, max_length=30)
    """The only tools that it is offered: built-in ones, and "SERVER.TOOL"."""
    servers: dict[_ServerName, McpServer] = Field({}, max_length=10)
    """The MCP servers, by a name of your choice."""
    steps: int = Field(3, ge=1, le=MOST_STEPS)
    """The most calls for one answer. Each costs one more model call."""
    timeout_seconds: float = Field(20, gt=0, le=120)
    """For one call."""
    longest_result: int = Field(4000, ge=100, le=20_000)
    """A result is cut to this many characters."""
    calls_per_day: int = Field(500, ge=0)
    """The most calls of MCP tools in one UTC day, across all servers."""

    @model_validator(mode="after")
    def _names_known_tools(self) -> Self:
        for name in self.use:
            server, _, tool = name.partition(".")
            if name not in BUILT_IN and not (tool and server in self.servers):
                known = ", ".join(BUILT_IN)
                raise ValueError(f'{name} is none of {known}, nor "SERVER.TOOL" of a listed server')
        return self


class Toolbox(Section):
    """The tools of one decision."""

    settings: Tools
    """Its `use` holds only those that all who ask may have used."""
    acts: bool
    """Whether calls that may have side effects are made."""
