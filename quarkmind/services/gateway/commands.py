"""Slash commands. Every answer is seen only by the person who asked."""

import io
from datetime import UTC, datetime

import discord
from discord import Interaction, app_commands

from quarkmind.model.chat.events import Pause
from quarkmind.model.record import SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.disclosure import held_about
from quarkmind.services.chat.explain import explain, message_id
from quarkmind.services.chat.forgetting import forget_person
from quarkmind.sinks.discord.splitting import LONGEST
from quarkmind.streams.sources.discord.listener import Listener
from quarkmind.streams.sources.discord.translate import key_of
from quarkmind.wall_clock import wall_clock


def command_tree(
    client: Listener, backend: Backend, opted_out: set[str]
) -> app_commands.CommandTree[Listener]:
    tree = app_commands.CommandTree(client)
    for command in _for_moderators(client, backend):
        app_commands.guild_only(app_commands.default_permissions(manage_messages=True)(command))
        # A server can override the default above, so the permission is checked here too.
        tree.add_command(app_commands.checks.has_permissions(manage_messages=True)(command))
    tree.add_command(_for_everyone(client, backend, opted_out))

    @tree.error
    async def apologise(interaction: Interaction, error: app_commands.AppCommandError) -> None:
        if isinstance(error, app_commands.CheckFailure):
            await _answer(interaction, "That takes the Manage Messages permission.")
        else:
            await _answer(interaction, "That did not work. The bot's owner can see why in its log.")
            raise error

    return tree


def _for_moderators(
    client: Listener, backend: Backend
) -> list[app_commands.Command[app_commands.Group, ..., None]]:
    def set_paused(interaction: Interaction, paused: bool) -> None:
        pause = Pause(at=wall_clock(), character=client.character.key, paused=paused)
        client.emit(_key(interaction), pause)

    @app_commands.command(description="Silence the character in this server.")
    async def pause(interaction: Interaction) -> None:
        set_paused(interaction, True)
        await _answer(interaction, "Paused here until /resume.")

    @app_commands.command(description="Let the character speak again.")
    async def resume(interaction: Interaction) -> None:
        set_paused(interaction, False)
        await _answer(interaction, "Resumed.")

    @app_commands.command(description="The character's state, needs and spending today.")
    async def status(interaction: Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        character = client.character
        standing = await lookups.standing(backend, _key(interaction), character.key, wall_clock())
        if standing is None:
            await _answer(interaction, "It has not heard anything here yet.")
            return
        spent, budget = await lookups.spent_today(backend, character.key), character.budget
        needs = ", ".join(f"{need} {level:.0f}" for need, level in standing.levels.items())
        await _answer(
            interaction,
            f"{character.name} is {'paused' if standing.member.paused else standing.member.mode}.\n"
            f"Needs: {needs}.\n"
            f"Today, in all servers: ${spent.dollars:.2f} of ${budget.dollars:.2f}, "
            f"{spent.tokens:,} of {budget.tokens:,} tokens.",
        )

    @app_commands.command(description="Why it answered a message in this channel, or did not.")
    @app_commands.describe(message="The message's id or link.")
    async def why(interaction: Interaction, message: str) -> None:
        await interaction.response.defer(ephemeral=True)
        steps = await explain(backend, message_id(message), _key(interaction))
        # Only this channel's, and no prompts: a moderator may not be able to read every channel.
        here = (client.character.key, str(interaction.channel_id))
        lines = [f"{s.stage}: {s.summary}" for s in steps if (s.character, s.channel) == here]
        await _answer(interaction, "\n".join(lines) or "It has no record of that message here.")

    return [pause, resume, status, why]


def _for_everyone(client: Listener, backend: Backend, opted_out: set[str]) -> app_commands.Group:
    memory = app_commands.Group(name="memory", description="What is held about you.")

    @memory.command(description="See what this character holds about you here.")
    async def show(interaction: Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        lines = [
            f"{datetime.fromtimestamp(at / SECOND, UTC):%Y-%m-%d %H:%M} {text}"
            for at, text in await held_about(
                backend, _key(interaction), client.character.key, str(interaction.user.id)
            )
        ]
        await _answer(interaction, "\n".join(lines) or "Nothing is held about you here.")

    async def erase(interaction: Interaction, for_good: bool) -> None:
        await interaction.response.defer(ephemeral=True)
        if for_good:
            opted_out.add(str(interaction.user.id))
        await forget_person(backend, str(interaction.user.id), for_good)
        more = " From now on your messages are not read." if for_good else ""
        await _answer(interaction, f"Your words, and all drawn from them, are being erased.{more}")

    @memory.command(description="Erase all that is held about you, in every server.")
    async def forget(interaction: Interaction) -> None:
        await erase(interaction, for_good=False)

    @memory.command(description="Erase it all, and never be read or answered again.")
    async def optout(interaction: Interaction) -> None:
        await erase(interaction, for_good=True)

    return memory


def _key(interaction: Interaction) -> str:
    return key_of(interaction.guild_id, interaction.channel_id or 0)


async def _answer(interaction: Interaction, text: str) -> None:
    plain = discord.utils.escape_markdown(text)
    send = (
        interaction.followup.send
        if interaction.response.is_done()
        else interaction.response.send_message
    )
    if len(plain) <= LONGEST:
        await send(plain, ephemeral=True, suppress_embeds=True)
    else:
        file = discord.File(io.BytesIO(text.encode()), "answer.txt")
        await send(
            "It is too long for a message, so here it is as a file.", file=file, ephemeral=True
        )
