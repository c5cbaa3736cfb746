"""Posts a game's review to a Discord channel, through a webhook."""

import os
import re
import time

import httpx

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.review import Drill, Review
from quarkmind.model.game.wording import GameLog

VARIABLE = "QUARKMIND_DISCORD_WEBHOOK"

_LONGEST_POST = 2000
_LONGEST_NAMES = 300
_MOST_MEASURES = 4
_SUPPRESS_EMBEDS = 4
_ATTEMPTS = 3
_NEEDS_THREAD, _LONGEST_TITLE = "220001", 100
_LONGEST_WAIT = 30
_MARKS = {"met": "✅", "missed": "❌", "unplayed": "➖", "open": "🎯"}
_MARKUP = re.compile(r"[\\*_~`|>#\[\]()<:-]")


class PostFailed(QuarkMindError):
    """The message never holds the URL, which is the webhook's password."""


class ReviewWebhook:
    def __init__(self) -> None:
        try:
            self._url = httpx.URL(os.environ.get(VARIABLE, "").strip())
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError(VARIABLE, "set it to the URL of a Discord webhook")

    def post(self, log: GameLog) -> None:
        """It tries again only after a refusal that it can mend. Otherwise it may have posted."""
        body = {
            "content": review_text(log),
            "allowed_mentions": {"parse": []},
            "flags": _SUPPRESS_EMBEDS,
        }
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                response = httpx.post(self._url, json=body, timeout=15)
            except httpx.HTTPError as error:
                raise PostFailed(f"Discord was not reached ({type(error).__name__})") from None
            if response.is_success:
                return
            wait = _asked_to_wait(response)
            # Only a forum takes a name, and a webhook's URL does not tell where it leads.
            if _NEEDS_THREAD in response.text and log.review and "thread_name" not in body:
                body["thread_name"], wait = wording.title(log.review.setup)[:_LONGEST_TITLE], 0
            if wait is None or wait > _LONGEST_WAIT or not attempts_left:
                raise PostFailed(f"Discord refused the post with status {response.status_code}")
            time.sleep(wait)


def review_text(log: GameLog) -> str:
    review = log.review
    assert review and log.compliance
    heading = _as_text(wording.title(review.setup)[:_LONGEST_NAMES])
    place = _as_text(review.setup.map[:_LONGEST_NAMES])
    costs = [f"{n}. **{c.title}.** {c.detail}" for n, c in enumerate(review.costs, start=1)]
    sections = {
        f"Drills for next time{', set by a later game' if review.replaced else ''}": [
            _drill(drill) for drill in review.drills
        ],
        "Drills from last time": [_drill(drill) for drill in review.verdicts],
        "Against the reference": [review.against.verdict] if review.against else [],
        "Openings": list(filter(None, [findings.openings(review)])),
        f"Behind the median ({review.standing and review.standing.peers})": _behind(review),
        "What cost you most": costs,
    }
    facts = (f"**{heading}**", place, wording.result(review), findings.ratings(review.setup))
    lines = [" · ".join(filter(None, facts)), *review.notes, *_cause(review)]
    closing = ["", f"{review.coach.title()} coached. {wording.tally(log.compliance)}"]
    for title, entries in sections.items():
        section = ["", f"__{title}__", *entries] if entries else []
        # A section that does not fit is left out whole, and the first matter most.
        if len("\n".join(lines + section + closing)) <= _LONGEST_POST:
            lines += section
    return "\n".join(lines + closing)[:_LONGEST_POST]


def _cause(review: Review) -> list[str]:
    if not review.cause:
        return []
    swing = findings.odds_swing(review)
    lines = ["", f"**{findings.cause_title(review)}**", review.cause.text]
    lines += [f"**What to change:** {review.cause.lesson}"] if review.cause.lesson else []
    return lines + ([f"*{swing} (Hindsight.)*"] if swing else [])


def _behind(review: Review) -> list[str]:
    worse = [
        row for row in findings.measure_rows(review) if row.verdict == "worse" and row.peers != "–"
    ]
    return [f"{row.title}: {row.value} (median {row.peers})" for row in worse[:_MOST_MEASURES]]


def _drill(drill: Drill) -> str:
    note = findings.drill_note(drill)
    return f"{_MARKS[drill.status]} {drill.text}" + (f" ({note})" if note else "")


def _as_text(name: str) -> str:
    """Other people's words make no markup, link or mention."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(name.split())).replace("@", "@\u200b")


def _asked_to_wait(response: httpx.Response) -> float | None:
    wait = response.headers.get("Retry-After", "1")
    limited = response.status_code == httpx.codes.TOO_MANY_REQUESTS
    return float(wait) if limited and re.fullmatch(r"\d+(\.\d+)?", wait, re.ASCII) else None
