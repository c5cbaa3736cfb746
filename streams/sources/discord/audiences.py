"""A server's roles and overwrites, as the audience of each channel."""

from collections import defaultdict
from itertools import count

import discord

from quarkmind.model.chat.audience import Audience, Permission

_MOST_PEOPLE = 2000  # overwrites for single people, in one server; they must fit in a record


def audiences_of(guild: discord.Guild) -> tuple[Audience, ...]:
    """Of each channel that the bot can see.

    The owner and administrators can read everything, and bots are no audience, so their roles and
    the bot's own overwrites are left out.
    """
    if guild.me is None or guild.default_role is None:
        return ()
    roles = [
        role
        for role in sorted(guild.roles, key=lambda role: role.id)
        if not (role.is_default() or role.permissions.administrator or role.is_bot_managed())
    ]
    bits = {role.id: 1 << number for number, role in enumerate(roles)}
    people = defaultdict[int, int](count().__next__)
    granted = {
        name: sum(bits[role.id] for role in roles if getattr(role.permissions, name))
        for name in ("view_channel", "read_message_history", "connect")
    }

    def permission(channel: discord.abc.GuildChannel, name: str) -> Permission:
        if guild.default_role.permissions.administrator:
            return Permission()
        # The public `overwrites` is fifty times slower, and errs where a bit is on both sides.
        bit = discord.Permissions.VALID_FLAGS[name]
        rules = [rule for rule in channel._overwrites if (rule.allow | rule.deny) & bit]
        said = {rule.id: bool(rule.allow & bit) for rule in rules}
        for_all = said.pop(guild.id, None)
        usual = getattr(guild.default_role.permissions, name)
        return Permission(
            everyone=usual if for_all is None else for_all,
            granted=granted[name] if for_all is None and not usual else 0,
            denied=sum(bits.get(target, 0) for target, value in said.items() if not value),
            allowed=sum(bits.get(target, 0) for target, value in said.items() if value),
            people={
                people[rule.id]: said[rule.id]
                for rule in rules
                if rule.is_member() and rule.id not in (guild.owner_id, guild.me.id)
            },
        )

    found, room = [], _MOST_PEOPLE
    for channel in sorted(guild.channels, key=lambda channel: channel.id):
        if isinstance(channel, discord.CategoryChannel):
            continue
        in_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
        needed = ("read_message_history", "connect") if in_voice else ("read_message_history",)
        view, *history = (permission(channel, name) for name in ("view_channel", *needed))
        size = max(len(one.people) for one in (view, *history))
        if channel.permissions_for(guild.me).view_channel and size <= room:
            room -= size
            place = {"channel": str(channel.id), "name": channel.name}
            found.append(
                Audience(age_restricted=channel.is_nsfw(), view=view, history=history, **place)
            )
    return tuple(found)
