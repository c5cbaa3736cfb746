"""Moderators' commands that save, list and delete the answers that a character cites."""

from quarkmind.model.chat import markup
from quarkmind.model.chat.audience import channels_in
from quarkmind.model.chat.events import SaveAnswer
from quarkmind.model.chat.moderation import DeleteAnswer
from quarkmind.model.chat.platform import Argument
from quarkmind.model.knowledge.records import library_of
from quarkmind.model.wording import shorten
from quarkmind.operators.chat.notices import Notice, NoticeBoard
from quarkmind.operators.knowledge.tables import PASSAGES, KnowledgeTables
from quarkmind.services.chat.links import message_id
from quarkmind.services.gateway.commands.request import Commands, Rejected, Request
from quarkmind.streams.chat import CHAT
from quarkmind.streams.knowledge import KNOWLEDGE

COMMANDS = Commands()

_PAGE, _LONGEST = 10, 600
_LIBRARY = KNOWLEDGE.declared(KnowledgeTables)


@COMMANDS.add("answers save", "Have it cite a message.", rank="server", menu="Save as answer")
async def _save(request: Request) -> list[str]:
    message, name, member = request.caller.message, request.character.name, await request.member()
    if not request.character.has_knowledge:
        raise Rejected(f"{name} looks nothing up: its file has no knowledge and no help desk.")
    if not message:
        raise Rejected(
            f"{name} may not keep that: it does not use this channel, or the author has opted out "
            "or been forgotten."
        )
    if member and message.author.id == member.user:
        raise Rejected("That is its own post. To have it say so again, use /teach.")
    if not message.text.strip():
        raise Rejected("That message has no text.")
    request.order(SaveAnswer, message=message)
    return [
        f"Saved. {name} may cite this wherever everybody can read "
        f"{markup.channel(message.channel.id)}, until it or its question is edited or deleted. "
        "/answers list shows it."
    ]


@COMMANDS.add(
    "answers list",
    "The saved answers, latest first.",
    Argument("page", "Which ten of them, from 1.", "number", required=False),
    rank="channel",
    read_only=True,
)
async def _list(request: Request) -> list[str]:
    answers = await _visible(request)
    start = _PAGE * max(int(request.arguments.get("page") or 1) - 1, 0)
    if not (shown := answers[start : start + _PAGE]):
        count = f"only {len(answers)}" if answers else "no"
        return [f"It has {count} saved answers from channels that you can read."]
    heading = (
        f"{start + 1} to {start + len(shown)} of {len(answers)}, from channels that you can read:"
    )
    return [heading, *[await _describe(request, notice) for notice in shown]]


@COMMANDS.add(
    "answers delete",
    "Stop it citing an answer.",
    Argument("answer", "Its id or link, from /answers list."),
    rank="server",
)
async def _delete(request: Request) -> list[str]:
    wanted = message_id(request.arguments["answer"])
    for notice in await _visible(request):
        if notice.sources[0].message == wanted:
            described = await _describe(request, notice)
            request.order(DeleteAnswer, message=wanted)
            return ["It will no longer cite this:", described]
    raise Rejected("It has no such answer from a channel that you can read.")


async def _visible(request: Request) -> list[Notice]:
    readable = set(request.caller.readable)
    notices = [
        notice
        async for row in request.backend.rows(
            CHAT.declared(NoticeBoard).notices, request.caller.key
        )
        if ((notice := row.value).kind, notice.character) == ("solved", request.character.key)
        and readable & {notice.place.id, *channels_in(notice.place.scope)}
    ]
    return sorted(notices, key=lambda notice: -notice.sources[0].at)


async def _describe(request: Request, notice: Notice) -> str:
    backend, server = request.backend, request.caller.key
    library = library_of(notice.character, server)
    document = await backend.row(_LIBRARY.documents, library, notice.document(server))
    names = (f"{PASSAGES}/{number}" for number in (document.numbers[:2] if document else ()))
    passages = [await backend.row(_LIBRARY.passages, library, name) for name in names]
    held = [*filter(None, passages)]
    asked = [f"A member asked: {one.question}" for one in held[:1] if one.question]
    text = "\n".join([*asked, shorten("\n".join(one.text for one in held), _LONGEST)])
    standing = (
        f"approved by {markup.person(notice.approved_by)}"
        if notice.in_use
        else 'not cited, as no moderator has approved it. "Save as answer" does that'
    )
    first = notice.sources[0]
    return f"Answer {first.message}, {markup.moment(first.at)}, {standing}\n{notice.link}\n{text}"
