"""A loopback server with as much of Discord's REST API and gateway as a bot needs."""

import asyncio
import json
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import formatdate
from itertools import count

from aiohttp import WSMsgType, web

from tests.support.waiting import until

GUILD, OTHER_GUILD = "4194304", "8388608"  # on shards 1 and 0 of two
GENERAL, STAFF, NEWS, THREAD, DM, ELSEWHERE = "10", "11", "12", "13", "14", "20"
FORUM, NO_HISTORY, ADULTS = "16", "17", "18"
MUTED, MEMBERS, MODERATORS = "31", "32", "33"  # roles
SOLVED, URGENT = "41", "42"  # the forum's tags
PARTY = "700000000000000001"  # a custom emoji
OWNER, OWNER_DM = "5", "15"
ADA, EVE = "900000000000000001", "900000000000000002"
BOTS = {
    "token-of-ada": {"id": ADA, "username": "Ada"},
    "token-of-eve": {"id": EVE, "username": "Eve"},
}
VIEW, SEND, HISTORY, _IN_THREADS, MODERATOR = 1 << 10, 1 << 11, 1 << 16, 1 << 38, 1 << 13
_REACT = 1 << 6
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


async def _body_of(request):
    """With a file attached, the JSON is one part of a form."""
    if request.content_type == "multipart/form-data":
        return json.loads((await request.post())["payload_json"])
    return await request.json()


def _error(status, code, message):
    return _json({"message": message, "code": code}, status)


