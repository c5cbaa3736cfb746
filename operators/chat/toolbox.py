"""Which of a character's tools a decision is offered."""

from collections.abc import Sequence

from quarkmind.model.character import Character
from quarkmind.model.chat.access import has_role
from quarkmind.model.chat.events import Author
from quarkmind.model.chat.tables import Line, Membership
from quarkmind.model.tool_settings import Toolbox


def tools_for(character: Character, author: Author) -> tuple[str, ...]:
    rules = character.tools.use.items()
    return tuple(name for name, rule in rules if has_role(rule.roles, author))


def toolbox(member: Membership, asked: Sequence[Line]) -> Toolbox | None:
    """Only those that all who ask may have used, so that nobody borrows another's role."""
    character, settings = member.character, member.character.tools
    if not (settings.use and asked):
        return None
    use = {name: rule for name, rule in settings.use.items() if all(name in x.tools for x in asked)}
    if len({x.author for x in asked}) > 1 or not (
        asked[0].human and character.reminders.per_person
    ):
        use.pop("set_reminder", None)
    if not character.has_knowledge:
        use.pop("search_knowledge", None)
    acts = member.mode == "live" and not any(line.retries for line in asked)
    return Toolbox(settings=settings.but(use=use), acts=acts) if use else None
