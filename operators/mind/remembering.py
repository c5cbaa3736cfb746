"""Laying memories down."""

from quarkmind.model.chat.experiences import Exchange
from quarkmind.model.mind.memory import PUBLIC, UNSCORED, Memory, MemoryProgress, Relationship
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.record import DAY
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, on

MOST_RELATIONSHIPS = 20_000
_KEPT_WHEN_FULL = 0.8  # making room ranks every row, so it is done seldom
_MOMENTS = 3
_VALUE_HALF_LIFE = 90 * DAY
_EMPTY = MemoryProgress()


def remember_exchanges(tables: MindTables) -> Operator:
    """Keep each line as an episode, and count it toward the relationship with its author.

    Keyed by server. Keeps a bounded number of memories for each character.
    """

    def keep(exchange: Exchange) -> None:
        if is_erased(tables.tombstones, (exchange.source, *exchange.drawn_from)):
            return
        memory = Memory(
            kind="episode",
            at=exchange.at,
            scope=exchange.channel if exchange.private else PUBLIC,
            channel=exchange.channel,
            speaker=exchange.name,
            own=exchange.role == "own",
            text=exchange.text,
            sources=(exchange.source,),
            drawn_from=exchange.drawn_from,
        )
        number = store_memory(tables, exchange.character, memory, exchange.memory_limit)
        if exchange.role == "addressed":
            _relate(tables, exchange, number)

    return on(Exchange, keep)


def progress_of(tables: MindTables, character: str) -> MemoryProgress:
    return tables.progress.get(character, _EMPTY)


def store_memory(tables: MindTables, character: str, memory: Memory, limit: int) -> int:
    """Store a memory and return its number. When full, the least valuable fifth makes way."""
    shelf = progress_of(tables, character)
    count = shelf.count if shelf.count < limit else _make_room(tables, character, memory.at, limit)
    tables.memories[f"{character}/{shelf.next}"] = memory
    tables.progress[character] = shelf.but(next=shelf.next + 1, count=count + 1)
    return shelf.next


def note_moment(tables: MindTables, character: str, number: int, memory: Memory) -> None:
    """Keep a newly scored episode among the moments shared with its author, if it ranks."""
    name = f"{character}/{memory.sources[0].author}"
    if known := tables.relationships.get(name):
        moments = _best(known.moments, memory.weight, number)
        if moments != known.moments:
            tables.relationships[name] = known.but(moments=moments)


def _best(
    moments: tuple[tuple[float, int], ...], importance: float, number: int
) -> tuple[tuple[float, int], ...]:
    others = [moment for moment in moments if moment[1] != number]
    return tuple(sorted([*others, (importance, number)], reverse=True)[:_MOMENTS])


def _make_room(tables: MindTables, character: str, at: int, limit: int) -> int:
    def value(number: int) -> tuple[float, int]:
        card = cards[number]
        return card.importance * 0.5 ** (max(at - card.at, 0) / _VALUE_HALF_LIFE), number

    cards = tables.memories.index(character).cards
    numbers = sorted(cards, key=value)
    kept = min(int(limit * _KEPT_WHEN_FULL), len(numbers))
    for number in numbers[: len(numbers) - kept]:
        del tables.memories[f"{character}/{number}"]
    return kept


def _relate(tables: MindTables, exchange: Exchange, number: int) -> None:
    name, at = f"{exchange.character}/{exchange.source.author}", exchange.at
    known = tables.relationships.get(name)
    if known is None and len(tables.relationships) >= MOST_RELATIONSHIPS:
        by_age = sorted(tables.relationships, key=lambda row: tables.relationships[row].last_at)
        for stale in by_age[: -int(MOST_RELATIONSHIPS * _KEPT_WHEN_FULL)]:
            del tables.relationships[stale]
    known = known or Relationship(first_at=at, last_at=at)
    tables.relationships[name] = known.but(
        last_at=max(at, known.last_at),
        messages=known.messages + 1,
        days=known.days + (at // DAY > known.last_at // DAY),
        moments=known.moments or ((UNSCORED, number),),
    )
