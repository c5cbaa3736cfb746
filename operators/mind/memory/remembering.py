"""Stores memories."""

from collections import Counter
from collections.abc import Callable

from reactivex import compose

from quarkmind.model.chat.events import Reaction
from quarkmind.model.chat.topics import Exchange
from quarkmind.model.record import DAY, MINUTE
from quarkmind.model.table import Row, Table
from quarkmind.operators.mind.memory.tables import (
    TAUGHT,
    UNSCORED,
    Memories,
    Memory,
    MemoryProgress,
    Person,
    Post,
    Relationship,
)
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

MOST_RELATIONSHIPS = 20_000
_KEPT_WHEN_FULL = 0.8  # making room ranks every row, so it is done seldom
_MOMENTS, _NAMES, _POSTS_WATCHED = 3, 4, 20
_VALUE_HALF_LIFE = 90 * DAY
_EMPTY = MemoryProgress()
_MOST_REACTIONS, _LONGEST_EMOJI = 12, 40
_FOLLOWS_WITHIN = 5 * MINUTE
_SILENCE = 2 * MINUTE


@stage()
def remember_exchanges(memories: Memories, tombstones: Tombstones) -> Operator:
    """Keep each line as an episode, and count it toward the relationship with its author.

    Keyed by server. Keeps a bounded number of memories for each character.
    """

    def keep(exchange: Exchange) -> None:
        if tombstones.cover((exchange.source, *exchange.drawn_from)):
            return
        memory = Memory(
            kind="episode",
            at=exchange.at,
            scope=exchange.scope or exchange.channel,
            channel=exchange.channel,
            speaker=exchange.name,
            own=exchange.role == "own",
            staff=exchange.staff,
            text=exchange.text,
            sources=(exchange.source,),
            drawn_from=exchange.drawn_from,
        )
        number = store_memory(memories, exchange.character, memory, exchange.memory_limit)
        if memory.own:
            progress = progress_of(memories, exchange.character)
            post = Post(exchange.source.message, number, exchange.channel)
            posts = (*progress.posts, post)[-_POSTS_WATCHED:]
            memories.memory_progress[exchange.character] = progress.but(posts=posts)
        else:
            _note_name(memories.people, exchange)
        if exchange.role == "addressed":
            _relate(memories, exchange, number)

    return before(Exchange, keep)


def progress_of(memories: Memories, character: str) -> MemoryProgress:
    return memories.memory_progress.get(character, _EMPTY)


def store_memory(memories: Memories, character: str, memory: Memory, limit: int) -> int:
    """Store a memory and return its number. When full, the least valuable fifth makes way."""
    progress = progress_of(memories, character)
    count = (
        progress.count
        if progress.count < limit
        else _make_room(memories, character, memory.at, limit)
    )
    memories.put(character, progress.next, memory)
    memories.memory_progress[character] = progress.but(next=progress.next + 1, count=count + 1)
    return progress.next


def note_moment(memories: Memories, character: str, number: int, memory: Memory) -> None:
    """Keep a newly scored episode among the moments shared with its author, if it ranks."""
    name = f"{character}/{memory.sources[0].author}"
    if known := memories.relationships.get(name):
        moments = _best(known.moments, memory.weight, number)
        if moments != known.moments:
            memories.relationships[name] = known.but(moments=moments)


def _best(
    moments: tuple[tuple[float, int], ...], importance: float, number: int
) -> tuple[tuple[float, int], ...]:
    others = [moment for moment in moments if moment[1] != number]
    return tuple(sorted([*others, (importance, number)], reverse=True)[:_MOMENTS])


def _make_room(memories: Memories, character: str, at: int, limit: int) -> int:
    def value(number: int) -> tuple[float, int]:
        entry = entries[number]
        return entry.importance * 0.5 ** (max(at - entry.at, 0) / _VALUE_HALF_LIFE), number

    entries = memories.index(character).entries
    numbers = sorted((n for n in entries if entries[n].channel != TAUGHT), key=value)
    taught = len(entries) - len(numbers)
    kept = min(max(int(limit * _KEPT_WHEN_FULL) - taught, limit // 2), len(numbers))
    for number in numbers[: len(numbers) - kept]:
        del memories.memories[f"{character}/{number}"]
    return kept + taught


def drop_oldest(table: Table[Row], most: int, age: Callable[[Row], int]) -> None:
    """Make room in a table that is full."""
    if len(table) >= most:
        for stale in sorted(table, key=lambda name: age(table[name]))[
            : -int(most * _KEPT_WHEN_FULL)
        ]:
            del table[stale]


def _note_name(people: Table[Person], exchange: Exchange) -> None:
    known = people.get(exchange.source.author)
    if known is None:
        drop_oldest(people, MOST_RELATIONSHIPS, lambda row: row.named_at)
    elif known.names[-1] == exchange.name or exchange.at < known.named_at:
        return
    former = [name for name in (known.names if known else ()) if name != exchange.name]
    names = (*former, exchange.name)[-_NAMES:]
    people[exchange.source.author] = Person(names=names, named_at=exchange.at)


def _relate(memories: Memories, exchange: Exchange, number: int) -> None:
    name, at = f"{exchange.character}/{exchange.source.author}", exchange.at
    known = memories.relationships.get(name)
    if known is None:
        drop_oldest(memories.relationships, MOST_RELATIONSHIPS, lambda row: row.last_at)
    known = known or Relationship(first_at=at, last_at=at)
    memories.relationships[name] = known.but(
        last_at=max(at, known.last_at),
        messages=known.messages + 1,
        days=known.days + (at // DAY > known.last_at // DAY),
        moments=known.moments or ((UNSCORED, number),),
    )


@stage()
def note_responses(memories: Memories) -> Operator:
    """Count the replies and reactions to each of a character's latest posts.

    Keyed by server. They are kept on the post's memory, without who gave them.
    """

    def reply(exchange: Exchange) -> None:
        if exchange.role != "addressed":
            return
        for post in reversed(progress_of(memories, exchange.character).posts):
            if post.channel == exchange.channel and exchange.reply_to in (None, post.message):
                memory = memories.memories.get(name := f"{exchange.character}/{post.number}")
                if memory and (exchange.reply_to or exchange.at - memory.at < _FOLLOWS_WITHIN):
                    memories.memories[name] = memory.but(replies=memory.replies + 1)
                return

    def react(reaction: Reaction) -> None:
        for character, progress in memories.memory_progress.items():
            names = (
                f"{character}/{p.number}" for p in progress.posts if p.message == reaction.message
            )
            for name in names:
                if memory := memories.memories.get(name):
                    reactions = (*memory.reactions, reaction.emoji[:_LONGEST_EMOJI])
                    memories.memories[name] = memory.but(reactions=reactions[:_MOST_REACTIONS])

    return compose(before(Exchange, reply), on(Reaction, react))


def response_to(post: Memory, at: int) -> str:
    """What one of its own posts has met by now. Empty while it is too soon to say."""
    met = [f"{emoji} ×{count}" for emoji, count in Counter(post.reactions).items()]
    met += [f"{post.replies} {'reply' if post.replies == 1 else 'replies'}"] * bool(post.replies)
    return ", ".join(met) or "silence" * (at - post.at >= _SILENCE)
