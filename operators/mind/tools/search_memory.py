"""Searches the memories that may be recalled in the asking channel."""

import re
from collections.abc import Mapping

from quarkmind.operators.mind.recollection import Recollection
from quarkmind.operators.mind.tools.built_in import Context, Result, Tool


def _search(context: Context, arguments: Mapping[str, str]) -> Result:
    found = Recollection(context.memories, context.seen, f"{arguments['query']}?")
    found.fill(context.tokens, context.tokens)
    text = re.sub(r"(?m)^> ", "", found.text())  # the whole result is quoted
    return Result(text or "You remember nothing on this.", found.sources)


TOOL = Tool("Search what you remember people saying.", {"query": "a few key words"}, _search)
