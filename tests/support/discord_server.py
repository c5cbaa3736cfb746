"""A loopback server with as much of Discord's REST API and gateway as a bot needs."""

import asyncio
import json
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from aiohttp import WSMsgType, web

from tests.support.waiting import until

GUILD, OTHER_GUILD = "4194304", "8388608"  # on shards 1 and 0 of two
GENERAL, STAFF, NEWS, THREAD, DM, ELSEWHERE = "10", "11", "12", "13", "14", "20"
OWNER, OWNER_DM = "5", "15"
ADA, EVE = "900000000000000001", "900000000000000002"
BOTS = {
    "token-of-ada": {"id": ADA, "username": "Ada"},
    "token-of-eve": {"id": EVE, "username": "Eve"},
}
_VIEW, _SEND, _HISTORY, _IN_THREADS, MODERATOR = 1 << 10, 1 << 11, 1 << 16, 1 << 38, 1 << 13
_NOW = "2026-01-01T00:00:00+00:00"


def person(number):
    bot = next((bot for bot in BOTS.values() if bot["id"] == str(number)), None)
    name = bot["username"] if bot else f"user{number}"
    return {
        "id": str(number),
        "username": name,
        "discriminator": "0",
        "avatar": None,
        "bot": bool(bot),
    }


def _guild_of(channel):
    return None if channel in (DM, OWNER_DM) else OTHER_GUILD if channel == ELSEWHERE else GUILD


def _json(content, status=200, **headers):
    # discord.py reads JSON only under exactly this type, with no charset.
    headers = {"Content-Type": "application/json", **headers}
    return web.Response(body=json.dumps(content).encode(), status=status, headers=headers)


class Session:
    def __init__(self, bot, shard):
        self.bot, self.shard, self.socket, self.events = bot, shard, None, []

    def covers(self, guild):
        return (int(guild or 0) >> 22) % self.shard[1] == self.shard[0]

    async def dispatch(self, name, data):
        self.events.append({"op": 0, "t": name, "s": len(self.events) + 1, "d": data})
        if self.socket is not None and not self.socket.closed:
            await self.socket.send_json(self.events[-1])


