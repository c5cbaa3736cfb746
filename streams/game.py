"""The game processor: perception, advice, play and review. It is keyed by player."""

from quarkmind.model import llm
from quarkmind.model.durable import LATE_RECORDS
from quarkmind.model.game import topics as sc2
from quarkmind.model.game.ladder import CLIENT
from quarkmind.streams.processor import Deferred, Feature, Processor


def _features() -> list[Feature]:
    from quarkmind.operators.game.agent import case, economics, milestones, strategy, tactics
    from quarkmind.operators.game.asking import ask_questions, give_up_questions
    from quarkmind.operators.game.coach import coaching, compliance, trust, wording
    from quarkmind.operators.game.ladder import checks, companion, prompts
    from quarkmind.operators.game.lifecycle import follow_games
    from quarkmind.operators.game.perception import losses, moments, scouting, summaries
    from quarkmind.operators.game.remarks import advisory, commentary, outline
    from quarkmind.operators.game.remarks import wording as remarks
    from quarkmind.operators.game.review import drills, own_side, review, scorecard
    from quarkmind.operators.tables.upkeep import apply_rules

    return [
        follow_games,
        apply_rules,
        trust.choose_coach,
        # What a frame shows
        losses.count_losses,
        scouting.scout,
        moments.detect_moments,
        summaries.summarise_phases,
        summaries.summarise_arcs,
        # What it settles
        compliance.check_compliance,
        outline.outline_replay,
        commentary.react,
        give_up_questions,
        milestones.pass_milestones,
        advisory.evaluate_advisories,
        # What is said about it
        commentary.narrate,
        advisory.consult_advisors,
        coaching.propose_advice,
        compliance.commit,
        # What the agent does
        strategy.route_strategy,
        case.open_case,
        strategy.follow_strategy,
        economics.run_economy,
        tactics.command_army,
        economics.settle_spending,
        # What is noted for the review
        own_side.note_build,
        scorecard.keep_score,
        # Coaching, advisory and commentary share the way to the model.
        wording.request_wording,
        remarks.request_remark,
        ask_questions,
        remarks.deliver_remark,
        wording.deliver_advice,
        # What is learned
        compliance.tally_compliance,
        review.review_game,
        trust.learn_chances,
        drills.run_drills,
        trust.update_trust,
        # A ladder match
        companion.brief_match,
        prompts.prompt_by_clock,
        checks.check_prompts,
    ]


GAME = Processor(
    "game",
    Deferred(_features),
    reads=(sc2.FRAMES, sc2.GAME_REPLIES, CLIENT),
    writes={topic.holds: topic for topic in (*sc2.OUTPUTS, llm.REQUESTS, LATE_RECORDS)},
    trusted=True,
    built_in=True,
)
