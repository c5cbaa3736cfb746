"""The game processor: perception, advice, play and review."""

from reactivex import Observable, compose

from quarkmind.model import llm
from quarkmind.model.game import topics as sc2
from quarkmind.model.game.ladder import CLIENT
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import open_case
from quarkmind.operators.game.agent.economics import run_economy
from quarkmind.operators.game.agent.milestones import pass_milestones
from quarkmind.operators.game.agent.spending import settle_spending
from quarkmind.operators.game.agent.strategy import follow_strategy, route_strategy
from quarkmind.operators.game.agent.tactics import command_army
from quarkmind.operators.game.asking import ask_model
from quarkmind.operators.game.coach.chance import learn_chances
from quarkmind.operators.game.coach.coaching import propose_advice
from quarkmind.operators.game.coach.compliance import check_compliance, commit, tally_compliance
from quarkmind.operators.game.coach.pacing import Pacing
from quarkmind.operators.game.coach.trust import choose_coach, update_trust
from quarkmind.operators.game.coach.wording import deliver_advice, request_wording
from quarkmind.operators.game.ladder.companion import accompany_ladder
from quarkmind.operators.game.lifecycle import follow_games
from quarkmind.operators.game.perception.moments import detect_moments
from quarkmind.operators.game.perception.scouting import scout
from quarkmind.operators.game.perception.summaries import summarise_arcs, summarise_phases
from quarkmind.operators.game.perception.tolls import count_tolls
from quarkmind.operators.game.remarks.advisory import consult_advisors, evaluate_advisories
from quarkmind.operators.game.remarks.commentary import narrate, react
from quarkmind.operators.game.remarks.outline import outline_replay
from quarkmind.operators.game.remarks.wording import deliver_remark, request_remark
from quarkmind.operators.game.review.drills import run_drills
from quarkmind.operators.game.review.own_side import note_build
from quarkmind.operators.game.review.review import review_game
from quarkmind.operators.game.review.scorecard import keep_score
from quarkmind.streams.processor import Processor
from quarkmind.streams.table_names import built_in


def game(records: Observable[Record], tables: GameTables) -> Observable[Record]:
    """Keyed by player. Reads each frame, plays or advises, and learns whom to trust."""
    begin = compose(
        follow_games(tables.games, tables.deadlines, tables.history, tables.per_game()),
        choose_coach(tables.games, tables.briefings, tables.trust, tables.history),
    )
    perceive = compose(
        count_tolls(tables.tolls),
        scout(tables.intel),
        detect_moments(tables.moments, tables.conditions),
        summarise_phases(tables.phases),
        summarise_arcs(tables.arcs, tables.summaries),
    )
    measure = compose(keep_score(tables.scorecards), note_build(tables.builds_so_far))
    play = compose(
        route_strategy(tables.campaigns, tables.trust),
        open_case(tables.campaigns, tables.advisories),
        follow_strategy(),
        run_economy(),
        command_army(tables.campaigns),
        settle_spending(),
    )
    pacing = Pacing.of(tables.advice_cooldowns, tables.advice_rates)
    # Coaching, advisory and commentary each have a trigger, and share the way to the model.
    trigger = compose(
        check_compliance(tables.commitments),
        propose_advice(tables.waiting, pacing, tables.commitments, tables.chances),
        commit(tables.commitments),
        consult_advisors(tables.advisories, tables.advisory_cooldowns, tables.trust),
    )
    commentate = compose(
        outline_replay(tables.outlines),
        react(tables.stories, tables.commentary_cooldowns, tables.trust),
        narrate(
            tables.stories,
            tables.commentary_cooldowns,
            tables.summaries,
            tables.outlines,
            tables.trust,
        ),
    )
    speak = compose(
        request_wording(tables.summaries),
        request_remark(),
        ask_model(tables.questions),
        deliver_advice(tables.commitments),
        deliver_remark(),
    )
    judge = compose(
        tally_compliance(tables.compliance),
        evaluate_advisories(tables.advisories, tables.trust),
        pass_milestones(tables.campaigns, tables.trust, tables.advisories),
        review_game(tables.scorecards, tables.builds_so_far, tables.history, tables.builds),
    )
    learn = compose(
        learn_chances(tables.chances, tables.games),
        run_drills(tables.drills, tables.past_drills),
        update_trust(tables.trust, tables.games),
        accompany_ladder(tables),
    )
    observe, respond = compose(begin, perceive, measure), compose(play, trigger, commentate, speak)
    return records.pipe(observe, respond, judge, learn)


GAME = Processor(
    "game",
    game,
    built_in("game", GameTables),
    reads=(sc2.FRAMES, llm.GAME_REPLIES, CLIENT),
    writes={topic.holds: topic for topic in (*sc2.OUTPUTS, llm.REQUESTS)},
    trusted=True,
)
