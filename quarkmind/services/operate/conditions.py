"""The filters of `tap` and of the console."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from typing import Any

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.topic import Span
from quarkmind.services.backend.entries import decode
from quarkmind.services.backend.protocol import Backend

_PERSON = {"author", "author.name", "name", "person", "user"}
_CHANNEL = {"channel", "channel.name"}
_ANY_CASE = {"name", "character", "account", "coach"}


class Condition:
    """`author.id=42`, `kind!=react`, `text~part` in any case, or plain words in any field.

    A field that a record lacks is looked for deeper in it. Most records hold only the ids of
    people, messages and channels, so a name matches once `learn` has seen a message that bears it.
    """

    def __init__(self, text: str) -> None:
        parts = re.fullmatch(r"\s*([\w.]+)\s*(=|!=|~)(.*)", text, re.DOTALL)
        if not (parts or text.strip(" =!~")):
            cause = "write words, FIELD=VALUE, FIELD!=VALUE or FIELD~PART"
            raise InputError(f"--where {text[:60]}", cause)
        field, self._test, self._wanted = parts.groups() if parts else ("", "~", text)
        self.field = field.removeprefix("value.")
        self._name = self._wanted.strip().lstrip("#@").casefold()
        self._ids: set[str] = set()

    @property
    def may_be_a_name(self) -> bool:
        return not self._name.isdecimal() and self.field in {"", *_PERSON, *_CHANNEL}

    def learn(self, event: Any) -> None:
        """From a record of `chat.events`."""
        match event:
            case {"id": str(message), "author": {"id": str(person), "name": str(name)}}:
                if self.field not in _CHANNEL and self._is_named(name):
                    self._ids |= {message, person}
        match event:
            case {"channel": {"id": str(channel), "name": str(name)}}:
                if self.field not in _PERSON and self._is_named(name):
                    self._ids.add(channel)

    def __call__(self, value: Any) -> bool:
        if not self.field:
            whole = "\n".join(map(_spelled, _leaves(value))).casefold()
            return all(word in whole for word in self._name.split()) or self._has_an_id(value)
        found = list(self.values_in(value))
        holds = any(map(self._fits, found or [None]))
        if not holds and self._ids:
            holds = self._has_an_id(found or value)
        return holds != (self._test == "!=")

    def values_in(self, value: Any) -> Iterator[Any]:
        """Those of its field."""
        if isinstance(value, dict) and self.field.partition(".")[0] in value:
            for name in self.field.split("."):
                value = value.get(name) if isinstance(value, dict) else None
            yield from [value] * (value is not None)
        elif isinstance(value, dict):
            for inner in value.values():
                yield from self.values_in(inner)

    def _fits(self, found: Any) -> bool:
        if self._test == "~":
            return self._wanted.casefold() in _spelled(found).casefold()
        if _spelled(found) == self._wanted:
            return True
        if isinstance(found, dict):
            return found.get("id") == self._wanted or self._is_named(str(found.get("name")))
        if isinstance(found, list):
            return any(map(self._fits, found))
        return self.field in _ANY_CASE and self._is_named(_spelled(found))

    def _is_named(self, name: str) -> bool:
        name = name.casefold()
        return self._name in name if self.field and self._test == "~" else self._name == name

    def _has_an_id(self, value: Any) -> bool:
        return bool(self._ids) and any(
            leaf in self._ids for leaf in _leaves(value) if type(leaf) is str
        )


def by_name(conditions: Iterable[Condition], topics: Iterable[str]) -> list[Condition]:
    """Those that need to learn from `chat.events` to filter these topics."""
    of_chat = any(topic != EVENTS.name and not topic.startswith("sc2.") for topic in topics)
    return [condition for condition in conditions if condition.may_be_a_name and of_chat]


async def learn_names(
    backend: Backend, conditions: list[Condition], span: Span, key: str | None
) -> None:
    if conditions:
        async with aclosing(backend.read([EVENTS.name], span, key=key)) as entries:
            async for entry in entries:
                event = decode(entry.payload)
                for condition in conditions:
                    condition.learn(event)


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield value
