"""The chat processor: attention, waking and restraint."""

from reactivex import Observable, compose

from quarkmind.model.chat import decisions, events, topics
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.tables import ChatTables, Decision, Heartbeat, IdleCheck
from quarkmind.model.provenance import Erase
from quarkmind.model.record import MINUTE, Event, Record, Tick
from quarkmind.operators.chat.amendments import amend_history
from quarkmind.operators.chat.attention import classify_attention
from quarkmind.operators.chat.compression import compress_channel
from quarkmind.operators.chat.conversations import follow_conversations
from quarkmind.operators.chat.experience import share_experience, share_reactions
from quarkmind.operators.chat.governor import close_decisions, echo_rehearsed_posts, govern_and_pace
from quarkmind.operators.chat.heartbeat import schedule_heartbeats, wake_on_heartbeats
from quarkmind.operators.chat.history import History, drop_repeats
from quarkmind.operators.chat.membership import Members, track_members
from quarkmind.operators.chat.needs import relieve_needs, update_needs
from quarkmind.operators.chat.records import Call
from quarkmind.operators.chat.restraint import Pacing
from quarkmind.operators.chat.wake import burst_limit, burst_quiet, limit_answers, select_calls
from quarkmind.operators.durable.clock import Clock, keep_time
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.durable.debounce import debounce
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.durable.request_reply import Requests, request_reply
from quarkmind.operators.durable.timers import Timers
from quarkmind.streams.processor import Processor

# An owner's command is not among them: it bears today's date, even in last year's history.
_MOVE_THE_CLOCK: tuple[type[Event], ...] = (
    events.Message, events.Reaction, events.Typing, events.Join, Tick,
)  # fmt: skip


def chat(records: Observable[Record], tables: ChatTables) -> Observable[Record]:
    """Keyed by server. Sorts what is said, wakes the mind, and restrains what it answers."""
    clock = Clock(tables.clock)
    timers: Timers[Heartbeat | IdleCheck] = Timers(tables.deadlines, (Heartbeat, IdleCheck))
    history = History(tables.channels, tables.history)
    members = Members(tables.members, tables.channel_states)
    pacing = Pacing(members, history, Cooldowns(tables.cooldowns))
    answers = RateLimit(tables.answers, per=MINUTE)
    in_flight = Requests(tables.decisions)

    perceive = compose(
        drop_repeats(history, tables.tombstones),
        amend_history(
            history,
            tables.members,
            tables.conversations,
            tables.bursts,
            tables.decisions,
            answers,
            tables.tombstones,
        ),
        follow_conversations(tables.conversations, history, members),
        classify_attention(members, history, tables.tombstones),
        update_needs(tables.needs, members, clock),
        share_experience(tables.members, in_flight, pacing.cooldowns, timers, clock),
    )
    wake = compose(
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
        compress_channel(members, history, tables.bursts, clock),
    )
    act = compose(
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
        close_decisions(
            answers, tables.bursts, tables.members, tables.channels, tables.tombstones, clock
        ),
        govern_and_pace(pacing, clock),
        relieve_needs(tables.needs, tables.members, clock),
        echo_rehearsed_posts(tables.members, tables.channels),
    )
    return records.pipe(
        keep_time(_MOVE_THE_CLOCK, clock, timers, at=_server_time, also=[tables.bursts]),
        track_members(tables.members),
        perceive,
        wake,
        act,
        share_reactions(members),
    )


def _server_time(event: Event) -> int:
    return event.ingested or event.at if type(event) is events.Message else event.at


CHAT = Processor(
    "chat",
    chat,
    ChatTables,
    reads=(topics.EVENTS, topics.INTENTS),
    writes={
        decisions.Attention: topics.ATTENTION,
        decisions.Observation: topics.OBSERVATIONS,
        decisions.Action: topics.ACTIONS,
        decisions.NeedChange: topics.NEEDS,
        decisions.Refusal: topics.REFUSALS,
        events.Message: topics.EVENTS,
        **dict.fromkeys(
            (Exchange, Idle, events.Edit, Erase, events.Growth, events.Reaction), topics.EXPERIENCES
        ),
    },
    trusted=True,
)
