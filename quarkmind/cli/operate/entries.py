"""Prints the records that `tap` reads."""

import sys
from collections.abc import Sequence

from pydantic_core import to_json

from quarkmind.cli.common.record_lines import record_line
from quarkmind.cli.common.screen import Screen
from quarkmind.model.reading import Entry
from quarkmind.services.operate.conditions import Condition
from quarkmind.services.operate.entries import decode, spell_time, summarise


class EntryPrinter:
    def __init__(self, as_json: bool, conditions: Sequence[Condition]) -> None:
        self._screen = None if as_json else Screen()
        self._conditions = conditions

    def __call__(self, entry: Entry) -> bool:
        """Print the record if it meets the conditions."""
        value = decode(entry.payload)
        if not all(holds(value) for holds in self._conditions):
            return False
        at = entry.event_time(value)
        if self._screen:
            shown = {k: v for k, v in value.items() if k != "at"} if type(value) is dict else value
            place = f"{entry.topic}[{entry.partition}]@{entry.offset} "
            self._screen.line(
                (f"{spell_time(at, 'Z')} ", "dim"), (place, "cyan"), (entry.key, "yellow")
            )
            self._screen.line("    ", summarise(shown))
            self._screen.flush()
        else:
            place = f'"partition":{entry.partition},"offset":{entry.offset},'
            line = record_line(entry.topic, entry.key, at, to_json(value), place.encode())
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        return True