def _is_valid_command(command, top=True):
    """The limits on a command, or on one of its options."""
    options = command.get("options", [])
    if top and command["type"] == 3:
        return len(command["name"]) <= 32 and not command.get("description") and not options
    required = [option.get("required", False) for option in options]
    return (
        re.fullmatch(r"[-_a-z0-9]{1,32}", command["name"])
        and 1 <= len(command["description"]) <= 100
        and len(options) <= 25
        and required == sorted(required, reverse=True)
        and all(_is_valid_command(option, top=False) for option in options)
    )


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
        self.requests, self.files, self.unavailable = [], {}, set()
        self.guilds = [GUILD, OTHER_GUILD]
        self.before_download = lambda: None
        self.roles, self.nicknames, self.outsiders = {}, {}, set()  # by user id
        self.behind = 0  # seconds by which its clock is behind this machine's
        self._ids, self._nonces = count(), {}
        staff = [overwrite(GUILD, deny=VIEW), overwrite(MODERATORS, allow=VIEW)]
        staff += [overwrite(bot["id"], allow=VIEW, member=True) for bot in BOTS.values()]
        self.channels = {}
        self._add(GENERAL, "general", [overwrite(MUTED, deny=VIEW | SEND)], topic="Anything goes")
        self._add(STAFF, "staff", staff)
        self._add(NEWS, "news", [overwrite(GUILD, deny=SEND)])
        tags = [
            {"id": tag, "name": name, "moderated": False, "emoji_id": None, "emoji_name": None}
            for tag, name in ((SOLVED, "✅ Solved"), (URGENT, "Not solved"))
        ]
        self._add(FORUM, "help", type=15, topic="Say which version you run", available_tags=tags)
        self._add(NO_HISTORY, "tickets", [overwrite(GUILD, deny=HISTORY)])
        self._add(ADULTS, "adults", nsfw=True)
        self._add(ELSEWHERE, "elsewhere")
        self._add_thread(THREAD, "a thread", GENERAL)

    # What people do.

    def say(
        self, text, channel=GENERAL, author=1, mentions=(), age=0, deliver=1, reply_to=None, **more
    ):
        message = self._message(channel, text, author, mentions, age) | more
        if reply_to:
            link = {"type": 0, "message_id": reply_to, "channel_id": channel}
            message |= {"type": 19, "message_reference": link}
        self.messages[channel].append(message)
        for _ in range(deliver):
            self.dispatch("MESSAGE_CREATE", self._over_gateway(message))
        return message["id"]

    def edit(self, message, deliver=True, **changes):
        """Only a change of content is marked as an edit."""
        found = self._find(message)
        found |= changes
        if "content" in changes:
            found["edited_timestamp"] = datetime.now(UTC).isoformat()
        if deliver:
            self.dispatch("MESSAGE_UPDATE", self._over_gateway(found))
        if deliver and "pinned" in changes:
            self.dispatch("CHANNEL_PINS_UPDATE", self._where(found["channel_id"]))

    def delete(self, message, deliver=True):
        found = self._find(message)
        self.messages[found["channel_id"]].remove(found)
        if deliver:
            self.dispatch("MESSAGE_DELETE", {"id": message} | self._where(found["channel_id"]))

    def delete_channel(self, channel, deliver=True):
        gone = self.channels.pop(channel)
        if deliver:
            self.dispatch("THREAD_DELETE" if "thread_metadata" in gone else "CHANNEL_DELETE", gone)

    def set_overwrites(self, channel, *rules, deliver=True):
        self.channels[channel]["permission_overwrites"] = list(rules)
        if deliver:
            self.dispatch("CHANNEL_UPDATE", self._channel(channel))

    def add_channel(self, channel, name, *rules):
        self._add(channel, name, rules)
        self.dispatch("CHANNEL_CREATE", self._channel(channel))

    def start_thread(self, title, text, parent=FORUM, age=0, deliver=True, **more):
        """A forum post, or a thread on a new message. Either has its opening post's id."""
        opener = self._message(parent, text, 1, age=age) | more
        thread = opener["id"]
        self._add_thread(thread, title, parent)
        if parent == FORUM:
            self.messages[thread].append(opener | {"channel_id": thread})
        else:
            self.messages[parent].append(opener)
            link = {"type": 0, "message_id": thread, "channel_id": parent}
            self.say("", thread, age=age, deliver=0, type=21, message_reference=link)
        if deliver:
            self.dispatch("THREAD_CREATE", self._channel(thread))
        return thread

    def tag(self, post, *tags, archived=False):
        self.channels[post]["applied_tags"] = list(tags)
        self.channels[post]["thread_metadata"]["archived"] = archived
        self.dispatch("THREAD_UPDATE", self._channel(post))

    def react(self, message, emoji, user=1):
        found = self._find(message)
        which = {"message_id": message, "message_author_id": found["author"]["id"], "burst": False}
        what = {"user_id": str(user), "emoji": {"id": None, "name": emoji}, "type": 0}
        self.dispatch("MESSAGE_REACTION_ADD", self._where(found["channel_id"]) | which | what)

    def attachment(self, name, content, content_type="text/plain; charset=utf-8"):
        self.files[name] = content
        links = dict.fromkeys(["url", "proxy_url"], f"{self.api}/files/{name}")
        number, size = str(next(self._ids) + 1), len(content)
        return {"id": number, "size": size, "filename": name, "content_type": content_type, **links}

    def rename(self, user, nickname):
        self.nicknames[user] = nickname
        self.dispatch("GUILD_MEMBER_UPDATE", self._member(user) | {"guild_id": GUILD})

    def set_available(self, guild, available):
        if available:
            self.unavailable.discard(guild)
            for session in [s for s in self.sessions.values() if s.covers(guild)]:
                self._call(session.dispatch("GUILD_CREATE", self._guild(guild, session.bot)))
        else:
            self.dispatch("GUILD_DELETE", {"id": guild, "guild_id": guild, "unavailable": True})
            self.unavailable.add(guild)

    def mention(self, text="hello", bot=ADA, **options):
        return self.say(f"<@{bot}> {text}", mentions=[bot], **options)

    def command(self, name, user=1, permissions=0, options=(), channel=GENERAL):
        """Use a slash command, and return its answer."""
        data = {"name": name, "type": 1, "options": list(options)}
        return self._interact(data, user, permissions, channel)[-1]

    def use(self, path, user=1, channel=GENERAL, **values):
        """Use a command as a client would, from what was registered. Returns all that it says."""
        name, *inner = path.split()
        declared = next(c for c in self.commands if (c["name"], c["type"]) == (name, 1))
        if inner:
            declared = next(o for o in declared["options"] if o["name"] == inner[0])
        known = {option["name"]: option for option in declared.get("options", ())}
        assert {n for n, option in known.items() if option["required"]} <= values.keys()
        options, resolved = [], defaultdict(dict)
        for option, value in values.items():
            kind = known[option]["type"]
            options.append({"name": option, "type": kind, "value": value})
            assert kind != 3 or len(value) <= known[option]["max_length"]
            if kind == 6:
                resolved["users"][value] = person(value)
                resolved["members"][value] = self._member(value) | {"permissions": "0"}
        options = [{"name": inner[0], "type": 1, "options": options}] if inner else options
        data = {"name": name, "type": 1, "options": options, "resolved": resolved}
        return self._as_member(data, user, channel)

    def use_on(self, target, path, user=1):
        """As `use`, with a channel picked for its `channel` option."""
        name, inner = path.split()
        options = [{"name": "channel", "type": 7, "value": target}]
        data = {
            "name": name,
            "type": 1,
            "options": [{"name": inner, "type": 1, "options": options}],
        }
        resolved = {"channels": {target: self._channel(target) | {"permissions": "0"}}}
        return self._as_member(data | {"resolved": resolved}, user, GENERAL)

    def use_menu(self, message, user=1, name="Why it spoke or not"):
        """Use a command in a message's context menu."""
        assert any((c["name"], c["type"]) == (name, 3) for c in self.commands)
        found = self._find(message)
        data = {"name": name, "type": 3, "target_id": message}
        resolved = {"messages": {message: self._over_rest(found)}}
        return self._as_member(data | {"resolved": resolved}, user, found["channel_id"])

    def _as_member(self, data, user, channel):
        rules = self.channels[channel].get("permission_overwrites", ())
        here = any(rule["id"] == str(user) and int(rule["allow"]) & MODERATOR for rule in rules)
        moderates = here or MODERATORS in self.roles.get(str(user), ())
        answers = self._interact(data, user, MODERATOR * moderates, channel)
        assert all(answer["flags"] & 64 for answer in answers)  # seen by them alone
        assert all(answer["allowed_mentions"] == {"parse": []} for answer in answers)
        return "\n".join(answer["content"] for answer in answers)

    def _interact(self, data, user, permissions, channel):
        before, number = len(self.answers), str(next(self._ids) + 1)
        interaction = {
            "id": number, "application_id": ADA, "type": 2, "token": number, "version": 1,
            "guild_id": GUILD, "channel": self._channel(channel), "locale": "en-US",
            "member": self._member(user) | {"permissions": str(permissions)},
            "attachment_size_limit": 10**7, "entitlements": [], "data": {"id": "1"} | data,
        }  # fmt: skip
        self.dispatch("INTERACTION_CREATE", interaction)
        until(lambda: len(self.answers) > before)
        return self.answers[before:]

    def answer_to(self, message):
        """Waits for the post that replies to a message."""

        def replies(post):
            return str(post.get("message_reference", {}).get("message_id")) == message

        return until(lambda: list(filter(replies, list(self.posts))))[0]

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
            if session.covers(guild := data.get("guild_id")) and guild not in self.unavailable:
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
        guilds = [guild for guild in self.guilds if session.covers(guild)]
        ready = {
            "v": 10, "user": person(session.bot), "session_id": name, "shard": session.shard,
            "guilds": [{"id": guild, "unavailable": True} for guild in guilds],
            "resume_gateway_url": self.gateway, "application": {"id": session.bot, "flags": 0},
        }  # fmt: skip
        await session.dispatch("READY", ready)
        for guild in guilds:
            if guild not in self.unavailable:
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

    # Servers, channels and messages, as Discord writes them.

    def _add(self, channel, name, overwrites=(), **more):
        self.channels[channel] = {
            "id": channel, "name": name, "type": 0, "position": 0, "guild_id": _guild_of(channel),
            "permission_overwrites": list(overwrites), **more,
        }  # fmt: skip

    def _add_thread(self, thread, name, parent):
        state = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": _NOW}
        counts = {"owner_id": "1", "message_count": 0, "member_count": 1}
        self._add(thread, name, type=11, parent_id=parent, thread_metadata=state, **counts)

    def _guild(self, guild, bot):
        roles = [(guild, "@everyone", VIEW | SEND | HISTORY | _IN_THREADS | _REACT)]
        roles += [(MUTED, "Muted", 0), (MEMBERS, "Members", 0), (MODERATORS, "Mods", MODERATOR)]
        listed = [self._channel(c) for c in list(self.channels) if _guild_of(c) == guild]
        threads = [channel for channel in listed if "thread_metadata" in channel]
        return {
            "id": guild, "name": "Test", "owner_id": OWNER, "member_count": 9, "unavailable": False,
            "roles": [
                {"id": role, "name": name, "permissions": str(may), "colors": {"primary_color": 0}}
                | {"mentionable": role == MODERATORS}
                for role, name, may in roles
            ],
            "members": [self._member(bot)],
            "emojis": [{"id": PARTY, "name": "party", "available": True, "roles": []}],
            "channels": [channel for channel in listed if channel not in threads],
            "threads": [t for t in threads if not t["thread_metadata"]["archived"]],
        }  # fmt: skip

    def _channel(self, channel):
        last = self.messages[channel][-1]["id"] if self.messages[channel] else None
        return self.channels[channel] | {"last_message_id": last}

    def _member(self, user):
        roles, nick = self.roles.get(str(user), []), self.nicknames.get(str(user))
        return {"user": person(user), "roles": roles, "nick": nick, "joined_at": _NOW, "flags": 0}

    def _denies(self, channel, permission):
        """To everyone, which is all that the bots' refusals here turn on."""
        own = self.channels.get(channel, {})
        rules = self.channels.get(own.get("parent_id"), own).get("permission_overwrites", ())
        return any(rule["id"] == GUILD and int(rule["deny"]) & permission for rule in rules)

    def _find(self, message, channel=None):
        channels = [self.messages[channel]] if channel else list(self.messages.values())
        return next((m for held in channels for m in held if m["id"] == str(message)), None)

    def _where(self, channel):
        return {"channel_id": channel} | ({"guild_id": g} if (g := _guild_of(channel)) else {})

    def _over_rest(self, message):
        """With the message that it replies to, one level deep, and no server or member."""
        if message["type"] not in (19, 21):
            return message
        link = message["message_reference"]
        parent = self._find(link["message_id"], str(link["channel_id"]))
        return message | {"referenced_message": parent}

    def _over_gateway(self, message):
        sent = self._over_rest(message) | self._where(message["channel_id"])
        if "guild_id" in sent:
            sent["member"] = self._member(message["author"]["id"])
            del sent["member"]["user"]
        return sent

    def _message(self, channel, text, author, mentions=(), age=0):
        moment = time.time() - self.behind - age
        snowflake = (int(moment * 1000) - 1_420_070_400_000) << 22 | next(self._ids)
        return {
            "id": str(snowflake), "channel_id": channel, "content": text, "author": person(author),
            "timestamp": datetime.fromtimestamp(moment, UTC).isoformat(), "edited_timestamp": None,
            "mentions": [person(user) for user in mentions], "mention_roles": [], "type": 0,
            "attachments": [], "embeds": [], "pinned": False, "tts": False,
            "mention_everyone": False,
        }  # fmt: skip

    # REST.

    async def _rest(self, request):
        bot = BOTS.get(request.headers.get("Authorization", "").removeprefix("Bot "))
        self.requests.append(f"{request.method} {request.path}")
        match request.method, request.path.split("/")[1:]:
            case "POST", ["interactions", number, _, "callback"]:
                body = await request.json()
                self.answers += [body["data"]] if body["type"] == 4 else []
                return _json({"interaction": {"id": number, "type": 2}})
            case "POST", ["webhooks", _, _]:
                body = await _body_of(request)
                if len(body["content"]) > 2000:
                    return _error(400, 50035, "Invalid Form Body")
                message = self._message(GENERAL, body["content"], ADA) | {"flags": body["flags"]}
                await self._dispatch("MESSAGE_CREATE", self._over_gateway(message))
                self.answers.append(body)
                return _json(message)
            case "GET", ["files", name] if name in self.files:
                await asyncio.to_thread(self.before_download)
                return web.Response(body=self.files[name])
            case "GET", ["files", _]:
                return web.Response(status=404)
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
                if not all(map(_is_valid_command, commands := await request.json())):
                    return _error(400, 50035, "Invalid Form Body")
                self.commands = commands
                return _json([])
            case "POST", ["users", "@me", "channels"]:
                return _json({"id": OWNER_DM, "type": 1, "recipients": [person(OWNER)]})
            case "GET", ["guilds", _, "members", user] if user in self.outsiders:
                return _error(404, 10007, "Unknown Member")
            case "GET", ["guilds", _, "members", user]:
                return _json(self._member(user))
            case _, ["channels", channel, *_] if (
                _guild_of(channel) and channel not in self.channels
            ):
                return _error(404, 10003, "Unknown Channel")
            case "GET", ["channels", channel]:
                return _json(self._channel(channel))
            case "POST", ["channels", channel, "typing"]:
                self.typing.append(channel)
            case "GET", ["channels", channel, "messages"]:
                return _json([self._over_rest(m) for m in self._page(channel, request.query)])
            case "GET", ["channels", channel, "messages", "pins"]:
                pinned = [m for m in self._page(channel, {"limit": 999}) if m["pinned"]]
                items = [{"pinned_at": _NOW, "message": message} for message in pinned]
                return _json({"items": items[:50], "has_more": len(items) > 50})
            case _, ["channels", channel, "messages", _, *_] if self._denies(channel, HISTORY):
                return _error(403, 50001, "Missing Access")
            case _, ["channels", channel, "messages", one, *_] if not self._find(one, channel):
                return _error(404, 10008, "Unknown Message")
            case "GET", ["channels", channel, "messages", message]:
                return _json(self._over_rest(self._find(message, channel)))
            case "PUT", ["channels", _, "messages", message, "reactions", emoji, "@me"]:
                if emoji.isascii() and emoji.removeprefix(":") != f"party:{PARTY}":
                    return _error(400, 10014, "Unknown Emoji")
                self.reactions.append((message, emoji))
            case "POST", ["channels", channel, "messages"]:
                return await self._post(bot["id"], channel, await request.json())
            case _:
                return _json({"message": "404: Not Found", "code": 0}, 404)
        return web.Response(status=204)

    def _page(self, channel, query):
        """Newest first. With `after`, the page is that of the messages just after it."""
        after, before = int(query.get("after", 0)), int(query.get("before", 2**64))
        held = [] if self._denies(channel, HISTORY) else self.messages[channel]
        found = sorted(
            (m for m in held if after < int(m["id"]) < before), key=lambda m: int(m["id"])
        )
        limit = int(query["limit"])
        return (found[:limit] if "after" in query else found[-limit:])[::-1]

    async def _post(self, bot, channel, body):
        self.attempts.append(body)
        if self.failures:
            status, code = self.failures.pop(0)
            return _json(
                {"message": "no", "code": code, "retry_after": 0.1}, status, Via="1.1 test"
            )
        reference = body.get("message_reference", {})
        if reference and self._denies(channel, HISTORY):
            return _error(400, 160002, "Cannot reply without permission to read message history")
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
        await self._dispatch("MESSAGE_CREATE", self._over_gateway(message))
        return _json(message)

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _start(self):
        async def date(_, response):
            response.headers["Date"] = formatdate(time.time() - self.behind, usegmt=True)

        app = web.Application()
        app.on_response_prepare.append(date)
        app.router.add_get("/gateway", self._gateway)
        app.router.add_route("*", "/{path:.*}", self._rest)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        port = self._runner.addresses[0][1]
        self.api, self.gateway = f"http://127.0.0.1:{port}", f"ws://127.0.0.1:{port}/gateway"


def overwrite(target, allow=0, deny=0, member=False):
    return {"id": target, "type": int(member), "allow": str(allow), "deny": str(deny)}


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
