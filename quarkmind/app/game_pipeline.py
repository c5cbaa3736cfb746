"""The game processor's pipeline."""

from reactivex import Observable, compose

from quarkmind.app.processor import Processor
from quarkmind.model import llm
from quarkmind.model.game import topics
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
from quarkmind.operators.game.asking import ask_model
from quarkmind.operators.game.chance import learn_chances
from quarkmind.operators.game.coaching import propose_advice
from quarkmind.operators.game.compliance import check_compliance, commit, tally_compliance
from quarkmind.operators.game.drills import run_drills
from quarkmind.operators.game.lifecycle import follow_games
from quarkmind.operators.game.moments import detect_moments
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
    advise = compose(
        check_compliance(tables.commitments),
        propose_advice(tables),
        commit(tables.commitments),
        request_wording(tables),
        ask_model(tables.questions),
        deliver_advice(tables.commitments),
    )
    learn = compose(
        tally_compliance(tables.compliance),
        learn_chances(tables),
        review_game(tables),
        run_drills(tables.drills),
        update_trust(tables),
    )
    return records.pipe(follow_games(tables), choose_coach(tables), perceive, advise, learn)


GAME = Processor(
    "game",
    game,
    GameTables,
    reads=(topics.FRAMES, llm.GAME_REPLIES),
    writes={topic.holds: topic for topic in (*topics.OUTPUTS, llm.REQUESTS)},
)
