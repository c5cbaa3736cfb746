"""Passages as a prompt numbers them, and an answer's sources as people see them."""

import re
from collections.abc import Collection, Iterable, Sequence

from quarkmind.model.knowledge.records import Match
from quarkmind.model.questions import sentences, subject_terms
from quarkmind.model.words import estimate_tokens, terms
from quarkmind.operators.mind.deciding.tables import Citation, Question

_MOST_CITED = 3
_DRAWN_FROM, _FEWEST_SHARED = 0.5, 3  # the share and number of an answer's terms in a passage
_CODE = r"(```.*?```|`[^`\n]*`)"
_MARKER = re.compile(
    rf"{_CODE}|(?:\s+|(?<=[.!?。\]]))\[(\d{{1,2}}(?:, ?\d{{1,2}})*)\](?!\()", re.DOTALL
)
_ADDRESS = r"https?://[^\s<>()\[\]\"`]*[^\s<>()\[\]\"`.,;:!?]"
_RELATIVE = r"[\w./#-][\w./#%-]*[./#][\w./#%-]*"
_LINK = re.compile(
    rf"{_CODE}|\[([^\[\]]*)\]\(<?({_ADDRESS}|{_RELATIVE})>?\)| ?<?({_ADDRESS})>?", re.DOTALL
)
_DECLINES = re.compile(
    r"(?:n['’]t|not) (?:know|sure|cover|find|say|mention|have (?:any |that )?info|see\b)"
    r"|no info|nothing (?:about|in|on)\b",
    re.I,
)
_SOURCE_LINE = re.compile(r"(?:^|(?<=[.!?]) +)[*_(]*Sources?[*_]*:.*$", re.MULTILINE)


def choose_passages(matches: Iterable[Match], room: int) -> tuple[list[Match], int]:
    """The best that fit, and the tokens that they take."""
    chosen, titles, used = [], set[str](), 0
    for match in matches:
        title = match.passage.title
        cost = estimate_tokens(match.passage.text) + (title not in titles) * (
            estimate_tokens(title + match.passage.question) + 1
        )
        if used + cost <= room:
            chosen.append(match)
            titles.add(title)
            used += cost
    return chosen, used


def as_citations(matches: Sequence[Match]) -> tuple[Citation, ...]:
    """Best first. Passages of one section stand together, in the order of the page."""
    sections: dict[tuple[str, str], list[Match]] = {}
    for match in matches:
        sections.setdefault((match.passage.title, match.passage.link), []).append(match)
    citations = []
    for (title, link), parts in sections.items():
        texts = {part.number: part.passage.text for part in parts}
        first = min(texts)
        lines = ("…\n" * (n != first and n - 1 not in texts) + texts[n] for n in sorted(texts))
        question = parts[0].passage.question
        lead = [f"A member asked: {question}", "Staff approved this answer:"] if question else []
        citations.append(Citation(title=title, link=link, text="\n".join((*lead, *lines))))
    return tuple(citations)


def cite(text: str, named: Collection[int] | None, question: Question) -> tuple[str, bool]:
    """The answer with a line of its sources, and whether it has any.

    The model chooses only among the numbers that it was shown. Its own list of sources, and any
    link that was not in its prompt, are taken out. If it names none, its words show which it used.
    """
    shown, prompt = question.citations, " ".join(p.content for p in question.request.prompt[:2])
    numbers = list(named or ())

    def take_marker(marker: re.Match[str]) -> str:
        numbers.extend(map(int, re.findall(r"\d+", marker[2] or "")))
        return marker[1] or ""

    def check_link(link: re.Match[str]) -> str:
        known = link[1] or ("://" in (address := link[3] or link[4]) and address in prompt)
        return link[0] if known or any(address == one.link for one in shown) else link[2] or ""

    text = _SOURCE_LINE.sub("", _MARKER.sub(take_marker, text) if shown else text).strip() or text
    text = _LINK.sub(check_link, text).strip() or "…"
    cited = [shown[n - 1] for n in dict.fromkeys(numbers) if 0 < n <= len(shown)]
    cited = cited[:_MOST_CITED] or _drawn_from(text, question, named is None)
    if not cited or (not text.startswith(">") and _declines(text)):
        return text, False
    return (
        f"{text}\n{'Sources' if len(cited) > 1 else 'Source'}: {'; '.join(map(_name, cited))}",
        True,
    )


def _declines(text: str) -> bool:
    """Whether all that it says is that it has no answer."""
    said = sentences(text)
    return len(said) <= 2 and any(map(_DECLINES.search, said[:1]))


def _drawn_from(text: str, question: Question, unsaid: bool) -> list[Citation]:
    """`unsaid`: the answer has no `sources`, so where passages cover it the nearest counts."""
    if not question.citations or _DECLINES.search(text):
        return []
    said = set(subject_terms(text)) - set(terms(question.observation.topic))
    shared = [len(said.intersection(terms(citation.text))) for citation in question.citations]
    if (unsaid and question.covered and max(shared)) or max(shared) >= max(
        _DRAWN_FROM * len(said), _FEWEST_SHARED
    ):
        return [question.citations[shared.index(max(shared))]]
    return []


def _name(citation: Citation) -> str:
    title = re.sub(r"[\[\]<>`*|\s]+", " ", citation.title).strip()  # it must not become markup
    return f"[{title}](<{citation.link}>)" if citation.link else title
