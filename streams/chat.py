"""The chat processor: attention, waking and restraint."""

from typing import Any

from reactivex import Observable

from quarkmind.model import llm
from quarkmind.model.chat import decisions, events, topics
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.help_desk import HelpDue
from quarkmind.model.chat.moderation import DeleteThought, RestrictionEnds, Teach
from quarkmind.model.chat.reminders import Reminder
from quarkmind.model.chat.skew import SKEWS, ClockSkew, Rewind
from quarkmind.model.chat.tables import ChatTables, Decision, Heartbeat, IdleCheck, RetentionDue
from quarkmind.model.knowledge.records import Publish
from quarkmind.model.knowledge.topics import KNOWLEDGE_INPUT
from quarkmind.model.mind.topics import TEMPERAMENTS
from quarkmind.model.provenance import Erase, Expired
from quarkmind.model.record import MINUTE, Event, Record, Tick
from quarkmind.model.table import Table
from quarkmind.operators.chat.amendments import amend_copies, amend_history
from quarkmind.operators.chat.attention import classify_attention
from quarkmind.operators.chat.compression import compress_channel
from quarkmind.operators.chat.conversations import follow_conversations
from quarkmind.operators.chat.dm_budget import limit_dm_spend
from quarkmind.operators.chat.early import hear_early, keep_early
from quarkmind.operators.chat.erasing import widen_erasure
from quarkmind.operators.chat.eviction import ChannelRows, evict_channels
from quarkmind.operators.chat.experience import share_experience, share_reactions
from quarkmind.operators.chat.failure_sign import sign_failures
from quarkmind.operators.chat.governor import close_decisions, echo_rehearsed_posts, govern_and_pace
from quarkmind.operators.chat.heartbeat import schedule_heartbeats, wake_on_heartbeats
from quarkmind.operators.chat.help_desk import (
    HelpDesk,
    follow_questions,
    offer_help,
    yield_to_people,
)
from quarkmind.operators.chat.history import History, drop_repeats
from quarkmind.operators.chat.key_lines import keep_key_lines
from quarkmind.operators.chat.membership import Members, track_members
from quarkmind.operators.chat.moderation import apply_restrictions, log_commands
from quarkmind.operators.chat.needs import relieve_needs, update_needs
from quarkmind.operators.chat.notices import NoticeBoard, amend_notices, publish_notices
from quarkmind.operators.chat.quotes import keep_quotes
from quarkmind.operators.chat.records import Call
from quarkmind.operators.chat.reminders import (
    amend_reminders,
    post_reminders,
    set_proposed_reminders,
    take_reminders,
)
from quarkmind.operators.chat.restraint import Pacing
from quarkmind.operators.chat.retention import expire_key, withdraw_notices
from quarkmind.operators.chat.skew import TimedRows, bound_time, rewind_clock
from quarkmind.operators.chat.staff_alerts import alert_staff
from quarkmind.operators.chat.summaries import summarise_channels
from quarkmind.operators.chat.temperament import apply_temperament
from quarkmind.operators.chat.turns import RecentTurns
from quarkmind.operators.chat.wake import burst_limit, burst_quiet, limit_answers, select_calls
from quarkmind.operators.durable.clock import Clock, keep_time
from quarkmind.operators.durable.cooldown import Cooldowns, cooldown
from quarkmind.operators.durable.debounce import debounce
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.durable.request_reply import Requests, request_reply
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.expiry import clear_expired
from quarkmind.operators.reminders.book import ReminderBook
from quarkmind.operators.stage import in_order
from quarkmind.streams.processor import Processor
from quarkmind.streams.table_names import built_in

# An owner's command is not among them: it bears today's date, even in last year's history.
_MOVE_THE_CLOCK: tuple[type[Event], ...] = (
    events.Message, events.Reaction, events.Typing, events.Join, Tick,
)  # fmt: skip


