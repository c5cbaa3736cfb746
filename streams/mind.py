"""The mind processor: memory, decisions and growth."""

from reactivex import Observable, compose

from quarkmind.model import llm
from quarkmind.model.chat import decisions, topics
from quarkmind.model.knowledge.records import Gap, Lookup
from quarkmind.model.knowledge.topics import FOUND, GAPS, KNOWLEDGE_INPUT
from quarkmind.model.mind.growth import Evolution, Signal
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.mind.tools import TOOL_USES, ToolUse
from quarkmind.model.mind.topics import EVOLUTIONS, SIGNALS, TEMPERAMENTS
from quarkmind.model.provenance import Erase, Expired
from quarkmind.model.record import Record
from quarkmind.model.temperament import TemperamentChange
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.expiry import clear_expired
from quarkmind.operators.mind.background import receive_job_answers
from quarkmind.operators.mind.consulting import consult_library
from quarkmind.operators.mind.evolution import probe_and_evolve
from quarkmind.operators.mind.forgetting import EraseInChat, forget, widen_erasure
from quarkmind.operators.mind.gaps import record_gaps
from quarkmind.operators.mind.importance import score_importance
from quarkmind.operators.mind.intent import parse_intent
from quarkmind.operators.mind.prompt import ask_for_decision
from quarkmind.operators.mind.reflection import classify_insights, reflect
from quarkmind.operators.mind.remembering import Memories, remember_exchanges
from quarkmind.operators.mind.responses import note_responses
from quarkmind.operators.mind.rewind import rewind_signals
from quarkmind.operators.mind.signals import count_signals
from quarkmind.operators.mind.teaching import take_corrections
from quarkmind.operators.mind.temperament import follow_disposition
from quarkmind.operators.mind.tools.steps import use_tools
from quarkmind.streams.processor import Processor
from quarkmind.streams.table_names import built_in


def mind(records: Observable[Record], tables: MindTables) -> Observable[Record]:
    """Keyed by server. Remembers, turns each observation into an intent, and grows when idle."""
    memories = Memories(tables.memories, tables.progress, tables.relationships, tables.people)
    questions, jobs = Requests(tables.questions), Requests(tables.jobs)
    searches = Requests(tables.searches)

    remember = compose(
        widen_erasure(memories, tables.gaps),
        forget(
            memories, tables.dispositions, jobs, questions, searches, tables.gaps, tables.tombstones
        ),
        remember_exchanges(memories, tables.tombstones),
        note_responses(memories),
        take_corrections(memories, tables.tombstones),
    )
    decide = compose(
        consult_library(searches, tables.tombstones),
        ask_for_decision(
            questions, memories, tables.dispositions, tables.signals, tables.tombstones
        ),
        use_tools(questions, memories, tables.tombstones),
        parse_intent(questions, memories),
        record_gaps(tables.gaps),
    )
    think_back = compose(
        receive_job_answers(jobs, memories),
        score_importance(jobs, memories),
        reflect(jobs, memories),
        classify_insights(jobs, memories, tables.dispositions),
    )
    grow = compose(
        rewind_signals(tables.signals),
        count_signals(tables.signals, tables.dispositions),
        probe_and_evolve(tables.signals, tables.dispositions, memories),
        follow_disposition(tables.dispositions, tables.signals),
    )
    return records.pipe(remember, decide, think_back, grow, clear_expired(tables))


MIND = Processor(
    "mind",
    mind,
    built_in("mind", MindTables),
    reads=(topics.EXPERIENCES, topics.OBSERVATIONS, llm.MIND_REPLIES, FOUND),
    writes={
        decisions.Intent: topics.INTENTS,
        llm.ModelRequest: llm.REQUESTS,
        Erase: llm.POOL_CONTROL,
        Expired: llm.POOL_CONTROL,
        EraseInChat: topics.EVENTS,
        decisions.Refusal: topics.REFUSALS,
        Lookup: KNOWLEDGE_INPUT,
        Gap: GAPS,
        ToolUse: TOOL_USES,
        TemperamentChange: TEMPERAMENTS,
        Signal: SIGNALS,
        Evolution: EVOLUTIONS,
    },
    trusted=True,
)
