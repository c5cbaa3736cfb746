"""The gateway's commands as slash commands. Every answer is seen only by the person who asked."""

import io
from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any, TypeVar

import discord
from discord import Interaction, app_commands

from quarkmind.model.chat.platform import Argument, Caller, Command, Host
from quarkmind.streams.sources.discord.listener import Listener
from quarkmind.streams.sources.discord.places import key_of, readable_by

T = TypeVar("T")

_LONGEST = 2000
_MOST_MESSAGES = 5
_Channel = (
    discord.TextChannel
    | discord.ForumChannel
    | discord.VoiceChannel
    | discord.StageChannel
    | app_commands.AppCommandThread
)
_GROUPS = {
    "alerts": "Where it reports its troubles.",
    "answers": "The saved answers that it cites.",
    "memories": "What it remembers.",
    "memory": "What it holds about you.",
    "mute": "Silence it.",
    "reminders": "Your reminders.",
    "unmute": "End a mute.",
}
_TYPES = {"number": app_commands.Range[int, 0], "channel": _Channel, "person": discord.User}


def command_tree(client: Listener, host: Host) -> app_commands.CommandTree[Listener]:
    tree = app_commands.CommandTree(client)
    groups: dict[str, app_commands.Group] = {}
    for command in host.commands:
        if command.menu:
            tree.add_command(
                _shown_by_rank(_menu_item(command.menu, command, client, host), command)
            )
            if not command.arguments:
                continue
        group, _, name = command.name.rpartition(" ")
        if group and group not in groups:
            groups[group] = app_commands.Group(name=group, description=_GROUPS.get(group, group))
            tree.add_command(_shown_by_rank(groups[group], command))
        if group:
            groups[group].add_command(_slash_command(name, command, host))
        else:
            tree.add_command(_shown_by_rank(_slash_command(name, command, host), command))
    return tree


def _shown_by_rank(item: T, command: Command) -> T:
    """It only hides a command: a server can override this, so the host checks.

    Discord takes it for a whole group, never for one of its members.
    """
    if command.rank == "anyone":
        return item
    return app_commands.guild_only(app_commands.default_permissions(manage_messages=True)(item))


def _slash_command(name: str, command: Command, host: Host) -> app_commands.Command[Any, ..., None]:
    async def run(interaction: Interaction, **given: object) -> None:
        await _run(host, command, interaction, given)

    # The library reads a command's options from its callback's signature.
    first = Parameter("interaction", Parameter.POSITIONAL_OR_KEYWORD, annotation=Interaction)
    vars(run)["__signature__"] = Signature([first, *map(_parameter, command.arguments)])
    app_commands.describe(**{one.name: one.description for one in command.arguments})(run)
    return app_commands.Command(name=name, description=command.description, callback=run)


def _parameter(argument: Argument) -> Parameter:
    text = app_commands.Range[str, 1, argument.longest]
    return Parameter(
        argument.name,
        Parameter.KEYWORD_ONLY,
        annotation=_TYPES.get(argument.kind, text),
        default=Parameter.empty if argument.required else None,
    )


def _menu_item(
    title: str, command: Command, client: Listener, host: Host
) -> app_commands.ContextMenu:
    async def run(interaction: Interaction, message: discord.Message) -> None:
        if command.arguments:
            await _run(host, command, interaction, {command.arguments[0].name: message})
            return
        await interaction.response.defer(ephemeral=True)
        place = client.inbox.usable(client.get_channel(message.channel.id) or message.channel)
        record = await client.inbox.with_context(message, place) if place else None
        caller = _caller(interaction)._replace(message=record)
        await _answer(interaction, await host.run_command(command.name, caller))

    return app_commands.ContextMenu(name=title, callback=run)


async def _run(
    host: Host, command: Command, interaction: Interaction, given: Mapping[str, object]
) -> None:
    await interaction.response.defer(ephemeral=True)
    arguments = {name: str(getattr(v, "id", v)) for name, v in given.items() if v is not None}
    await _answer(
        interaction, await host.run_command(command.name, _caller(interaction), arguments)
    )


def _caller(interaction: Interaction) -> Caller:
    user, here = interaction.user, interaction.channel_id or 0
    caller = Caller(key_of(interaction.guild_id, here), str(here), str(user.id))
    if not isinstance(user, discord.Member):
        return caller._replace(readable={str(here)})
    return caller._replace(
        moderator=interaction.permissions.manage_messages,
        readable=set(readable_by(user, here)),
        server_moderator=user.guild_permissions.manage_messages,
        name=user.display_name,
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
