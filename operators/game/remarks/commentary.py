"""Commentary: a word on the moments that matter, and after each arc what it adds to the story."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal

from quarkmind.model.game.advice import Commentary
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.game.analysis import FrameAnalysis, gated
from quarkmind.operators.game.lifecycle import row_name
from quarkmind.operators.game.perception.tables import PerceptionTables
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.remarks import narrative, outline
from quarkmind.operators.game.remarks.reactions import reactions, verdicts
from quarkmind.operators.game.remarks.story import Teller
from quarkmind.operators.game.remarks.tables import RemarkTables, Story
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import COMMENTARY, Trust, TrustTables, select
from quarkmind.operators.stage import Operator, stage

COOLDOWN = 110
"""Between reactions."""
ANY_REACTION = "any"
MOST_SENTENCES = 3
_LINES_KEPT = 3


@stage(emits=(RemarkDraft, FrameAnalysis))
def react(remarks: RemarkTables, trusted: TrustTables) -> Operator:
    """Call the moments that matter to the story.

    Keyed by player, on the game clock. Keeps, per game, the cooldowns and what was said.
    """
    stories, rests, trust = remarks.stories, remarks.commentary_cooldowns, trusted.trust
    cooldowns = Cooldowns(rests)

    def call(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, story = analysis.frame, stories.get(analysis.game.id)
        if not (analysis.moments or (story and story.waiting)):
            return
        teller = _teller(analysis, _with_battles(story or Story(), analysis), cooldowns)
        row = row_name(frame.game, ANY_REACTION)
        # The result has the last word.
        free = cooldowns.allows(row, frame.loop, COOLDOWN) and not frame.result
        points = (p for p in reactions(analysis) if free or PLAYBOOK.remarks[p.entry].keeps)
        told = sorted(teller.tell(points), key=lambda sentence: not sentence.entry.keeps)
        texts = (*teller.story.waiting, *(sentence.text for sentence in told))
        if free and texts:
            cooldowns.start(row, frame.loop)
            cue = _cue(analysis, "reactive", texts[:MOST_SENTENCES], teller.story, trust)
            kept = len(teller.story.waiting) + sum(sentence.entry.keeps for sentence in told)
            stories[frame.game] = _having_said(teller.story, cue, texts[MOST_SENTENCES:kept])
            yield cue
        else:
            stories[frame.game] = teller.story.but(waiting=texts)

    # The frame goes on last, so that a narrative follows the reaction and counts its battle.
    return gated("commentary", FrameAnalysis, lambda analysis: (*call(analysis), analysis))


@stage(emits=RemarkDraft)
def narrate(remarks: RemarkTables, perception: PerceptionTables, trusted: TrustTables) -> Operator:
    """As each arc closes, tell what is new in the story, or say nothing.

    Keyed by player, on the game clock. Keeps, per game, where each thread of the story was left.
    """
    stories, rests = remarks.stories, remarks.commentary_cooldowns
    summaries, outlines, trust = perception.summaries, remarks.outlines, trusted.trust
    cooldowns = Cooldowns(rests)

    def tell(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, latest = analysis.frame, summaries.get(analysis.game.id)
        if not (latest and latest.closed == frame.loop and (arc := latest.period)):
            return
        story = stories.get(frame.game) or Story()
        teller, known = _teller(analysis, story, cooldowns), outlines.get(frame.game)
        points = (
            narrative.ending(analysis, story)
            if "game_ending" in analysis.standing
            else chain(
                narrative.chapter(analysis, teller.position, arc, story),
                outline.builds(known, analysis, arc.since, story) if known else (),
                outline.odds(known, frame.loop, story) if known else (),
                narrative.threads(teller.position, story),
            )
        )
        if told := list(islice(teller.tell(points), MOST_SENTENCES)):
            hindsight = any(sentence.entry.hindsight for sentence in told)
            cue = _cue(analysis, "narrative", [s.text for s in told], story, trust, hindsight)
            stories[frame.game] = _having_said(teller.story, cue, story.waiting)
            yield cue

    return gated("commentary", FrameAnalysis, tell, keep=True)


def _teller(analysis: FrameAnalysis, story: Story, cooldowns: Cooldowns) -> Teller:
    return Teller(story, Position(analysis.game.setup.player.race, analysis.frame), cooldowns)


def _with_battles(story: Story, analysis: FrameAnalysis) -> Story:
    for verdict, _ in verdicts(analysis):
        story = story.but(
            battles=story.battles + 1,
            battles_won=story.battles_won + (verdict == "won"),
            battles_lost=story.battles_lost + (verdict == "lost"),
        )
    return story


def _having_said(story: Story, cue: RemarkDraft, waiting: tuple[str, ...]) -> Story:
    return story.but(latest=(*story.latest, cue.draft.text)[-_LINES_KEPT:], waiting=waiting)


def _cue(
    analysis: FrameAnalysis,
    kind: Literal["reactive", "narrative"],
    texts: Sequence[str],
    story: Story,
    trust: Table[Trust],
    hindsight: bool = False,
) -> RemarkDraft:
    frame, name = analysis.frame, f"{analysis.game.id}-{analysis.frame.loop}-{kind}"
    able = [who for who, entry in PLAYBOOK.commentators.items() if entry.kind == kind]
    chosen = select(COMMENTARY, able, trust, name, frame.at).agent
    entry = PLAYBOOK.commentators[chosen]
    draft = Commentary(
        at=frame.at,
        game=frame.game,
        loop=frame.loop,
        id=name,
        commentator=chosen,
        kind=kind,
        hindsight=hindsight,
        text=entry.say.format(facts=". ".join(texts)),
    )
    return RemarkDraft(
        analysis=analysis,
        draft=draft,
        speaker=COMMENTARY.row(chosen),
        manner=entry.manner,
        before=story.latest,
    )
