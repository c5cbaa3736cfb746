"""Searches the character's library, by words."""

from collections.abc import Mapping

from quarkmind.model.knowledge.records import EVERYWHERE, Lookup, Query, library_of
from quarkmind.operators.mind.tools.built_in import Context, Tool


def _search(context: Context, arguments: Mapping[str, str]) -> Lookup:
    seen = context.seen
    server = seen.id.partition("/")[0]
    return Lookup(
        at=seen.at,
        library=library_of(seen.character, server),
        server=server,
        decision=seen.id,
        query=Query(question=arguments["query"], scopes=(EVERYWHERE, server, seen.channel.id)),
        sources=seen.sources,
    )


TOOL = Tool("Search your documents for more passages.", {"query": "a few key words"}, _search)
