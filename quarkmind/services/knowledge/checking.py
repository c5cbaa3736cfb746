"""Whether a character has anything to answer from."""

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import Passage
from quarkmind.streams.sources.pages.changes import check_paths, in_groups, survey
from quarkmind.streams.sources.pages.formats import read_passages
from quarkmind.streams.sources.pages.page import Skipped
from quarkmind.streams.sources.pages.sites import Sites

_SAMPLE = 10  # pages of a site


def check_sources(character: Character, file: object, skipped: Skipped) -> list[Passage]:
    """Read its files and a few pages of each site, and return a passage of each page.

    Raises `InputError` for a path that leads nowhere, or a help desk with no source.
    """
    check_paths(character)
    found, read = survey(character, Sites(waits=True, most=_SAMPLE), at=0), []
    for page in found.pages:
        try:
            read += read_passages(page)[-1:]
        except InputError as error:
            found.problems.append(error)
    for problem in in_groups(found.problems):
        skipped(problem)
    if character.help_in and not (read or character.knowledge_channels or character.pins):
        cure = (
            "no page of its knowledge could be read"
            if character.knowledge
            else 'add knowledge = ["docs"]'
        )
        raise InputError(file, f"its help desk has nothing to answer from: {cure}")
    if character.help_role and not character.help_in:
        raise InputError(file, "help_role is pinged only in help_in channels, and it has none")
    return read
