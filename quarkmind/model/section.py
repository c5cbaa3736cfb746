"""The base of each table of a character file."""

from pydantic import ConfigDict

from quarkmind.model.record import Record


class Section(Record):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)
