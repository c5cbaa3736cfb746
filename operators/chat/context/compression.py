"""Turns a wake into what the model is shown."""

from collections.abc import Iterator, Sequence

from quarkmind.model.call_settings import BUILT_IN, Toolbox
from quarkmind.model.chat.decisions import Observation
from quarkmind.model.provenance import NEAREST
from quarkmind.model.record import MINUTE, SECOND
from quarkmind.model.wording import ago
from quarkmind.operators.chat.attention.wording import says_name
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.context.choosing import (
    LONG,
    SHORT,
    Context,
    choose_context,
    oldest_needed,
)
from quarkmind.operators.chat.context.digest import KeyLineTables, kept_lines, overview
from quarkmind.operators.chat.context.lore import excerpt_profile
from quarkmind.operators.chat.context.quotes import NO_QUOTES, QuoteTables
from quarkmind.operators.chat.deciding.tables import Decision, Decisions, Wake
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.history.transcript import Transcript
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.summaries.rolling import Summary, SummaryPart, SummaryTables
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.mind.tools.built_in import built_in
from quarkmind.operators.prompting import quote
from quarkmind.operators.stage import Operator, on, stage

_TARGETS, _TURNS, _SUMMARY_PARTS = 3, 6, 3
_TOPIC_LENGTH = 2000
_LOST_AFTER = 2 * MINUTE  # past its expiry; frees the channel if the mind's answer is dead-lettered
_MOST_IMAGES, _IMAGES_STAY = 4, 15 * MINUTE
_SMALLEST_DIGEST, _SMALLEST_SUMMARY = 5, 20


@stage(emits=Observation)
def compress_channel(
    members: Members,
    history: History,
    audiences: Audiences,
    quoted: QuoteTables,
    kept: KeyLineTables,
    summed: SummaryTables,
    decisions: Decisions,
    clock: Clock,
) -> Operator:
    """Show the waking channel within a budget: the lines that the answer needs, and a digest.

    Keyed by server. Keeps how far each character has read, and the decision until its intent.
    """
    quotes, key_lines, summaries = quoted.quotes, kept.key_lines, summed.summaries
    bursts = decisions.bursts

    def gather(wake: Wake, read: int, whole: bool) -> tuple[Context, list[Line]]:
        key, name = wake.member.key, f"{wake.channel}/{wake.member.key}"
        waiting = {line.id for line in bursts[name].items} if name in bursts else set()
        since = oldest_needed(wake.asked, history.channels[wake.channel].count, read)
        recent, kept = (
            [
                line
                for line in lines
                if key in line.attention
                and line.id not in waiting
                and not wake.member.blocks(line.author)
                and (whole or _is_askers_own(wake, line))
            ]
            for lines in (
                history.latest(wake.channel, since),
                kept_lines(key_lines.get(wake.channel), clock.now()),
            )
        )
        quoted = quotes.get(wake.channel, NO_QUOTES)
        if not whole:
            quoted = quoted.but(lines=tuple(x for x in quoted.lines if _is_askers_own(wake, x)))
        return choose_context(wake.member, wake.asked, recent, quoted, kept, read), recent

    def observe(wake: Wake) -> Iterator[Observation]:
        member, asked, at = wake.member, wake.asked, clock.now()
        channel, state = history.channels[wake.channel], members.state_in(wake.channel, member)
        showable = audiences.showable(member.character, channel.place)
        whole = wake.channel in showable.places
        context, recent = gather(wake, state.read, whole)
        shown = context.in_order()
        others = [line for line in shown if line.author != member.user and line.number >= 0]
        latest = others[-_TARGETS:] if asked else others[-2 * _TARGETS :]
        wanted = {*(line.id for line in (*asked, *latest)), *(line.reply_to for line in asked)}
        targets = [line.id for line in others if line.id in wanted]

        stale = int(member.character.perception.stale_seconds * SECOND)
        decision = Decision(
            id=f"{member.server}/{member.key}/{member.decisions + 1}",
            character=member.key,
            channel=wake.channel,
            asked=asked,
            need=wake.need,
            help_desk=wake.help_desk,
            targets=tuple(targets),
            expires=member.expiry(at + stale),
        )
        members[member.key] = member.but(decisions=member.decisions + 1)
        asked_at = at if _is_addressed(wake) else state.asked_at
        members.change_state(wake.channel, member, read=channel.count, asked_at=asked_at)
        decisions.in_flight.open(decision.name, decision, member.expiry(at + stale + _LOST_AFTER))

        transcript = Transcript(member.user, at, (*reversed(recent), *shown), member.names)
        # What was said before a restore may have been acted on, so it is not new.
        heard = (line.number + 1 for line in shown if line.at <= member.restored_at)
        new_from = min([max([state.read, *heard]), *(line.number for line in asked)])
        earlier, new = (
            transcript.write((context.lines[line.id] for line in part), targets, context.opener)
            for part in (
                [line for line in shown if line.number < new_from],
                [line for line in shown if line.number >= new_from],
            )
        )
        parts = _summary_parts(summaries.get(decision.name), context.missed) if whole else []
        drawn_on = (*asked, *reversed(shown), *_digested(context))  # nearest first
        sources = [s for line in drawn_on for s in (line.source, *line.drawn_from[:NEAREST])]
        turns = context.last_turns(asked, _TURNS)
        yield Observation(
            at=at,
            id=decision.id,
            character=member.key,
            wake="message" if asked else "heartbeat",
            channel=channel.place,
            text="\n".join([*_digest(context, parts, at), *filter(None, [new])]),
            earlier=earlier,
            targets=decision.targets,
            asked=tuple(line.id for line in asked),
            direct=tuple(line.id for line in asked if line.attention[member.key] == "direct"),
            people={line.author: line.name for line in asked},
            staff=tuple(dict.fromkeys(line.author for line in asked if line.staff)),
            shown=tuple(line.id for line in shown),
            need=wake.need,
            help_desk=wake.help_desk,
            showable=showable,
            topic=" ".join(line.text[:_TOPIC_LENGTH] for line in asked or latest),
            thread_text=tuple(line.text[:SHORT] for line in turns),
            images=_images(context, wake, at),
            timezone=member.character.restraint.timezone,
            persona=member.character,
            portrayal=excerpt_profile(member.character, channel.place, asked, shown),
            tools=toolbox(member, asked),
            expires=decision.expires,
            sources=tuple(dict.fromkeys([*sources, *(s for part in parts for s in part.sources)])),
        )

    return on(Wake, observe)


