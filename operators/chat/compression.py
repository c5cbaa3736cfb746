"""Turns a wake into what the model is shown."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.chat.tables import Decision, Line, Membership
from quarkmind.model.durable import Burst
from quarkmind.model.llm import CHARACTERS_PER_TOKEN
from quarkmind.model.provenance import NEAREST
from quarkmind.model.record import SECOND
from quarkmind.model.table import Table
from quarkmind.operators.chat.digest import digest
from quarkmind.operators.chat.history import History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.records import Wake
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.prompting.templates import plain_name, quote
from quarkmind.operators.stage import Operator, on, stage

_EARLIER_LINES, _EARLIER_REACH = 6, 40
_EARLIER_LENGTH, _AMBIENT_LENGTH, _TELLING_LENGTH = 400, 2000, 160
_MOST_IMAGES = 4


@stage(emits=(Decision, Observation))
def compress_channel(
    members: Members, history: History, bursts: Table[Burst[Line]], clock: Clock
) -> Operator:
    """Show what is new in the waking channel: direct lines whole, the rest within limits.

    Keyed by server. Keeps how far each character has read.
    """

    def observe(wake: Wake) -> Iterator[Decision | Observation]:
        member, at, name = wake.member, clock.now(), f"{wake.channel}/{wake.member.key}"
        channel, state = history.channels[wake.channel], members.state_in(wake.channel, member)
        waiting = bursts[name].items if name in bursts else ()
        owed = {line.id for line in (*wake.asked, *waiting)}
        unread = history.newest_first(wake.channel, since=state.read)
        new = [line for line in unread if member.key in line.attention and line.id not in owed]
        verbatim, ambient = _share_out(member, new)

        digested, telling = "", list[Line]()
        if len(ambient) > member.character.perception.ambient_verbatim:
            summary, telling = digest(ambient)
            digested = f"A digest of {len(ambient)} messages:\n{quote(summary)}\n"
            digested += _render(member, telling, _TELLING_LENGTH, ids=False) + "\nIn full:\n"
        else:
            verbatim += ambient
        shown = sorted([*verbatim, *wake.asked], key=lambda line: line.number)
        earlier = _earlier(history, wake, state.read, {line.id for line in shown} | owed)
        others = [line for line in shown if line.author != member.user]

        stale = int(member.character.perception.stale_seconds * SECOND)
        decision = Decision(
            id=f"{member.server}/{member.key}/{member.decisions + 1}",
            character=member.key,
            channel=wake.channel,
            asked=wake.asked,
            need=wake.need,
            help_desk=wake.help_desk,
            targets=tuple(line.id for line in others),
            expires=at + stale if member.live else None,
        )
        members.table[member.key] = member.but(decisions=member.decisions + 1)
        members.change_state(wake.channel, member, read=channel.count)
        yield decision

        text = digested + _render(member, shown, _AMBIENT_LENGTH, whole=wake.asked)
        read = (*wake.asked, *reversed(shown), *reversed(earlier), *ambient)  # nearest first
        sources = (s for line in read for s in (line.source, *line.drawn_from[:NEAREST]))
        yield Observation(
            at=at,
            id=decision.id,
            character=member.key,
            wake="message" if wake.asked else "heartbeat",
            channel=channel.place,
            text=text.removesuffix("\nIn full:\n"),
            earlier=_render(member, earlier, _EARLIER_LENGTH, ids=False),
            targets=decision.targets,
            asked=tuple(line.id for line in wake.asked),
            direct=tuple(line.id for line in wake.asked if line.attention[member.key] == "direct"),
            people={line.author: line.name for line in wake.asked},
            shown=tuple(line.id for line in (*earlier, *shown)),
            need=wake.need,
            help_desk=wake.help_desk,
            topic=" ".join(line.text[:_EARLIER_LENGTH] for line in wake.asked or others or telling),
            images=tuple(url for line in wake.asked for url in line.images)[-_MOST_IMAGES:],
            staff=tuple(dict.fromkeys(line.author for line in wake.asked if line.staff)),
            timezone=member.character.restraint.timezone,
            thread_text=tuple(line.text[:_EARLIER_LENGTH] for line in earlier),
            persona=member.character,
            expires=decision.expires,
            sources=tuple(dict.fromkeys(sources)),
        )

    return on(Wake, observe)


def _share_out(member: Membership, new: Iterable[Line]) -> tuple[list[Line], list[Line]]:
    """Of lines newest first: those of its conversations that fit the budget, and the rest."""
    room = member.character.perception.elevated_tokens * CHARACTERS_PER_TOKEN
    verbatim, ambient = [], []
    for line in new:
        if line.attention[member.key] != "ambient" and len(line.text) <= room:
            room -= len(line.text) + len(line.name) + len(line.id)
            verbatim.append(line)
        else:
            ambient.append(line)
    return verbatim, ambient[::-1]


def _earlier(history: History, wake: Wake, read: int, skip: set[str]) -> list[Line]:
    """What the new lines reply to, and the last lines of its conversations that it has read."""
    key = wake.member.key
    recent = islice(history.newest_first(wake.channel), _EARLIER_REACH)
    lines = [
        line
        for line in recent
        if line.number < read and line.attention.get(key, "ambient") != "ambient"
    ][:_EARLIER_LINES]
    for asked in wake.asked:
        parent = asked.reply_to and history.find(wake.channel, asked.reply_to)
        if parent and key in parent.attention:
            lines.append(parent)
    return sorted({x.id: x for x in lines if x.id not in skip}.values(), key=lambda x: x.number)


def _render(
    member: Membership,
    lines: Iterable[Line],
    longest: int,
    ids: bool = True,
    whole: Sequence[Line] = (),
) -> str:
    rendered, uncut = [], {line.id for line in whole}
    for line in lines:
        own = line.author == member.user
        label = f"[{line.id}] " if ids and not own else ""
        name = "(you)" if own else plain_name(line.name)
        cut = len(line.text) > longest and line.id not in uncut
        rendered.append(quote(f"{label}{name}: {line.text[:longest] + '…' if cut else line.text}"))
    return "\n".join(rendered)
