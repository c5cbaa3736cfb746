"""The chat processor: attention, waking and restraint."""

from reactivex import Observable, compose

from quarkmind.model.chat import decisions, events, topics
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.tables import ChatTables
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Record
from quarkmind.operators.chat.amendments import amend_history
from quarkmind.operators.chat.attention import classify_attention
from quarkmind.operators.chat.clock import keep_server_time
from quarkmind.operators.chat.compression import compress_channel
from quarkmind.operators.chat.conversations import follow_conversations
from quarkmind.operators.chat.experience import share_experience
from quarkmind.operators.chat.governor import close_decisions, echo_rehearsed_posts, govern_and_pace
from quarkmind.operators.chat.heartbeat import wake_on_heartbeats
from quarkmind.operators.chat.history import drop_repeats
from quarkmind.operators.chat.membership import track_members
from quarkmind.operators.chat.needs import relieve_needs, update_needs
from quarkmind.operators.chat.wake import wake_on_messages
from quarkmind.streams.processor import Processor


def chat(records: Observable[Record], tables: ChatTables) -> Observable[Record]:
    """Keyed by server. Sorts what is said, wakes the mind, and restrains what it answers."""
    perceive = compose(
        drop_repeats(tables),
        amend_history(tables),
        follow_conversations(tables),
        classify_attention(tables),
        update_needs(tables),
        share_experience(tables),
    )
    wake = compose(
        wake_on_messages(tables),
        wake_on_heartbeats(tables),
        compress_channel(tables),
    )
    act = compose(
        close_decisions(tables),
        govern_and_pace(tables),
        relieve_needs(tables),
        echo_rehearsed_posts(tables),
    )
    return records.pipe(keep_server_time(tables), track_members(tables), perceive, wake, act)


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
        **dict.fromkeys((Exchange, Idle, events.Edit, Erase, events.Growth), topics.EXPERIENCES),
    },
    trusted=True,
)
