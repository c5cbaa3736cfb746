"""Tells whose replay a file is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from quarkmind.streams.sources.sc2.replay.file import ReplayHeader

_HANDLE = re.compile(r"\d+-S2-\d+-\d+")


def appearances(headers: Iterable[ReplayHeader]) -> Counter[str]:
    return Counter(handle for header in headers for handle in header.accounts)


def guess_owner(
    path: Path, header: ReplayHeader, played: Counter[str], known: Collection[str]
) -> tuple[str | None, str]:
    """The handle of the player whose replay this is, and how that was told."""
    for part in path.absolute().parts:
        if _HANDLE.fullmatch(part) and part in header.accounts:
            return part, "whose account folder it is in"
    if len(header.accounts) == 1:
        return next(iter(header.accounts)), "the only person in the game"
    ranked = sorted(header.accounts, key=played.__getitem__, reverse=True)
    if ranked and played[ranked[0]] > played[ranked[1]]:
        return ranked[0], "who is in most of these replays"
    for handle in known:
        if handle in header.accounts:
            return handle, "whom you have reviewed before"
    return None, "the first player"
