"""A channel's turns are kept in two rows, of which a message writes the small one."""

from quarkmind.model.record import SECOND
from quarkmind.operators.chat.attention.conversations import (
    MOST_TURNS,
    TURN_LIFE,
    RecentTurns,
    Turn,
)


def say(turns, author, at, to=None):
    turns.add("c", *turns.of("c"), Turn(author, to, at, 0), f"Name{author}")


def held(turns):
    earlier, latest = turns.of("c")
    return [*earlier.turns.values(), *latest]


def test_most_messages_leave_the_large_row_alone_and_none_is_lost():
    turns, versions = RecentTurns({}, {}), []
    for n in range(90):
        say(turns, str(n % 3), n * SECOND)
        assert held(turns)[-1].at == n * SECOND
        assert len({turn.author for turn in held(turns)}) == min(n + 1, 3)
        versions.append(turns.conversations["c"])
    assert len({id(version) for version in versions}) < 15


def test_turns_and_names_go_with_age_and_with_number():
    turns = RecentTurns({}, {})
    for n in range(2 * MOST_TURNS):
        say(turns, str(n), n)
    assert len(held(turns)) == len(turns.conversations["c"].names) == MOST_TURNS
    say(turns, "79", 100)
    say(turns, "79", 100 + TURN_LIFE)
    assert [turn.at for turn in held(turns)] == [100 + TURN_LIFE]
    assert turns.conversations["c"].names == {"name79": "79"}
