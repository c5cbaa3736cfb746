"""The answers that staff wrote or approved, which the help desk cites to the next who asks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reactivex import compose

from quarkmind.model.chat.access import may_quote
from quarkmind.model.chat.events import Message, Place, Quoted, SaveAnswer
from quarkmind.model.chat.moderation import DeleteAnswer
from quarkmind.model.knowledge.records import Publish
from quarkmind.model.questions import without_code_and_links
from quarkmind.operators.chat.help_desk.tables import HelpDesk, held_lines
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.chat.notices import NoticeBoard, notice_of
from quarkmind.operators.stage import Operator, on, stage

_LONGEST_QUESTION, _LONGEST_ANSWER = 300, 4000


@dataclass(slots=True)
class Solved:
    """A question is solved, and staff wrote these answers to it."""

    member: Membership
    place: Place
    asked: tuple[Line, ...]
    answers: tuple[Line, ...]


@stage(emits=Publish)
def keep_answers(board: NoticeBoard, desk: HelpDesk, history: History) -> Operator:
    """Put each such answer into the library, under its first message's id. Keyed by server."""

    def keep(solved: Solved) -> Iterator[Publish]:
        last = solved.answers[-1]
        return put(solved.member, solved.place, solved.asked, solved.answers, last.author, last.at)

    def save(event: SaveAnswer) -> Iterator[Publish]:
        member, message = board.members.get(event.character), event.message
        if not (member and may_quote(member.character, place := message.channel)):
            return
        answered = (q for q in desk.questions(place.id, member.key) if message.id in q.answers)
        followed = next((question.messages for question in answered), ())
        asked = held_lines(history, place.id, followed) or message.context[:1]
        yield from put(member, place, asked, [message], event.by, event.at)

    def put(
        member: Membership,
        place: Place,
        asked: Sequence[Line | Quoted],
        answers: Sequence[Line | Message],
        by: str,
        at: int,
    ) -> Iterator[Publish]:
        question = " ".join(without_code_and_links(asked[0].text).split()) if asked else ""
        answer = "\n".join(one.text for one in answers)[:_LONGEST_ANSWER]
        sources = tuple(one.source for one in (*answers, *asked[:1]))
        notice = notice_of("solved", member, place, sources, by)
        return board.put(notice, answer, at, question[:_LONGEST_QUESTION])

    def delete(event: DeleteAnswer) -> Iterator[Publish]:
        notice = board.notices.get(f"{event.message}/{event.character}")
        if notice and notice.kind == "solved":
            yield board.withdraw(notice, event.at)
            for question in desk.questions(notice.place.id, event.character):
                if event.message in question.by_staff:  # or its asker's thanks would save it again
                    desk.put(notice.place.id, event.character, question.but(by_staff=()))

    return compose(on(Solved, keep), on(SaveAnswer, save), on(DeleteAnswer, delete))
