"""`quarkmind memory`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from quarkmind.cli.common.options import Home, Json
from quarkmind.cli.common.store_options import Kafka, Redis, Server, Who, character_name, in_store

if TYPE_CHECKING:
    from quarkmind.services.backend.protocol import Backend

app = Typer(help="Search, list and erase what characters remember.", no_args_is_help=True)

_ERASING_TAKES = 30  # seconds, at most, before we stop waiting to say that it is done


@app.command()
def search(
    query: Annotated[str | None, Argument(help="What to recall.")] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="One query a line.")] = None,
    limit: Annotated[int, Option(min=1, max=1000, metavar="N")] = 10,
    channel: Annotated[
        str | None, Option(metavar="ID", help="Only what it could recall in this channel.")
    ] = None,
    character: Who = None,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Recall, as the character would."""
    from quarkmind.cli.chat.portrait import print_recalled
    from quarkmind.model.errors import InputError
    from quarkmind.operators.mind.memory.recall import recall
    from quarkmind.services.chat import lookups
    from quarkmind.streams.sources.files.opening import read_text

    if (query is None) == (queries is None):
        raise InputError("memory search", "give either a query or --queries FILE")
    lines = read_text(queries, 10_000_000).split("\n") if queries else []
    asked = [line.strip() for line in lines if line.strip()] if query is None else [query]

    async def find(backend: "Backend") -> None:
        member = await lookups.one_member(backend, character_name(character), server)
        memories = await lookups.memories(backend, member.server, member.key)
        people = await lookups.people(backend, member.server)
        audiences = await lookups.audiences(backend, member.server)
        public, scopes = audiences.showable_at(member.character), None
        if channel:
            there = audiences.showable_at(member.character, channel)
            scopes = there.among(memories.index(member.key).scopes)
        for text in asked:
            found = recall(memories, member.key, text, scopes, limit, people)
            print_recalled(text, [memory for _, memory in found], public, as_json)

    in_store(find, home, kafka, redis)


@app.command("list")
def list_memories(
    kind: Annotated[str | None, Option(help="episode, observation or insight.")] = None,
    character: Who = None,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """List memories, oldest first."""
    from quarkmind.cli.chat.portrait import print_memories
    from quarkmind.model.errors import InputError
    from quarkmind.services.chat import lookups

    if kind not in (None, "episode", "observation", "insight"):
        raise InputError(f"--kind {kind}", "choose episode, observation or insight")

    async def show(backend: "Backend") -> None:
        for member in await lookups.memberships(backend, character_name(character), server):
            view = await lookups.memories(backend, member.server, member.key)
            memories = map(
                view.__getitem__, sorted(view, key=lambda name: int(name.rpartition("/")[2]))
            )
            public = await lookups.showable(backend, member)
            print_memories(member, (m for m in memories if kind in (None, m.kind)), public, as_json)

    in_store(show, home, kafka, redis)


@app.command()
def export(
    character: Who = None,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = True,
) -> None:
    """Print every memory as a JSON line."""
    list_memories(None, character, server, home, kafka, redis, as_json=True)


@app.command()
def forget(
    user_id: Annotated[str, Argument(help="The person's Discord id.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    for_good: Annotated[bool, Option("--for-good", help="Also never read them again.")] = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Erase a person's words, and all that was drawn from them, in every server."""
    import asyncio
    import json

    from quarkmind.model.errors import InputError
    from quarkmind.services.chat import forgetting

    person = user_id.strip().removeprefix("<@").removesuffix(">")
    # A name is the likely mistake, and would erase nothing while seeming to work.
    store = home, kafka, redis
    if not (person.isdecimal() or in_store(lambda b: forgetting.has_spoken(b, person), *store)):
        raise InputError(user_id[:60], "not a user id. On Discord that is a number, not a name")
    if not yes:
        _confirm(f"all that is held about {person}")

    async def erase(backend: "Backend") -> bool:
        await forgetting.forget_person(backend, person, for_good)
        try:
            await asyncio.wait_for(forgetting.wait_until_forgotten(backend), _ERASING_TAKES)
        except TimeoutError:
            return False
        if left := ", ".join(await forgetting.not_reached(backend, person)):
            raise InputError(left, "not erased, as its plug-in is not loaded: set QUARKMIND_PLUGIN")
        await backend.purge()
        return True

    done = in_store(erase, *store)
    if as_json:
        print(json.dumps({"user": person, "erased": done}))
    elif done:
        print(f"Erased any words of {person}, and what was drawn from them.")
    else:
        print("The erasure is queued, and happens when the processors reach it. See lag.")


@app.command("forget-server")
def forget_server(
    server_id: Annotated[str, Argument(help="From `character show`.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
) -> None:
    """Erase all that is held of a server in which no character runs any more."""
    from quarkmind.services.chat import forgetting

    in_store(lambda backend: forgetting.check_deserted(backend, server_id), home, kafka, redis)
    if not yes:
        _confirm(f"every character's memories and growth in server {server_id}")
    in_store(lambda backend: forgetting.forget_server(backend, server_id), home, kafka, redis)
    print(f"Server {server_id} is erased as soon as the processors reach it.")


def _confirm(what: str) -> None:
    from quarkmind.cli.common.screen import notify

    notify(f"Erase {what}? It cannot be undone. [y/n]", "bold")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        notify("Nothing was erased.")
        raise Exit
