"""Reading ahead."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item], count: int = 100) -> Iterator[Item]:
    """Make `count` items in one go before handing any on.

    Each step of a long chain of generators runs about twice as fast when it stays in the
    processor's cache for a while.
    """
    source = iter(items)
    while chunk := list(islice(source, count)):
        yield from chunk
