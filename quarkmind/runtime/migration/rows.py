"""The form in which a migration step sees the rows of one key."""

from collections import defaultdict
from typing import Any, TypeAlias

Rows: TypeAlias = defaultdict[str, dict[str, Any]]
"""Parsed JSON by stored table name and row name. A step edits it in place."""
