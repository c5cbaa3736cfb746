"""What a person missed, for `/catchup`. It reads stored rows, and calls no model."""

from collections.abc import Collection

from quarkmind.model.record import DAY, MINUTE
from quarkmind.model.wording import ago, shorten
from quarkmind.operators.chat.context.digest import (
    KeyLineTables,
    by_weight,
    kept_lines,
    open_questions,
    overview,
)
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.summaries.rolling import Summary, SummaryTables
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.streams.chat import CHAT
from quarkmind.wall_clock import wall_clock

REACH = 7 * DAY
MOST_CHANNELS = 8

_MOST_LINES, _LINE_LENGTH, _SUMMARY_PARTS = 6, 240, 3
_JUST_BACK = 10 * MINUTE  # a greeting on their return does not mean that they have read it all


async def catch_up(
    backend: Backend, key: str, character: str, person: str, channels: Collection[str]
) -> list[str]:
    """A block for each of these channels with news since the person last wrote there.

    Those with the latest news come first. The caller passes only channels that the person can read.
    """
    member, now = await backend.row(lookups.MEMBERS, key, character), wall_clock()
    tables = await lookups.audiences(backend, key)
    rows = tables.history.channels.values()
    news: dict[str, list[Line]] = {
        channel.place.id: []
        for channel in sorted(rows, key=lambda channel: channel.newest, reverse=True)
        if member
        and channel.place.id in channels
        and tables.may_use(member.character, channel.place)
        if now - channel.newest[0] < REACH
    }
    async for row in lookups.history_lines(
        backend, key, lambda r: r.name.rpartition("/")[0] in news
    ):
        news[row.name].append(row.value)

    cast = {one.user for one in await lookups.members(backend, key)}
    names, blocks = {channel.place.id: channel.place.name for channel in rows}, list[str]()
    for channel, lines in news.items():
        kept = await backend.row(CHAT.declared(KeyLineTables).key_lines, key, channel)
        summary = await backend.row(
            CHAT.declared(SummaryTables).summaries, key, f"{channel}/{character}"
        )
        known = {line.number: line for line in (*kept_lines(kept, now), *lines)}
        seen = [known[number] for number in sorted(known) if character in known[number].attention]
        if block := _block(seen, summary, person, cast, now):
            blocks.append(f"#{names[channel]}: {block}" if names[channel] else block)
        if len(blocks) == MOST_CHANNELS:
            break
    return blocks


def _block(
    lines: list[Line], summary: Summary | None, person: str, cast: set[str], now: int
) -> str:
    """The characters' own posts are no news, though they may answer a question."""
    theirs = [x.at for x in lines if x.author == person and now - x.at > _JUST_BACK]
    since = max([now - REACH, *theirs])
    left_out = {person, *cast}
    missed = [line for line in lines if line.at > since and line.author not in left_out]
    if not missed:
        return ""
    unanswered = open_questions(lines)
    chosen = [line for _, line in by_weight(missed, unanswered)[:_MOST_LINES]] or missed[-3:]
    parts = [part.text for part in summary.parts if part.at > since] if summary else []
    written = [
        f"Messages {overview(missed)}. The first was {ago(now - missed[0].at)}.",
        *parts[-_SUMMARY_PARTS:],
    ]
    for line in sorted(chosen, key=lambda line: line.number):
        text = shorten(" ".join(line.text.split()), _LINE_LENGTH)
        note = " (no answer yet)" * (line.id in unanswered)
        written.append(f"- {line.name}, {ago(now - line.at)}: {text}{note}")
    return "\n".join(written)
