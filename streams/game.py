"""The game processor: perception, advice, play and review. It is keyed by player."""

from quarkmind.model import llm
from quarkmind.model.game import topics as sc2
from quarkmind.model.game.ladder import CLIENT
from quarkmind.operators.game.agent.case import open_case
from quarkmind.operators.game.agent.economics import run_economy, settle_spending
from quarkmind.operators.game.agent.milestones import pass_milestones
from quarkmind.operators.game.agent.strategy import follow_strategy, route_strategy
from quarkmind.operators.game.agent.tactics import command_army
from quarkmind.operators.game.asking import ask_model, give_up_questions
from quarkmind.operators.game.coach.coaching import propose_advice
from quarkmind.operators.game.coach.compliance import check_compliance, commit, tally_compliance
from quarkmind.operators.game.coach.trust import choose_coach, learn_chances, update_trust
from quarkmind.operators.game.coach.wording import deliver_advice, request_wording
from quarkmind.operators.game.ladder.checks import check_prompts
from quarkmind.operators.game.ladder.companion import brief_match
from quarkmind.operators.game.ladder.prompts import prompt_by_clock
from quarkmind.operators.game.lifecycle import follow_games
from quarkmind.operators.game.perception.losses import count_losses
from quarkmind.operators.game.perception.moments import detect_moments
from quarkmind.operators.game.perception.scouting import scout
from quarkmind.operators.game.perception.summaries import summarise_arcs, summarise_phases
from quarkmind.operators.game.remarks.advisory import consult_advisors, evaluate_advisories
from quarkmind.operators.game.remarks.commentary import narrate, react
from quarkmind.operators.game.remarks.outline import outline_replay
from quarkmind.operators.game.remarks.wording import deliver_remark, request_remark
from quarkmind.operators.game.review.drills import run_drills
from quarkmind.operators.game.review.own_side import note_build
from quarkmind.operators.game.review.review import review_game
from quarkmind.operators.game.review.scorecard import keep_score
from quarkmind.operators.tables.upkeep import apply_rules
from quarkmind.streams.processor import Processor

GAME = Processor(
    "game",
    [
        follow_games,
        apply_rules,
        choose_coach,
        # What a frame shows
        count_losses,
        scout,
        detect_moments,
        summarise_phases,
        summarise_arcs,
        # What it settles
        check_compliance,
        outline_replay,
        react,
        give_up_questions,
        pass_milestones,
        evaluate_advisories,
        # What is said about it
        narrate,
        consult_advisors,
        propose_advice,
        commit,
        # What the agent does
        route_strategy,
        open_case,
        follow_strategy,
        run_economy,
        command_army,
        settle_spending,
        # What is noted for the review
        note_build,
        keep_score,
        # Coaching, advisory and commentary share the way to the model.
        request_wording,
        request_remark,
        ask_model,
        deliver_remark,
        deliver_advice,
        # What is learned
        tally_compliance,
        review_game,
        learn_chances,
        run_drills,
        update_trust,
        # A ladder match
        brief_match,
        prompt_by_clock,
        check_prompts,
    ],
    reads=(sc2.FRAMES, sc2.GAME_REPLIES, CLIENT),
    writes={topic.holds: topic for topic in (*sc2.OUTPUTS, llm.REQUESTS)},
    trusted=True,
)
