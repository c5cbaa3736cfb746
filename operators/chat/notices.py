"""Puts a server's pins, read-only channels and solved questions into its characters' libraries."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from reactivex import compose

from quarkmind.model.character import Character
from quarkmind.model.chat.access import lists, may_use
from quarkmind.model.chat.events import HISTORY, Edit, Join, Message, Notices, Place
from quarkmind.model.chat.help_desk import Notice
from quarkmind.model.chat.tables import Line, Membership
from quarkmind.model.knowledge.records import Passage, Publish, library_of
from quarkmind.model.knowledge.splitting import split_text
from quarkmind.model.provenance import Erase, Sources, Tombstone
from quarkmind.model.table import ScanTable, Table
from quarkmind.operators.chat.records import Noticed
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.prompting.templates import label
from quarkmind.operators.stage import Operator, after, on, stage

MOST_NOTICES = 2000
_LONGEST_LINE = 1500  # of a solved question
_ORIGINS = {"pin": "pinned in #{}", "post": "#{}", "solved": "a solved question in #{}"}


@dataclass(slots=True)
class Solved:
    """A question, and then the answers that its author accepted."""

    member: Membership
    place: Place
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class NoticeBoard:
    """Where a server's latest 2,000 notices came from. Their words are in the library alone."""

    table: ScanTable[Notice]
    members: Table[Membership]
    tombstones: Table[Tombstone]

    def put(self, notice: Notice, text: str, at: int) -> Iterator[Publish]:
        table, name = self.table, f"{notice.sources[0].message}/{notice.character}"
        notice = notice.but(checksum=zlib.crc32(text.encode()))
        if table.get(name) == notice or is_erased(self.tombstones, notice.sources):
            return
        if name not in table and len(table) >= MOST_NOTICES:
            yield self.withdraw(min(table, key=lambda one: _keeping_order(table[one])), at)
        table[name] = notice
        common = {f: getattr(notice, f) for f in ("origin", "heading", "link", "scope", "sources")}
        passages = tuple(Passage(text=part, **common) for part in split_text(text))
        yield _publish(self.members[notice.character], name, at).but(passages=passages)

    def withdraw(self, name: str, at: int) -> Publish:
        return _publish(self.members[self.table.pop(name).character], name, at)


@stage(emits=Publish)
def publish_notices(board: NoticeBoard) -> Operator:
    """Publish each such post, and withdraw those that no longer stand. Keyed by server."""

    def offer(member: Membership, message: Message, pinned: bool) -> Iterator[Publish]:
        if kind := _kind(member.character, message.channel, pinned, message.author.staff):
            notice = _notice(kind, member, message.channel, (message.source,))
            yield from board.put(notice, message.text, message.at)

    def hear(noticed: Noticed) -> Iterator[Publish] | None:
        member, message = noticed.member, noticed.message
        wanted = message.pinned or member.character.knowledge_channels
        return offer(member, message, message.pinned) if wanted else None

    def replace_all(event: Notices) -> Iterator[Publish]:
        if not (member := board.members.get(event.character)):
            return
        standing = {message.id for message in event.messages}
        for name, notice in board.table.holding([event.channel.id]):
            ours = (notice.character, notice.place.id) == (member.key, event.channel.id)
            if ours and notice.kind != "solved" and notice.sources[0].message not in standing:
                yield board.withdraw(name, event.at)
        for message in event.messages:
            yield from offer(member, message, pinned=True)

    def keep_solution(solved: Solved) -> Iterator[Publish]:
        lines, place = solved.lines, solved.place
        notice = _notice("solved", solved.member, place, tuple(line.source for line in lines))
        said = (f"{label(x.name, x.author, x.staff)}: {x.text[:_LONGEST_LINE]}" for x in lines)
        return board.put(notice, "\n".join(said), lines[-1].at)

    return compose(after(Noticed, hear), on(Notices, replace_all), on(Solved, keep_solution))


@stage(emits=Publish)
def amend_notices(board: NoticeBoard) -> Operator:
    """Carry edits, erasures and changes to a character's file into its library. Keyed by server."""

    def edit(event: Edit) -> Iterator[Publish]:
        for name, notice in board.table.holding([event.id]):
            if any(source.message == event.id for source in notice.sources):
                if notice.kind == "solved":  # it may hold what was edited out
                    yield board.withdraw(name, event.at)
                else:
                    yield from board.put(notice, event.text, event.at)

    def erase(event: Erase) -> Iterator[Publish]:
        for name, notice in board.table.holding(event.messages + event.authors):
            if event.covers(notice.sources):
                yield board.withdraw(name, event.at)

    def rejoin(join: Join) -> Iterator[Publish]:
        for name, notice in board.table.items():
            if notice.character == join.character.key and not _wanted(join.character, notice):
                yield board.withdraw(name, join.at)

    return compose(after(Edit, edit), after(Erase, erase), after(Join, rejoin))


def _kind(character: Character, place: Place, pinned: bool, staff: bool) -> str | None:
    # Anyone may talk in a thread under an announcement.
    if lists(character.knowledge_channels, place) and (staff or place.kind != "thread"):
        return "post"
    if pinned and character.reads_pins and place.kind != "dm" and may_use(character, place):
        return "pin"
    return None


def _wanted(character: Character, notice: Notice) -> bool:
    if notice.kind == "solved":
        return lists(character.help_in, notice.place)
    return _kind(character, notice.place, notice.kind == "pin", staff=True) is not None


def _notice(kind: str, member: Membership, place: Place, sources: Sources) -> Notice:
    server, in_thread = member.server.removeprefix(HISTORY), place.kind == "thread"
    path = (server, place.id, sources[0].message)
    return Notice.model_validate(
        {
            "kind": kind,
            "character": member.key,
            "place": place.but(topic=""),
            "scope": place.id if place.confidential else member.server,
            "origin": _ORIGINS[kind].format(place.parent_name or "" if in_thread else place.name),
            "heading": place.name if in_thread else "",
            "link": f"https://discord.com/channels/{'/'.join(path)}" * "".join(path).isdecimal(),
            "sources": sources,
        }
    )


def _keeping_order(notice: Notice) -> tuple[bool, int]:
    """Solved questions make way first: a rule stays true however old it is."""
    return notice.kind != "solved", notice.sources[0].at


def _publish(member: Membership, name: str, at: int) -> Publish:
    library = library_of(member.key, member.server)
    return Publish(at=at, library=library, document=f"//{member.server}/{name}")
