"""The gateway's commands as slash commands. Every answer is seen only by the person who asked."""

import io
from typing import Any

import discord
from discord import Interaction, app_commands

from quarkmind.model.chat.platform import Caller, Command, Host
from quarkmind.streams.sources.discord.places import key_of, readable_by

_LONGEST = 2000
_MOST_MESSAGES = 5


def command_tree(client: discord.Client, host: Host) -> app_commands.CommandTree[discord.Client]:
    tree = app_commands.CommandTree(client)
    groups: dict[str, app_commands.Group] = {}
    for command in host.commands:
        group, _, name = command.name.rpartition(" ")
        slash = _slash_command(name, command, host)
        if command.for_moderators:  # only hides it: a server can override this, so the host checks
            app_commands.guild_only(app_commands.default_permissions(manage_messages=True)(slash))
        if group and group not in groups:
            groups[group] = app_commands.Group(name=group, description=f"The character's {group}.")
            tree.add_command(groups[group])
        (groups[group] if group else tree).add_command(slash)
    return tree


def _slash_command(name: str, command: Command, host: Host) -> app_commands.Command[Any, ..., None]:
    async def with_argument(interaction: Interaction, argument: str) -> None:
        await interaction.response.defer(ephemeral=True)
        await _answer(
            interaction, await host.run_command(command.name, _caller(interaction), argument)
        )

    async def without(interaction: Interaction) -> None:
        await with_argument(interaction, "")

    declare = app_commands.command(name=name, description=command.description)
    if command.argument is None:
        return declare(without)
    app_commands.describe(argument=command.argument.description)(with_argument)
    return declare(app_commands.rename(argument=command.argument.name)(with_argument))


def _caller(interaction: Interaction) -> Caller:
    user, here = interaction.user, interaction.channel_id or 0
    return Caller(
        key=key_of(interaction.guild_id, here),
        channel=str(here),
        user=str(user.id),
        moderator=interaction.permissions.manage_messages,
        readable=set(readable_by(user, here)) if isinstance(user, discord.Member) else {str(here)},
    )


async def _answer(interaction: Interaction, blocks: list[str]) -> None:
    messages: list[str] = []
    for block in map(discord.utils.escape_markdown, blocks):
        if messages and len(joined := f"{messages[-1]}\n\n{block}") <= _LONGEST:
            messages[-1] = joined
        else:
            messages.append(block)
    if len(messages) <= _MOST_MESSAGES and all(len(text) <= _LONGEST for text in messages):
        for text in messages:
            await interaction.followup.send(text, ephemeral=True, suppress_embeds=True)
    else:
        file = discord.File(io.BytesIO("\n\n".join(blocks).encode()), "answer.txt")
        await interaction.followup.send(
            "It is too long for a message, so here it is as a file.", file=file, ephemeral=True
        )
