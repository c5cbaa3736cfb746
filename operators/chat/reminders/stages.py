"""Sets, lists, cancels and posts reminders. None of it calls a model."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.decisions import Action, Refusal, ReminderRequest
from quarkmind.model.chat.events import CancelReminder, Place
from quarkmind.model.durable import Timer
from quarkmind.model.provenance import Edit, Sources
from quarkmind.model.record import DAY, MINUTE, SECOND
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.deciding.tables import Decisions, Proposal, Wake
from quarkmind.operators.chat.history.lines import NO_LINE, Line
from quarkmind.operators.chat.history.tables import Channel, History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.reminders.book import (
    LONGEST_TEXT,
    Reminder,
    ReminderBook,
    announcement,
    listing,
)
from quarkmind.operators.chat.reminders.commands import (
    Cancel,
    Command,
    ListAll,
    Unclear,
    read_command,
)
from quarkmind.operators.chat.restraint import against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.debounce import resume
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.upkeep import Amended, when_amended

_RETRY_WHILE_PAUSED = 5 * MINUTE
_NO_BAR = ("quiet hours", "restored")

_ASK_AGAIN = 'When should it be? Ask again, as in "remind me on 3 April at 14:30 to call Bo".'


@stage(emits=(Wake, Action))
def take_reminders(
    book: ReminderBook,
    members: Members,
    history: History,
    audiences: Audiences,
    decisions: Decisions,
    clock: Clock,
) -> Operator:
    """Answer the messages of a wake that are about reminders, and wake for the others.

    Keyed by server. Each answer counts against the rate limits, as a model's would.
    """

    def take(wake: Wake) -> Iterator[Wake | Action]:
        member, at = wake.member, clock.now()
        commands = [(line, _command(member, line)) for line in wake.asked if not wake.help_desk]
        taken = [(line, command) for line, command in commands if command is not None]
        if not taken:
            yield wake
            return
        place = history.channels[wake.channel].place
        for person in dict.fromkeys(line.author for line, _ in taken):
            theirs = [(line, command) for line, command in taken if line.author == person]
            quoted = [one.source for one in book.of(member.key, person)]
            text = "\n".join(obey(member, place, line, command) for line, command in theirs)
            lines = [line for line, _ in theirs]
            sources = (*(line.source for line in reversed(lines)), *quoted)
            decisions.rate.use(member.key, at, (person,))
            stale = int(member.character.perception.stale_seconds * SECOND)
            yield _reply(members, member, place, text, sources, at, at + stale).but(
                asked=tuple(line.id for line in lines)
            )
        if rest := tuple(line for line, command in commands if command is None):
            yield Wake(member, wake.channel, rest)
        else:
            resume(decisions.bursts, f"{wake.channel}/{member.key}", at)

    def obey(member: Membership, place: Place, line: Line, command: Command) -> str:
        match command:
            case ListAll():
                here = audiences.showable(member.character, place)
                return listing(book.of(member.key, line.author), here)
            case Cancel(which):
                here = audiences.showable(member.character, place)
                return book.cancel(member.key, line.author, which, here)
            case Unclear(problem):
                return f"I set no reminder. {problem} {_ASK_AGAIN}"
        return book.add(member, place, line.source, command)

    return on(Wake, take)


@stage(emits=Proposal)
def set_proposed_reminders(book: ReminderBook, history: History, clock: Clock) -> Operator:
    """Set the reminder that a model's tool call asks for, and word the reply to say how it went."""

    def set_one(proposal: Proposal) -> Iterator[Proposal]:
        member, decision, intent = proposal.member, proposal.decision, proposal.intent
        if intent.reminder is None:
            yield proposal
        elif decision.asked and (channel := history.channels.get(decision.channel)):
            text = "I set no reminder."
            if not next(against_answering(member, channel, decision.asked, clock.now()), None):
                text = book.add(member, channel.place, decision.asked[-1].source, intent.reminder)
            yield Proposal(member, decision, intent.but(text=text, stock=True))

    return on(Proposal, set_one)


@stage(emits=(Action, Refusal))
def post_reminders(book: ReminderBook, members: Members, history: History) -> Operator:
    """Post each reminder when it is due, pinging only its asker.

    Keyed by server, on its clock. Quiet hours and rate limits do not apply, as the asker chose the
    time. A pause or a mute holds a reminder back until it is lifted.
    """

    def post(reminder: Reminder) -> Iterator[Action | Refusal]:
        member, place, source = members[reminder.character], reminder.place, reminder.source
        at = reminder.until if member.live else reminder.at
        channel = history.channels.get(place.id) or Channel(
            place=place, first=(0, ""), newest=(0, "")
        )
        asked = [NO_LINE.but(id=source.message, author=source.author, human=True)]
        objections = against_answering(member, channel, asked, at)
        if objection := next((x for x in objections if x.layer not in _NO_BAR), None):
            first = reminder.at == reminder.due  # the record that brought the time may be a return
            may_return = member.present or member.kept or first
            waits = objection.layer in ("paused", "muted") and may_return
            if waits:
                book.timers.set(reminder.name, at + _RETRY_WHILE_PAUSED, reminder)
            if first or not waits:
                yield objection.refusal(member, place.id, at, asked).but(waits=waits)
        elif member.live or place.id in history.channels:
            text = announcement(reminder, at - reminder.due)
            action = _reply(members, member, place, text, (source,), at, at + DAY)
            yield action.but(id=f"{action.id}-{reminder.number}", pings=(source.author,))

    return compose(book.timers.fire(), on(Reminder, post))


@stage()
def keep_reminders(book: ReminderBook, members: Members) -> Operator:
    """Follow edits of a reminder's message, and cancellations by command. Keyed by server."""

    def read_again(amended: Amended[Timer[Reminder]]) -> None:
        if (timer := amended.new) and isinstance(amended.cause, Edit):
            one = timer.payload
            asked = read_command(one.text, members[one.character].names, one.source.at, one.zone)
            text = asked.text[:LONGEST_TEXT] if isinstance(asked, ReminderRequest) else ""
            book.reminders[amended.name] = timer.but(payload=one.but(text=text))

    def cancel(event: CancelReminder) -> None:
        book.cancel(event.character, event.person, str(event.number), None)

    return compose(when_amended(book.reminders, read_again), on(CancelReminder, cancel))


def _command(member: Membership, line: Line) -> Command | None:
    character = member.character
    if not (line.human and character.reminders.per_person):
        return None
    return read_command(line.text, member.names, line.at, character.restraint.timezone)


def _reply(
    members: Members,
    member: Membership,
    place: Place,
    text: str,
    sources: Sources,
    at: int,
    expires: int,
) -> Action:
    """A reply to the first of `sources`. Its echo will be traced to them, for erasure."""
    members.expect_echo(place.id, member, sources, at)
    return member.stock_action(
        f"reminder-{sources[0].message}",
        at,
        expires,
        kind="reply",
        channel=place.id,
        target=sources[0].message,
        text=text,
        asked=(sources[0].message,),
        sources=sources,
        pings=(),
    )
