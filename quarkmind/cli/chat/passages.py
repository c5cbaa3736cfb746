"""Passages and gaps, for a person or as JSON lines."""

import json
from collections.abc import Sequence

from quarkmind.cli.common.screen import Screen, notify
from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.gap_groups import GapGroup
from quarkmind.model.knowledge.records import Match
from quarkmind.model.record import DAY
from quarkmind.model.wording import plural, spell_day
from quarkmind.operators.knowledge.ranking import COVERED
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.services.knowledge.publishing import DOCUMENTS, pages_for_history

_WORDINGS = 2


def report_skipped(problem: InputError) -> None:
    notify(f"Skipped {problem}", "red")


def load_pages(replay: Replay, cast: Sequence[Character]) -> None:
    """Bring the libraries of a rehearsal up to date with the files."""
    replay.run(pages_for_history(cast, replay.runner.store.rows(DOCUMENTS), report_skipped))


def print_matches(query: str, matches: Sequence[Match], coverage: float, as_json: bool) -> None:
    covered = bool(matches) and coverage >= COVERED
    if as_json:
        passages = [
            {"text": p.text, "source": p.origin, "heading": p.heading, "link": p.link, "score": s}
            for p, s in ((match.passage, match.score) for match in matches)
        ]
        fields = {"query": query, "coverage": coverage, "covered": covered, "passages": passages}
        print(json.dumps(fields))
        return
    verdict = "enough for the help desk" if covered else f"the help desk needs {COVERED:g}"
    screen = Screen()
    screen.heading(
        query, f"coverage {coverage:.2f}: {verdict}" if matches else "no passage bears on it"
    )
    for match in matches:
        screen.line()
        screen.line((f"{match.score:7.1f}  ", "dim"), (match.passage.title, "bold cyan"))
        if match.passage.link:
            screen.line(" " * 9, (match.passage.link, "dim"))
        screen.line(" " * 9, match.passage.text)
    screen.flush()


def gap_json(group: GapGroup) -> str:
    return json.dumps(
        {
            "subject": group.subject,
            "question": group.question,
            "count": len(group.gaps),
            "disliked": group.disliked,
            "people": group.people,
            "last_at": group.last_at,
            "also_asked_as": group.other_wordings(),
            "messages": [source.message for gap in group.gaps for source in gap.sources],
        }
    )


def draw_gaps(screen: Screen, groups: Sequence[GapGroup], limit: int, title: str = "") -> None:
    total = sum(len(group.gaps) for group in groups)
    screen.heading("Gaps", title or f"{plural(total, 'question')} that it could not answer")
    for group in groups[:limit]:
        count = (f"{len(group.gaps):>5}×  ", "bold")
        if group.subject:
            screen.line(count, (group.subject, "bold"))
        screen.line(" " * 8 if group.subject else count, group.question)
        for wording in group.other_wordings()[:_WORDINGS]:
            screen.line(" " * 8, (wording, "dim"))
        who = plural(group.people, "person", "people")
        who += f", {group.disliked:,} answered but disliked" * bool(group.disliked)
        screen.line(" " * 8, (f"{who}, last on {spell_day(group.last_at // DAY)}", "dim italic"))
    if len(groups) > limit:
        screen.line(" " * 8, (f"and {plural(len(groups) - limit, 'more subject')}", "dim"))
