"""Tells, by their words, when a later memory replaces an earlier one."""

import re
from collections.abc import Mapping

from quarkmind.model.mind.memory import Memory
from quarkmind.model.questions import subject_terms
from quarkmind.operators.mind.recall import SAME_SITTING

_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|actually|correction|update[ds]?|changed?|moved|switched"
    r"|postponed|rescheduled|cancell?ed|renamed|new)\b|现在|改|搬|変更|変わ|변경",
    re.IGNORECASE,
)


def replaced(memories: Mapping[int, Memory]) -> set[int]:
    """Those that a later one of them restates differently.

    People can replace their own words, and staff anyone's. A stranger never replaces a rule.
    """
    facts = [
        (
            number,
            memory,
            set(subject_terms(_CHANGE.sub(" ", memory.text))),
            bool(_CHANGE.search(memory.text)),
        )
        for number, memory in sorted(memories.items())
        if memory.tells
    ]
    return {
        number
        for place, (number, old, was, _) in enumerate(facts)
        for _, new, now, announced in facts[place + 1 :]
        if (new.staff or new.author == old.author)
        and (announced or new.at - old.at > SAME_SITTING)
        and _restates(was, now, announced)
    }


def _restates(was: set[str], now: set[str], announced: bool) -> bool:
    shared, shorter = len(was & now), min(len(was), len(now))
    if was == now or not shared:
        return False
    return shared >= 0.4 * shorter if announced else shared >= max(2, 0.6 * shorter)