def _is_addressed(wake: Wake) -> bool:
    """By a person. A question at the help desk is not, nor is what follows its answer."""
    member = wake.member
    return any(
        line.attention[member.key] == "direct" or says_name(line.text, member.names)
        for line in wake.asked
        if line.human
    )


def _is_askers_own(wake: Wake, line: Line) -> bool:
    """Where some readers have no history, only what the askers said and were told is shown."""
    person = line.to if line.author == wake.member.user else line.author
    return any(asked.author == person for asked in wake.asked)


def _digested(context: Context) -> list[Line]:
    return context.missed if len(context.missed) >= _SMALLEST_DIGEST else []


def _summary_parts(summary: Summary | None, missed: list[Line]) -> list[SummaryPart]:
    if summary is None or len(missed) < _SMALLEST_SUMMARY:
        return []
    return [part for part in summary.parts if part.end > missed[0].number][-_SUMMARY_PARTS:]


def _digest(context: Context, parts: list[SummaryPart], at: int) -> Iterator[str]:
    if missed := _digested(context):
        yield f"A digest of {len(missed)} messages that are left out:"
        yield quote(overview(missed))
        yield from (quote(f"Until {ago(at - part.at)}: {part.text}") for part in parts)
        yield "The others:"


def _images(context: Context, wake: Wake, at: int) -> tuple[str, ...]:
    """Those of the asked lines, then of what they reply to, then of the talk just before."""
    near = [line for line, length in context.lines.values() if length == LONG]
    replied_to = {line.reply_to for line in (*wake.asked, *near)}
    lines = [
        *reversed(wake.asked),
        *(line for line in near if line.id in replied_to or line is context.opener),
        *(line for line in (*near, *context.conversation[:_TURNS]) if at - line.at < _IMAGES_STAY),
    ]
    urls = [url for line in lines if wake.asked and line.id in context.lines for url in line.images]
    return tuple(dict.fromkeys(urls))[:_MOST_IMAGES]


def toolbox(member: Membership, asked: Sequence[Line]) -> Toolbox | None:
    """Only those that all who ask may have used, so that nobody borrows another's role."""
    character, settings = member.character, member.character.tools
    if not (settings.use and asked):
        return None
    one_person = asked[0].human and len({x.author for x in asked}) == 1
    use = {
        name: rule
        for name, rule in settings.use.items()
        if all(name in x.tools for x in asked)
        and (name not in BUILT_IN or built_in(name).offered(character, one_person))
    }
    acts = member.mode == "live" and not any(line.retries for line in asked)
    return Toolbox(settings=settings.but(use=use), acts=acts) if use else None