class DiscordServer:
    """Tests call it from their own thread."""

    def __init__(self):
        self.messages = defaultdict(list)  # by channel
        self.posts, self.attempts, self.reactions, self.typing = [], [], [], []
        self.commands, self.answers, self.sessions = [], [], {}
        self.failures = []  # for the next posts, each a status and an error code
        self.after_post = lambda: None
        self.shards, self.close_with, self.honours_nonces, self.resumed = 1, None, True, 0
        self._ids, self._nonces = count(), {}

    # What people do.

    def say(self, text, channel=GENERAL, author=1, mentions=(), age=0, deliver=1, **more):
        message = self._message(channel, text, author, mentions, age) | more
        self.messages[channel].append(message)
        for _ in range(deliver):
            self.dispatch("MESSAGE_CREATE", message)
        return message["id"]

    def mention(self, text="hello", bot=ADA, **options):
        return self.say(f"<@{bot}> {text}", mentions=[bot], **options)

    def command(self, name, user=1, permissions=0, options=()):
        """Use a slash command, and return its answer."""
        before, number = len(self.answers), str(next(self._ids) + 1)
        interaction = {
            "id": number, "application_id": ADA, "type": 2, "token": number, "version": 1,
            "guild_id": GUILD, "channel": self._channel(GENERAL, "general"), "locale": "en-US",
            "member": self._member(user) | {"permissions": str(permissions)},
            "attachment_size_limit": 10**7, "entitlements": [],
            "data": {"id": "1", "name": name, "type": 1, "options": list(options)},
        }  # fmt: skip
        self.dispatch("INTERACTION_CREATE", interaction)
        until(lambda: len(self.answers) > before)
        return self.answers[-1]

    def dispatch(self, name, data):
        self._call(self._dispatch(name, data))

    def drop_sockets(self, resumable):
        async def drop():
            sessions = list(self.sessions.values())
            if not resumable:
                self.sessions.clear()
            for session in sessions:
                await session.socket.close(code=4000)

        self._call(drop())

    # The gateway.

    async def _dispatch(self, name, data):
        for session in list(self.sessions.values()):
            if session.covers(data.get("guild_id")):
                await session.dispatch(name, data)

    async def _gateway(self, request):
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41_250}})
        async for frame in socket:
            packet = frame.json() if frame.type == WSMsgType.TEXT else {"op": None}
            if packet["op"] == 1:
                await socket.send_json({"op": 11})
            elif packet["op"] == 2 and self.close_with:
                await socket.close(code=self.close_with)
            elif packet["op"] == 2:
                await self._identify(socket, packet["d"])
            elif packet["op"] == 6:
                await self._resume(socket, packet["d"])
        return socket

    async def _identify(self, socket, hello):
        session = Session(BOTS[hello["token"]]["id"], hello.get("shard", [0, 1]))
        name = f"{session.bot}/{session.shard[0]}"
        session.socket, self.sessions[name] = socket, session
        guilds = [guild for guild in (GUILD, OTHER_GUILD) if session.covers(guild)]
        ready = {
            "v": 10, "user": person(session.bot), "session_id": name, "shard": session.shard,
            "guilds": [{"id": guild, "unavailable": True} for guild in guilds],
            "resume_gateway_url": self.gateway, "application": {"id": session.bot, "flags": 0},
        }  # fmt: skip
        await session.dispatch("READY", ready)
        for guild in guilds:
            await session.dispatch("GUILD_CREATE", self._guild(guild, session.bot))

    async def _resume(self, socket, wish):
        session = self.sessions.get(wish["session_id"])
        if session is None:
            await socket.send_json({"op": 9, "d": False})
            return
        for event in session.events[wish["seq"] :]:
            await socket.send_json(event)
        session.socket = socket
        self.resumed += 1
        await session.dispatch("RESUMED", {})

    def _guild(self, guild, bot):
        everyone = {"id": guild, "name": "@everyone", "colors": {"primary_color": 0}}
        everyone["permissions"] = str(_VIEW | _SEND | _HISTORY | _IN_THREADS)
        staff = [_overwrite(guild, 0, deny=_VIEW), _overwrite(bot, 1, allow=_VIEW)]
        channels = [
            self._channel(GENERAL, "general"),
            self._channel(STAFF, "staff", staff),
            self._channel(NEWS, "news", [_overwrite(guild, 0, deny=_SEND)]),
        ]
        state = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": _NOW}
        thread = self._channel(THREAD, "a thread") | {
            "type": 11, "parent_id": GENERAL, "owner_id": "1", "message_count": 0,
            "member_count": 1, "thread_metadata": state,
        }  # fmt: skip
        return {
            "id": guild, "name": "Test", "owner_id": OWNER, "member_count": 9, "unavailable": False,
            "roles": [everyone], "members": [self._member(bot)],
            "channels": channels if guild == GUILD else [self._channel(ELSEWHERE, "elsewhere")],
            "threads": [thread] if guild == GUILD else [],
        }  # fmt: skip

    def _channel(self, channel, name, overwrites=()):
        last = self.messages[channel][-1]["id"] if self.messages[channel] else None
        return {
            "id": channel, "name": name, "type": 0, "position": 0, "guild_id": _guild_of(channel),
            "permission_overwrites": list(overwrites), "last_message_id": last,
        }  # fmt: skip

    def _member(self, user):
        return {"user": person(user), "roles": [], "joined_at": _NOW, "flags": 0}

    def _message(self, channel, text, author, mentions=(), age=0):
        moment = time.time() - age
        snowflake = (int(moment * 1000) - 1_420_070_400_000) << 22 | next(self._ids)
        message = {
            "id": str(snowflake), "channel_id": channel, "content": text, "author": person(author),
            "timestamp": datetime.fromtimestamp(moment, UTC).isoformat(), "edited_timestamp": None,
            "mentions": [person(user) for user in mentions], "mention_roles": [], "type": 0,
            "attachments": [], "embeds": [], "pinned": False, "tts": False,
            "mention_everyone": False,
        }  # fmt: skip
        if guild := _guild_of(channel):
            message |= {"guild_id": guild, "member": self._member(author)}
        return message

    # REST.

    async def _rest(self, request):
        bot = BOTS.get(request.headers.get("Authorization", "").removeprefix("Bot "))
        match request.method, request.path.split("/")[1:]:
            case "POST", ["interactions", number, _, "callback"]:
                body = await request.json()
                self.answers += [body["data"]] if body["type"] == 4 else []
                return _json({"interaction": {"id": number, "type": 2}})
            case "POST", ["webhooks", _, _]:
                self.answers.append(await request.json())
                return _json(self._message(GENERAL, "", ADA))
            case _ if bot is None:
                return _json({"message": "401: Unauthorized", "code": 0}, 401)
            case "GET", ["users", "@me"]:
                return _json(person(bot["id"]))
            case "GET", ["oauth2", "applications", "@me"]:
                flags = {"bot_public": False, "bot_require_code_grant": False, "icon": None}
                texts = dict.fromkeys(["name", "description", "verify_key"], "")
                return _json({"id": bot["id"], "owner": person(OWNER), **flags, **texts})
            case "GET", ["gateway", "bot"]:
                limit = {"total": 1000, "remaining": 999, "reset_after": 0, "max_concurrency": 1}
                return _json(
                    {"url": self.gateway, "shards": self.shards, "session_start_limit": limit}
                )
            case "PUT", ["applications", _, "commands"]:
                self.commands = await request.json()
                return _json([])
            case "POST", ["users", "@me", "channels"]:
                return _json({"id": OWNER_DM, "type": 1, "recipients": [person(OWNER)]})
            case "POST", ["channels", channel, "typing"]:
                self.typing.append(channel)
            case "PUT", ["channels", _, "messages", message, "reactions", emoji, "@me"]:
                self.reactions.append((message, emoji))
            case "GET", ["channels", channel, "messages"]:
                after = int(request.query.get("after", 0))
                found = [m for m in self.messages[channel] if int(m["id"]) > after]
                return _json(found[::-1][: int(request.query["limit"])])
            case "POST", ["channels", channel, "messages"]:
                return await self._post(bot["id"], channel, await request.json())
            case _:
                return _json({"message": "404: Not Found", "code": 0}, 404)
        return web.Response(status=204)

    async def _post(self, bot, channel, body):
        self.attempts.append(body)
        if self.failures:
            status, code = self.failures.pop(0)
            return _json(
                {"message": "no", "code": code, "retry_after": 0.1}, status, Via="1.1 test"
            )
        reference = body.get("message_reference", {})
        known = {message["id"] for message in self.messages[channel]}
        gone = reference and str(reference["message_id"]) not in known
        too_long = len(body["content"]) > 2000 or len(body["nonce"]) > 25
        if too_long or (gone and reference.get("fail_if_not_exists", True)):
            return _json({"message": "Invalid Form Body", "code": 50035}, 400)
        if self.honours_nonces and body.get("enforce_nonce") and body["nonce"] in self._nonces:
            return _json(self._nonces[body["nonce"]])
        message = self._nonces[body["nonce"]] = self._message(channel, body["content"], bot)
        if reference and not gone:
            message |= {"type": 19, "message_reference": reference}
        self.messages[channel].append(message)
        self.posts.append(body | {"channel": channel, "bot": bot, "id": message["id"]})
        self.after_post()
        await self._dispatch("MESSAGE_CREATE", message)
        return _json(message)

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _start(self):
        app = web.Application()
        app.router.add_get("/gateway", self._gateway)
        app.router.add_route("*", "/{path:.*}", self._rest)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        port = self._runner.addresses[0][1]
        self.api, self.gateway = f"http://127.0.0.1:{port}", f"ws://127.0.0.1:{port}/gateway"


def _overwrite(target, kind, allow=0, deny=0):
    return {"id": target, "type": kind, "allow": str(allow), "deny": str(deny)}


@contextmanager
def discord_server():
    server = DiscordServer()
    server._loop = asyncio.new_event_loop()
    threading.Thread(target=server._loop.run_forever, daemon=True).start()
    server._call(server._start())
    try:
        yield server
    finally:
        server._call(server._runner.cleanup())
        server._loop.call_soon_threadsafe(server._loop.stop)
