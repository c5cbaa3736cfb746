"""The game processor's pipeline."""

from reactivex import Observable, compose

from quarkmind.app.processor import Processor
from quarkmind.model import llm
from quarkmind.model.game import topics
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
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


def game(records: Observable[Record], tables: GameTables) -> Observable[Record]:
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
    begin = compose(follow_games(tables), choose_coach(tables))
    return records.pipe(begin, perceive, play, compose(trigger, speak), judge, learn)


GAME = Processor(
    "game",
    game,
    GameTables,
    reads=(topics.FRAMES, llm.GAME_REPLIES),
    writes={topic.holds: topic for topic in (*topics.OUTPUTS, llm.REQUESTS)},
)
