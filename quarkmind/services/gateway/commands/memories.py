"""Moderators' commands that show and change what a character remembers."""

from quarkmind.model.chat import markup
from quarkmind.model.chat.audience import channels_in
from quarkmind.model.chat.moderation import LONGEST_FACT, MOST_FACTS, DeleteThought, Teach
from quarkmind.model.chat.platform import Argument
from quarkmind.model.provenance import Erase
from quarkmind.model.wording import shorten
from quarkmind.model.words import terms
from quarkmind.operators.mind.memory.tables import TAUGHT, Memories, Memory
from quarkmind.operators.tables.declarations import AllTables
from quarkmind.operators.tables.disclosure import visibility
from quarkmind.services.chat import lookups
from quarkmind.services.gateway.commands.request import Commands, Rejected, Request
from quarkmind.streams.mind import MIND
from quarkmind.wall_clock import wall_clock

COMMANDS = Commands()

_LISTED = 10
_NUMBER = Argument("number", "The memory's number, from /memories list.", "number")
_FACT = Argument("fact", "One whole sentence that names its subject.", longest=LONGEST_FACT)


@COMMANDS.add(
    "memories list",
    "Its latest memories, or those that match some words.",
    Argument("about", "Words to look for.", required=False),
    Argument("person", "Only what this person said.", "person", required=False),
    rank="channel",
    read_only=True,
)
async def _list(request: Request) -> list[str]:
    visible = await _visible(request)
    person, about = request.arguments.get("person"), request.arguments.get("about", "")
    numbers = [n for n in reversed(visible) if person in (None, visible[n].author)]
    if about.strip():
        asked = set(terms(about))
        shared = {n: len(asked.intersection(terms(visible[n].text))) for n in numbers}
        numbers = sorted(
            filter(shared.get, numbers), key=lambda n: (-shared[n], visible[n].channel != TAUGHT)
        )
    if not numbers:
        return ["It has no such memory from a channel that you can read."]
    heading = f"{min(len(numbers), _LISTED)} of {len(numbers)}, from channels that you can read:"
    return [heading, *(_describe(number, visible[number]) for number in numbers[:_LISTED])]


@COMMANDS.add(
    "memories taught", "The facts that moderators have taught it.", rank="channel", read_only=True
)
async def _taught(request: Request) -> list[str]:
    visible = await _visible(request)
    facts = [_describe(n, memory) for n, memory in visible.items() if memory.channel == TAUGHT]
    return facts or ["It has been taught nothing. Use /teach."]


@COMMANDS.add("memories delete", "Delete a memory, and all drawn from it.", _NUMBER, rank="server")
async def _delete(request: Request) -> list[str]:
    number, memory = await _chosen(request)
    _erase(request, number, memory)
    return ["Deleting this, and all that was drawn from it:", _describe(number, memory)]


@COMMANDS.add("memories correct", "Replace a memory with a fact.", _NUMBER, _FACT, rank="server")
async def _correct(request: Request) -> list[str]:
    """The fact is the moderator's, so that no words are put into a member's mouth."""
    number, memory = await _chosen(request)
    fact = await _fact(request, replaces_one=memory.channel == TAUGHT)
    _erase(request, number, memory)
    request.order(Teach, name=request.caller.name, text=fact, scope=memory.scope)
    return [
        "Replacing this:",
        _describe(number, memory),
        f"with a taught fact{_limit(memory)}:\n{fact}",
    ]


@COMMANDS.add("teach", "Teach it a fact that outranks what people say.", _FACT, rank="server")
async def _teach(request: Request) -> list[str]:
    fact = await _fact(request)
    request.order(Teach, name=request.caller.name, text=fact)
    name = request.character.name
    return [f"Taught. {name} may repeat this in any channel of this server:\n{fact}"]


async def _visible(request: Request) -> dict[int, Memory]:
    """By number, oldest first."""
    caller = request.caller
    tables, prefix = (
        await request.backend.copy(MIND, caller.key, AllTables),
        f"{request.character.key}/",
    )
    may_show = visibility([tables], caller.readable)
    rows = (
        (name, one) for name, one in tables.of(Memories).memories.items() if name.startswith(prefix)
    )
    return dict(
        sorted(
            (int(name.removeprefix(prefix)), one)
            for name, one in rows
            if may_show(one.places, one.sources)
        )
    )


async def _chosen(request: Request) -> tuple[int, Memory]:
    given = request.arguments["number"]
    if not given.isdecimal() or not (memory := (await _visible(request)).get(int(given))):
        raise Rejected("It has no memory of that number from a channel that you can read.")
    return int(given), memory


async def _fact(request: Request, replaces_one: bool = False) -> str:
    fact = " ".join(request.arguments["fact"].split())
    if len(fact) > LONGEST_FACT:
        raise Rejected(f"A fact is at most {LONGEST_FACT} characters. Teach it in parts.")
    table = await lookups.memories(request.backend, request.caller.key, request.character.key)
    if sum(memory.channel == TAUGHT for memory in table.values()) - replaces_one >= MOST_FACTS:
        raise Rejected(f"It has been taught {MOST_FACTS} facts already. Delete some first.")
    return fact


def _erase(request: Request, number: int, memory: Memory) -> None:
    if memory.kind == "episode":  # the line is in history too, where a prompt would still find it
        request.publish(Erase(at=wall_clock(), messages=(memory.sources[0].message,)))
    else:
        request.order(DeleteThought, number=number)


def _limit(memory: Memory) -> str:
    channels = " and ".join(map(markup.channel, dict.fromkeys(channels_in(memory.scope))))
    return channels and f", for those who can read {channels}"


def _describe(number: int, memory: Memory) -> str:
    where = f" in {markup.channel(memory.channel)}"
    if memory.channel == TAUGHT:
        origin = f"taught by {markup.person(memory.author)}{_limit(memory)}"
    elif memory.kind == "episode":
        origin = f"said by {markup.person(memory.author)}{where}"
    else:
        origin = f"its own {memory.kind}{where}"
    text = shorten(" ".join(memory.text.split()), LONGEST_FACT)
    return f"Memory {number}, {origin}, {markup.moment(memory.at)}\n{text}"
