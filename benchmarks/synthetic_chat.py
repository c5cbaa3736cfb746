"""Seeded chat with the shape of a real server's, in DiscordChatExporter's layout."""

import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

CHARACTER_ID = "900000000000000000"
_START = datetime(2026, 1, 5, tzinfo=UTC)
_WORDS = re.findall(
    r"\w+",
    "the a to it is and you that of in for on with this but have not just can what how my when "
    "driver kernel update boot disk screen window server patch build error config package network "
    "weekend coffee music game match ladder map recipe oven train photo camera ticket print cable",
)
_VOCABULARY = _WORDS + [first + second for first in _WORDS for second in _WORDS]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))


def _user(number: int) -> dict[str, Any]:
    name = "Pip" if number == 0 else f"member{number}"
    return {
        "id": str(int(CHARACTER_ID) + number),
        "name": name.lower(),
        "discriminator": "0000",
        "nickname": name,
        "color": None,
        "isBot": number == 0,
        "roles": [],
        "avatarUrl": "",
    }


def messages(
    count: int, direct_share: float = 0.02, mean_gap: float = 10, seed: int = 1
) -> Iterator[dict[str, Any]]:
    """A tenth are replies, a tenth mention someone, and `direct_share` mention the character."""
    chance, at = random.Random(seed), _START
    for number in range(count):
        at += timedelta(seconds=chance.expovariate(1 / mean_gap))
        crowd = number // 200 % 40 * 5  # the people present change over time
        kind = chance.random()
        mentioned = [0] if kind < direct_share else []
        mentioned += [crowd + chance.randint(1, 15)] if kind > 0.9 else []
        message = {
            "id": str(10**18 + number),
            "type": "Default",
            "timestamp": at.isoformat(timespec="milliseconds"),
            "timestampEdited": None,
            "isPinned": False,
            "content": " ".join(
                chance.choices(_VOCABULARY, cum_weights=_ZIPF, k=chance.randint(2, 22))
            ),
            "author": _user(crowd + chance.randint(1, 15)),
            "attachments": [],
            "embeds": [],
            "stickers": [],
            "reactions": [],
            "mentions": [_user(person) for person in mentioned],
        }
        if 0.8 < kind <= 0.9 and number > 5:
            parent = str(10**18 + number - chance.randint(1, 5))
            message |= {"type": "Reply", "reference": {"messageId": parent}}
        yield message


def write_export(path: Path, content: Iterator[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"guild": {"id": "1", "name": "Synthetic"},\n')
        file.write('"channel": {"id": "2", "type": "GuildTextChat", "name": "general"},\n')
        file.write('"messages": [\n')
        for number, message in enumerate(content):
            file.write(("," if number else "") + json.dumps(message, indent=2))
        file.write("]}\n")
    return path
