"""The mind processor: memory, decisions and growth. It is keyed by server."""

from quarkmind.model import llm
from quarkmind.model.chat import decisions, topics
from quarkmind.model.durable import LATE_RECORDS, Late
from quarkmind.model.knowledge.records import FOUND, KNOWLEDGE_INPUT, Lookup
from quarkmind.model.mind import records
from quarkmind.model.provenance import AlsoErased, Erase, Expired
from quarkmind.streams.processor import Deferred, Feature, Processor


def _features() -> list[Feature]:
    from quarkmind.operators.mind.deciding import consulting, intent, prompt
    from quarkmind.operators.mind.deciding.tables import give_up_erased
    from quarkmind.operators.mind.growth import evolution, temperament
    from quarkmind.operators.mind.memory import forgetting, remembering
    from quarkmind.operators.mind.reflection import importance, insights, jobs
    from quarkmind.operators.mind.tools import steps
    from quarkmind.operators.tables.tombstones import keep_tombstones
    from quarkmind.operators.tables.upkeep import apply_rules

    return [
        # What comes in, and what goes
        forgetting.widen_erasure,
        keep_tombstones,
        apply_rules,
        forgetting.count_erased,
        give_up_erased,
        forgetting.take_corrections,
        remembering.note_responses,
        remembering.remember_exchanges,
        # A decision
        consulting.consult_library,
        prompt.ask_for_decision,
        steps.use_tools,
        intent.parse_intent,
        # An idle heartbeat. Of the three jobs, the first that has work takes the turn.
        jobs.receive_job_answers,
        temperament.follow_signals,
        evolution.probe_and_evolve,
        temperament.follow_evolutions,
        insights.classify_insights,
        insights.reflect,
        importance.score_importance,
        evolution.count_signals,
    ]


MIND = Processor(
    "mind",
    Deferred(_features),
    reads=(topics.EXPERIENCES, topics.OBSERVATIONS, records.MIND_REPLIES, FOUND),
    writes={
        decisions.Intent: topics.INTENTS,
        llm.ModelRequest: llm.REQUESTS,
        Erase: llm.POOL_CONTROL,
        Expired: llm.POOL_CONTROL,
        AlsoErased: topics.ERASURES,
        records.EraseInChat: topics.EVENTS,
        Late: LATE_RECORDS,
        Lookup: KNOWLEDGE_INPUT,
        records.ToolUse: records.TOOL_USES,
        records.TemperamentChange: records.TEMPERAMENTS,
        records.Signal: records.SIGNALS,
        records.Evolution: records.EVOLUTIONS,
    },
    trusted=True,
    built_in=True,
)
