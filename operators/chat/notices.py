"""Puts a server's pins, read-only channels and saved answers into its characters' libraries."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, TypeAlias

from reactivex import compose

from quarkmind.model.character import Character
from quarkmind.model.chat import markup
from quarkmind.model.chat.access import lists, may_quote
from quarkmind.model.chat.audience import channels_in
from quarkmind.model.chat.events import Join, Message, Notices, Place
from quarkmind.model.knowledge.records import (
    POSTS,
    Passage,
    Publish,
    Rescope,
    library_of,
    post_scope,
)
from quarkmind.model.knowledge.splitting import split_text
from quarkmind.model.provenance import Edit, Erase, Expired, Outdated, Sources
from quarkmind.model.record import Record
from quarkmind.model.table import ScanTable
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import InPlace, Times, Words
from quarkmind.operators.tables.tombstones import Tombstones
from quarkmind.operators.tables.upkeep import Amended, Evict, when_amended

MOST_NOTICES = 2000
_ORIGINS = {"pin": "pinned in #{}", "post": "#{}", "solved": "an answer in #{}"}
_NOWHERE = "unapproved"

Kind: TypeAlias = Literal["pin", "post", "solved"]


class Notice(Record):
    """A pin, a post in a read-only channel or a saved answer, that a library holds."""

    wide: ClassVar[bool] = True

    kind: Kind
    character: str
    place: Place
    scope: str
    origin: str
    heading: str = ""
    link: str
    checksum: int = 0
    sources: Sources
    approved_by: str = ""
    """For an answer: the staff member who wrote or saved it."""

    @property
    def in_use(self) -> bool:
        return self.kind != "solved" or bool(self.approved_by)

    @property
    def name(self) -> str:
        return f"{self.sources[0].message}/{self.character}"

    def document(self, server: str) -> str:
        """What the library calls it."""
        return f"{POSTS}{server}/{self.name}"

    def of_text(self, text: str) -> "Notice":
        return self.but(checksum=zlib.crc32(text.encode()))

    def edited(self, edit: Edit) -> "Notice | None":
        """An answer was approved as it stood, and may hold what was edited out."""
        return None if self.kind == "solved" else self.of_text(edit.text)


@dataclass(frozen=True)
class NoticeBoard:
    """Where a server's latest 2,000 notices came from. Their words are in the library alone."""

    notices: Annotated[  # by message/character
        ScanTable[Notice],
        Words(called=lambda one: f"message that it answers from: {one.origin}", edit=Notice.edited),
        InPlace(of=lambda one: (one.place.id, one.place.parent)),
        Times(calendar=True),
    ]
    members: Members
    tombstones: Tombstones

    def put(self, notice: Notice, text: str, at: int, question: str = "") -> Iterator[Publish]:
        table, notice = self.notices, notice.of_text(text)
        if table.get(notice.name) == notice or self.tombstones.cover(notice.sources):
            return
        if notice.name not in table and len(table) >= MOST_NOTICES:
            yield self.withdraw(min(table.values(), key=_keeping_order), at)
        table[notice.name] = notice
        yield self.document(notice, text, at, question)

    def withdraw(self, notice: Notice, at: int) -> Publish:
        del self.notices[notice.name]
        return self.document(notice, "", at)

    def document(self, notice: Notice, text: str, at: int, question: str = "") -> Publish:
        """With no text, it takes the notice out of the library."""
        common = {f: getattr(notice, f) for f in ("origin", "heading", "link", "scope", "sources")}
        passages = tuple(
            Passage(text=part, question=question, **common) for part in split_text(text)
        )
        return Publish(at=at, passages=passages, **self.address(notice))

    def address(self, notice: Notice) -> dict[str, str]:
        server = self.members[notice.character].server
        library = library_of(notice.character, server)
        return {"library": library, "document": notice.document(server)}


