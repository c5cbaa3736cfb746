"""The map of the system: each processor's pipeline, and the topics that join them.

    chat.events ─▶ CHAT ─ observations, experiences ─▶ MIND ─ requests ─▶ POOL ⇄ model
                   │  ▲                                │  ▲               │  ▲
    chat.actions ◀─┘  └──────────── intents ───────────┘  └─── replies ───┤  │
                                                                          │  │
    sc2.frames ──▶ GAME ◀─────────────────── replies ─────────────────────┘  │
                   │  └───────────────────── requests ───────────────────────┘
    sc2.advice, … ◀┘

A record runs down a pipeline from top to bottom. Each operator acts on the types that it knows, and
lets the rest pass.
"""

from reactivex import Observable, compose

from quarkmind.app.processor import Processor
from quarkmind.model import llm
from quarkmind.model.chat import decisions, events, topics
from quarkmind.model.chat.tables import ChatTables
from quarkmind.model.game import topics as sc2
from quarkmind.model.game.tables import GameTables
from quarkmind.model.mind.experiences import Exchange, Idle
from quarkmind.model.mind.growth import Evolution, Signal
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.mind.topics import EVOLUTIONS, SIGNALS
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
from quarkmind.operators.chat.needs import feel_needs, relieve_needs
from quarkmind.operators.chat.seats import seat_characters
from quarkmind.operators.chat.wake import wake_on_messages
from quarkmind.operators.flow.pool import PoolTables, answer_each_request_once
from quarkmind.operators.game.advisory import consult_advisors, evaluate_advisories
from quarkmind.operators.game.agent.case import open_case
from quarkmind.operators.game.agent.economics import run_economy
from quarkmind.operators.game.agent.milestones import pass_milestones
from quarkmind.operators.game.agent.spending import settle_spending
from quarkmind.operators.game.agent.strategy import follow_strategy, route_strategy
from quarkmind.operators.game.agent.tactics import command_army
from quarkmind.operators.game.asking import ask_model
from quarkmind.operators.game.chance import learn_chances
from quarkmind.operators.game.coaching import propose_advice
from quarkmind.operators.game.commentary import commentate
from quarkmind.operators.game.compliance import check_compliance, commit, tally_compliance
from quarkmind.operators.game.drills import run_drills
from quarkmind.operators.game.lifecycle import follow_games
from quarkmind.operators.game.moments import detect_moments
from quarkmind.operators.game.remarks import deliver_remark, request_remark
from quarkmind.operators.game.review import review_game
from quarkmind.operators.game.scorecard import keep_score
from quarkmind.operators.game.scouting import scout
from quarkmind.operators.game.summaries import summarise
from quarkmind.operators.game.trust import choose_coach, update_trust
from quarkmind.operators.game.wording import deliver_advice, request_wording
from quarkmind.operators.mind.background import take_answers
from quarkmind.operators.mind.evolution import probe_and_evolve
from quarkmind.operators.mind.forgetting import forget
from quarkmind.operators.mind.importance import score_importance
from quarkmind.operators.mind.intent import parse_intent
from quarkmind.operators.mind.prompt import ask_for_decision
from quarkmind.operators.mind.reflection import classify_insights, reflect
from quarkmind.operators.mind.remembering import remember_exchanges
from quarkmind.operators.mind.signals import count_signals


def chat(records: Observable[Record], tables: ChatTables) -> Observable[Record]:
    """Keyed by server. Sorts what is said, wakes the mind, and restrains what it answers."""
    perceive = compose(
        drop_repeats(tables),
        amend_history(tables),
        follow_conversations(tables),
        classify_attention(tables),
        feel_needs(tables),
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
    return records.pipe(keep_server_time(tables), seat_characters(tables), perceive, wake, act)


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
)


def mind(records: Observable[Record], tables: MindTables) -> Observable[Record]:
    """Keyed by server. Remembers, turns each observation into an intent, and grows when idle."""
    remember = compose(
        forget(tables),
        remember_exchanges(tables),
    )
    decide = compose(
        ask_for_decision(tables),
        parse_intent(tables),
    )
    grow = compose(
        take_answers(tables),
        score_importance(tables),
        reflect(tables),
        classify_insights(tables),
        count_signals(tables),
        probe_and_evolve(tables),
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
)


def game(records: Observable[Record], tables: GameTables) -> Observable[Record]:
    """Keyed by player. Reads each frame, plays or advises, and learns whom to trust."""
    begin = compose(follow_games(tables), choose_coach(tables))
    perceive = compose(
        scout(tables.intel),
        detect_moments(tables.watches),
        summarise(tables.chronicles),
        keep_score(tables.scorecards),
    )
    play = compose(
        route_strategy(tables),
        open_case(tables),
        follow_strategy(),
        run_economy(),
        command_army(tables.campaigns),
        settle_spending(),
    )
    # Coaching, advisory and commentary each have a trigger, and share the way to the model.
    trigger = compose(
        check_compliance(tables.commitments),
        propose_advice(tables),
        commit(tables.commitments),
        consult_advisors(tables),
        commentate(tables),
    )
    speak = compose(
        request_wording(tables),
        request_remark(),
        ask_model(tables.questions),
        deliver_advice(tables.commitments),
        deliver_remark(),
    )
    judge = compose(
        tally_compliance(tables.compliance),
        evaluate_advisories(tables),
        pass_milestones(tables),
        review_game(tables),
    )
    learn = compose(learn_chances(tables), run_drills(tables.drills), update_trust(tables))
    return records.pipe(begin, perceive, play, trigger, speak, judge, learn)


GAME = Processor(
    "game",
    game,
    GameTables,
    reads=(sc2.FRAMES, llm.GAME_REPLIES),
    writes={topic.holds: topic for topic in (*sc2.OUTPUTS, llm.REQUESTS)},
)


def pool(records: Observable[Record], tables: PoolTables) -> Observable[Record]:
    """Keyed like the asker. Holds each model request until its one reply."""
    return records.pipe(answer_each_request_once(tables))


POOL = Processor(
    "pool",
    pool,
    PoolTables,
    reads=(llm.REQUESTS, llm.POOL_CONTROL),
    writes={llm.MindReply: llm.MIND_REPLIES, llm.GameReply: llm.GAME_REPLIES},
)

PROCESSORS = [CHAT, MIND, GAME, POOL]


def install(processor: Processor) -> None:
    """Run this in place of the processor of its name. Call it from a plug-in's `setup`."""
    PROCESSORS[:] = ({p.name: p for p in PROCESSORS} | {processor.name: processor}).values()