def chat(records: Observable[Record], tables: ChatTables) -> Observable[Record]:
    """Keyed by server. Sorts what is said, wakes the mind, and restrains what it answers."""
    clock = Clock(tables.clock)
    timers: Timers[Heartbeat | IdleCheck | HelpDue | RetentionDue | RestrictionEnds] = Timers(
        tables.deadlines, (Heartbeat, IdleCheck, RestrictionEnds, HelpDue, RetentionDue)
    )
    history = History(tables.channels, tables.history)
    turns = RecentTurns(tables.conversations, tables.latest_turns)
    members = Members(tables.members, tables.channel_states)
    pacing = Pacing(members, history, Cooldowns(tables.cooldowns))
    answers = RateLimit(tables.answers, per=MINUTE)
    in_flight, summary_requests = Requests(tables.decisions), Requests(tables.summary_requests)
    desk = HelpDesk(tables.help, timers)
    board = NoticeBoard(tables.notices, tables.members, tables.tombstones)
    # Not among `timed_rows`: a reminder is for a time of day, which a wrong clock must not move.
    reminders = ReminderBook(Timers(tables.reminders, Reminder))
    by_channel: list[Table[Any]] = [turns.earlier, turns.latest, tables.quotes, tables.key_lines]
    by_channel += [tables.channel_states, tables.summaries, tables.help]
    channel_rows = ChannelRows(history, [*by_channel, tables.bursts, tables.decisions])
    timed_rows = TimedRows(
        tables.clock,
        deadlines=[tables.deadlines, tables.bursts, tables.decisions, tables.summary_requests],
        cooldowns=tables.cooldowns,
        answers=tables.answers,
        needs=tables.needs,
        states=tables.channel_states,
        history=history,
        short_lived=[turns.earlier, turns.latest, tables.key_lines, tables.spend],
    )

    tell_time = in_order(
        rewind_clock(timed_rows),
        cooldown(ClockSkew, tables.cooldowns, by=lambda skew: f"skew/{skew.source}", length=MINUTE),
        keep_time(_MOVE_THE_CLOCK, clock, timers, at=_server_time, also=[tables.bursts]),
    )
    enrol = in_order(
        track_members(tables.members),
        apply_restrictions(tables.members, timers),
        log_commands(tables.commands),
        apply_temperament(tables.temperaments, tables.members, tables.needs, clock),
    )
    remind = post_reminders(reminders, members, tables.channels, clock)
    amend = in_order(
        widen_erasure(history, in_flight, tables.bursts, channel_rows),
        amend_notices(board),
        amend_reminders(reminders, tables.members),
        amend_copies(
            tables.bursts,
            tables.decisions,
            tables.quotes,
            tables.key_lines,
            tables.summaries,
            summary_requests,
        ),
        amend_history(history, tables.members, turns, answers, tables.tombstones),
    )
    admit = in_order(
        drop_repeats(history, tables.tombstones),
        evict_channels(channel_rows),
        keep_quotes(tables.quotes, tables.tombstones),
    )
    perceive = in_order(
        follow_conversations(turns, history, members),
        hear_early(tables.early, history, clock),
        classify_attention(members, history, tables.tombstones),
        keep_early(tables.early),
        update_needs(tables.needs, members, clock),
        share_experience(tables.members, in_flight, pacing.cooldowns, timers, clock),
    )
    condense = in_order(
        keep_key_lines(tables.key_lines),
        summarise_channels(
            tables.summaries, summary_requests, members, history, pacing.cooldowns, clock
        ),
    )
    help_out = in_order(
        follow_questions(desk, tables.members, history, clock),
        publish_notices(board),
        offer_help(desk, tables.members, history, answers, in_flight, clock),
    )
    wake = in_order(
        select_calls(tables.bursts, clock),
        debounce(
            Call,
            tables.bursts,
            by=lambda call: call.name,
            quiet=burst_quiet,
            longest=burst_limit,
            item=lambda call: call.line,
            at=clock.now,
            live=lambda call: call.member.live,
        ),
        limit_answers(answers, tables.bursts, in_flight, tables.members, tables.channels, clock),
        schedule_heartbeats(pacing, timers, clock),
        wake_on_heartbeats(
            pacing, tables.needs, tables.objections, tables.bursts, in_flight, timers
        ),
    )
    ask = in_order(
        take_reminders(reminders, members, tables.channels, answers, tables.bursts, clock),
        limit_dm_spend(tables.spend, tables.channels, clock),
        compress_channel(
            members,
            history,
            tables.quotes,
            tables.key_lines,
            tables.summaries,
            tables.bursts,
            clock,
        ),
        request_reply(
            Decision,
            decisions.Intent,
            tables.decisions,
            by=lambda decision: decision.name,
            answers=lambda intent: f"{intent.channel}/{intent.character}",
            matches=lambda decision, intent: intent.decision == decision.id,
            at=lambda decision: decision.expires,
            timeout=2 * MINUTE,  # frees the channel if the mind's answer is dead-lettered
            live=lambda _: True,
        ),
    )
    act = in_order(
        close_decisions(
            answers, tables.bursts, tables.members, tables.channels, tables.tombstones, clock
        ),
        yield_to_people(desk, clock),
        set_proposed_reminders(reminders, tables.channels, clock),
        govern_and_pace(pacing, clock),
        sign_failures(tables.channels, clock),
        relieve_needs(tables.needs, tables.members, clock),
        echo_rehearsed_posts(tables.members, tables.channels),
        alert_staff(tables.members, tables.channels, pacing.cooldowns, clock),
    )
    expire = in_order(
        expire_key(tables.members, tables.channels, reminders, timers, clock),
        withdraw_notices(board),
        clear_expired(tables),
    )
    take_in = in_order(tell_time, enrol, remind, amend, admit, perceive, condense)
    respond = in_order(help_out, wake, ask, act, share_reactions(members))
    return records.pipe(take_in, respond, expire)


def _server_time(event: Event) -> int:
    return event.ingested or event.at if type(event) is events.Message else event.at


CHAT = Processor(
    "chat",
    chat,
    built_in("chat", ChatTables),
    reads=(topics.EVENTS, topics.INTENTS, TEMPERAMENTS, llm.CHAT_REPLIES),
    writes={
        decisions.Attention: topics.ATTENTION,
        decisions.Observation: topics.OBSERVATIONS,
        decisions.Action: topics.ACTIONS,
        decisions.NeedChange: topics.NEEDS,
        decisions.Refusal: topics.REFUSALS,
        llm.ModelRequest: llm.REQUESTS,
        ClockSkew: SKEWS,
        **dict.fromkeys((Expired, Rewind, Teach, DeleteThought), topics.EXPERIENCES),
        events.Message: topics.EVENTS,
        Publish: KNOWLEDGE_INPUT,
        **dict.fromkeys(
            (Exchange, Idle, events.Edit, Erase, events.Growth, events.Reaction), topics.EXPERIENCES
        ),
    },
    handed=(ClockSkew, Rewind),
    bound_time=bound_time,
    trusted=True,
)
