"""The mind processor: memory, decisions and growth."""

from reactivex import Observable, compose

from quarkmind.model import llm
from quarkmind.model.chat import decisions, topics
from quarkmind.model.mind.growth import Evolution, Signal
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.mind.topics import EVOLUTIONS, SIGNALS
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Record
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.mind.background import receive_job_answers
from quarkmind.operators.mind.evolution import probe_and_evolve
from quarkmind.operators.mind.forgetting import forget
from quarkmind.operators.mind.importance import score_importance
from quarkmind.operators.mind.intent import parse_intent
from quarkmind.operators.mind.prompt import ask_for_decision
from quarkmind.operators.mind.reflection import classify_insights, reflect
from quarkmind.operators.mind.remembering import Memories, remember_exchanges
from quarkmind.operators.mind.signals import count_signals
from quarkmind.streams.processor import Processor


def mind(records: Observable[Record], tables: MindTables) -> Observable[Record]:
    """Keyed by server. Remembers, turns each observation into an intent, and grows when idle."""
    memories = Memories(tables.memories, tables.progress, tables.relationships)
    questions, jobs = Requests(tables.questions), Requests(tables.jobs)

    remember = compose(
        forget(memories, tables.dispositions, jobs, questions, tables.tombstones),
        remember_exchanges(memories, tables.tombstones),
    )
    decide = compose(
        ask_for_decision(
            questions, memories, tables.dispositions, tables.signals, tables.tombstones
        ),
        parse_intent(questions, memories),
    )
    grow = compose(
        receive_job_answers(jobs, memories),
        score_importance(jobs, memories),
        reflect(jobs, memories),
        classify_insights(jobs, memories, tables.dispositions),
        count_signals(tables.signals, tables.dispositions),
        probe_and_evolve(tables.signals, tables.dispositions, memories),
    )
    return records.pipe(remember, decide, grow)


MIND = Processor(
    "mind",
    mind,
    MindTables,
    reads=(topics.EXPERIENCES, topics.OBSERVATIONS, llm.MIND_REPLIES),
    writes={
        decisions.Intent: topics.INTENTS,
        llm.ModelRequest: llm.REQUESTS,
        Erase: llm.POOL_CONTROL,
        Signal: SIGNALS,
        Evolution: EVOLUTIONS,
    },
    trusted=True,
)