@stage(emits=(Publish, Rescope, Outdated))
def publish_notices(board: NoticeBoard) -> Operator:
    """Publish each such post, and withdraw those that no longer stand. Keyed by server."""

    def offer(member: Membership, message: Message, pinned: bool) -> Iterator[Publish]:
        if kind := _kind(member.character, message.channel, pinned, message.author.staff):
            notice = notice_of(kind, member, message.channel, (message.source,))
            yield from board.put(notice, message.text, message.at)

    def hear(noticed: Noticed) -> Iterator[Publish] | None:
        member, message = noticed.member, noticed.message
        wanted = message.pinned or member.character.knowledge_channels
        return offer(member, message, message.pinned) if wanted else None

    def replace_all(event: Notices) -> Iterator[Publish | Outdated]:
        if not (member := board.members.get(event.character)):
            return
        standing, outdated = {message.id: message.text for message in event.messages}, []
        for _, notice in board.notices.holding([event.channel.id]):
            ours = (notice.character, notice.place.id) == (member.key, event.channel.id)
            if ours and notice.kind != "solved":
                if (post := notice.sources[0].message) not in standing:
                    yield board.withdraw(notice, event.at)
                if notice != notice.of_text(standing.get(post, "")):
                    outdated.append(post)
        if outdated:
            yield Outdated(at=event.at, messages=tuple(outdated))
        for message in event.messages:
            yield from offer(member, message, pinned=True)

    def follow(amended: Amended[Notice]) -> Iterator[Publish | Outdated]:
        cause = amended.cause
        assert not isinstance(cause, Evict)
        text = cause.text if amended.new and isinstance(cause, Edit) else ""
        yield board.document(amended.old, text, cause.at)
        if isinstance(cause, Erase) and cause.channels:  # which names no message
            yield Outdated(at=cause.at, messages=tuple(x.message for x in amended.old.sources))

    def rejoin(join: Join) -> Iterator[Publish | Rescope]:
        for notice in board.notices.values():
            if notice.character != join.character.key:
                continue
            if not _wanted(join.character, notice):
                yield board.withdraw(notice, join.at)
            elif notice.scope != (scope := _scope(join.server, notice)):
                board.notices[notice.name] = notice.but(scope=scope)
                yield Rescope(at=join.at, scope=scope, **board.address(notice))

    return compose(
        before(Noticed, hear),
        on(Notices, replace_all),
        when_amended(board.notices, follow),
        before(Join, rejoin),
        before(Expired, lambda end: [board.withdraw(n, end.at) for n in board.notices.values()]),
    )


def _kind(character: Character, place: Place, pinned: bool, staff: bool) -> Kind | None:
    if not may_quote(character, place):
        return None
    # Anyone may talk in a thread under an announcement.
    if lists(character.knowledge_channels, place) and (staff or place.kind != "thread"):
        return "post"
    if pinned and character.reads_pins and place.kind != "dm":
        return "pin"
    return None


def _wanted(character: Character, notice: Notice) -> bool:
    if notice.kind == "solved":
        return may_quote(character, notice.place)
    return _kind(character, notice.place, notice.kind == "pin", staff=True) is not None


def notice_of(
    kind: Kind, member: Membership, place: Place, sources: Sources, approved_by: str = ""
) -> Notice:
    in_thread = place.kind == "thread"
    notice = Notice(
        kind=kind,
        character=member.key,
        place=place.but(topic=""),
        scope="",
        origin=_ORIGINS[kind].format(place.parent_name or "" if in_thread else place.name),
        heading=place.name if in_thread else "",
        link=markup.message_link(member.server, place.id, sources[0].message),
        sources=sources,
        approved_by=approved_by,
    )
    return notice.but(scope=_scope(member.server, notice))


def _scope(server: str, notice: Notice) -> str:
    return post_scope(server, channels_in(notice.place.scope)[0] if notice.in_use else _NOWHERE)


def _keeping_order(notice: Notice) -> tuple[bool, int]:
    """Answers make way first: a rule stays true however old it is."""
    return notice.kind != "solved", notice.sources[0].at
