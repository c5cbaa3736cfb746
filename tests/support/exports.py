"""Small DiscordChatExporter files."""

import json
from datetime import UTC, datetime, timedelta

_START = datetime(2026, 1, 5, 12, tzinfo=UTC)


def user(number, name=None):
    return {"id": str(number), "name": name or f"user{number}", "isBot": False}


def message(number, second, author=1, content="hello", mentions=(), **more):
    return {
        "id": str(number),
        "type": "Default",
        "timestamp": (_START + timedelta(seconds=second)).isoformat(),
        "content": content,
        "author": user(author),
        "mentions": [user(n) if isinstance(n, int) else user(999, n) for n in mentions],
        **more,
    }


def export(path, messages, guild="1", **channel):
    channel = {"id": "10", "type": "GuildTextChat", "name": "general"} | channel
    content = {"guild": {"id": guild, "name": "Test"}, "channel": channel, "messages": messages}
    path.write_text(json.dumps(content), encoding="utf-8")
    return path
