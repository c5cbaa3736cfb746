"""References that a chat client draws for each reader: in their time zone, and only as far as
they may see. They are written as Discord writes them."""

from quarkmind.model.record import SECOND


def channel(channel_id: str) -> str:
    return f"<#{channel_id}>"


def person(person_id: str) -> str:
    return f"<@{person_id}>"


def moment(at: int) -> str:
    return f"<t:{at // SECOND}:f>"
