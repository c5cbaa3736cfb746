"""Drops all of a key's rows when it has expired."""

from dataclasses import fields
from typing import Any

from quarkmind.model.provenance import Expired
from quarkmind.operators.stage import Operator, after, stage


@stage()
def clear_expired(tables: Any) -> Operator:
    """The one stage that is given all of a processor's tables. It belongs last."""

    def clear(_: Expired) -> None:
        for table in (getattr(tables, field.name) for field in fields(tables)):
            for name in list(table):
                del table[name]

    return after(Expired, clear)
