"""The game clock, which counts loops."""

LOOPS_PER_SECOND = 22.4
LOOPS_PER_MINUTE = 1344


def loops(seconds: float) -> int:
    return round(seconds * LOOPS_PER_SECOND)


def seconds(loop: int) -> int:
    return loop * 60 // LOOPS_PER_MINUTE


def milliseconds(loop: int) -> int:
    return loop * 60_000 // LOOPS_PER_MINUTE


def game_time(loop: int) -> str:
    """As the clock in the game shows it, such as `6:05`."""
    return "{}:{:02}".format(*divmod(seconds(max(loop, 0)), 60))
