"""The chat processor: attention, waking and restraint. It is keyed by server."""

from quarkmind.model import llm
from quarkmind.model.chat import decisions, events, topics
from quarkmind.model.durable import LATE_RECORDS, Late
from quarkmind.model.knowledge.records import GAPS, KNOWLEDGE_INPUT, Gap, Publish, Rescope
from quarkmind.model.mind.records import TEMPERAMENTS
from quarkmind.model.provenance import Rewind
from quarkmind.model.record import Tick
from quarkmind.operators.chat import timekeeping
from quarkmind.streams.processor import Deferred, Feature, Processor, Repair


def _features() -> list[Feature]:
    from quarkmind.operators.chat import (
        acting,
        audiences,
        experience,
        heartbeats,
        membership,
        needs,
        notices,
        retention,
    )
    from quarkmind.operators.chat.attention import classes, conversations, early
    from quarkmind.operators.chat.context import compression, digest, quotes
    from quarkmind.operators.chat.deciding import closing, dm_budget, waking
    from quarkmind.operators.chat.help_desk import (
        answers,
        following,
        gaps,
        handover,
        offering,
        weekly_note,
    )
    from quarkmind.operators.chat.history import intake
    from quarkmind.operators.chat.moderation import restrictions, staff_alerts
    from quarkmind.operators.chat.reminders import stages as reminders
    from quarkmind.operators.chat.summaries import rolling
    from quarkmind.operators.tables.tombstones import keep_tombstones
    from quarkmind.operators.tables.upkeep import apply_rules

    return [
        # The time, and who is there
        timekeeping.note_skews,
        timekeeping.keep_time,
        membership.track_members,
        audiences.keep_audiences,
        needs.set_up_needs,
        restrictions.apply_restrictions,
        restrictions.log_commands,
        # What comes in, and what goes
        intake.drop_repeats,
        intake.evict_channels,
        retention.expire_key,
        retention.widen_erasure,
        keep_tombstones,
        apply_rules,
        reminders.keep_reminders,
        # A message is heard
        quotes.keep_quotes,
        conversations.follow_conversations,
        early.hear_early,
        classes.classify_attention,
        early.keep_early,
        digest.keep_key_lines,
        # An intent is heard
        dm_budget.count_spend,
        closing.close_decisions,
        offering.yield_to_people,
        reminders.set_proposed_reminders,
        acting.govern_and_pace,
        # What they set going
        heartbeats.schedule_heartbeats,
        heartbeats.wake_on_heartbeats,
        following.follow_questions,
        offering.offer_help,
        answers.keep_answers,
        gaps.record_gaps,
        handover.hand_over,
        weekly_note.post_weekly_note,
        notices.publish_notices,
        rolling.summarise_channels,
        experience.share_experience,
        needs.update_needs,
        reminders.post_reminders,
        # A character wakes
        waking.select_calls,
        waking.gather_bursts,
        waking.limit_answers,
        reminders.take_reminders,
        dm_budget.limit_dm_spend,
        compression.compress_channel,
        # What goes out
        acting.sign_failures,
        acting.publish_actions,
        needs.relieve_needs,
        staff_alerts.alert_staff,
        experience.share_changes,
    ]


def _repair() -> Repair:
    from quarkmind.operators.chat.deciding.closing import forget_answered
    from quarkmind.operators.chat.deciding.tables import Decisions

    return Repair((topics.OBSERVATIONS, topics.INTENTS), Decisions, forget_answered)


CHAT = Processor(
    "chat",
    Deferred(_features),
    reads=(topics.EVENTS, topics.INTENTS, TEMPERAMENTS, topics.CHAT_REPLIES),
    writes={
        decisions.Attention: topics.ATTENTION,
        decisions.Observation: topics.OBSERVATIONS,
        decisions.Action: topics.ACTIONS,
        decisions.NeedChange: topics.NEEDS,
        decisions.Refusal: topics.REFUSALS,
        llm.ModelRequest: llm.REQUESTS,
        decisions.ClockSkew: topics.SKEWS,
        **{kind: topics.EXPERIENCES for kind in topics.EXPERIENCES.kinds if kind is not Tick},
        **dict.fromkeys(topics.ERASURES.kinds, topics.ERASURES),
        events.Message: topics.EVENTS,
        Late: LATE_RECORDS,
        Gap: GAPS,
        Publish: KNOWLEDGE_INPUT,
        Rescope: KNOWLEDGE_INPUT,
    },
    handed=(decisions.ClockSkew, Rewind),
    bound_time=timekeeping.bound_time,
    repair=_repair,
    trusted=True,
    built_in=True,
)
