"""From an intent to an action, or to a sign that no answer can be had."""

from collections.abc import Iterator
from dataclasses import dataclass

from reactivex import compose

from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.chat.events import Author, Message, Undelivered
from quarkmind.model.provenance import one_for_each_author
from quarkmind.model.record import MINUTE
from quarkmind.operators.chat.deciding.tables import Proposal, Unanswered
from quarkmind.operators.chat.history.tables import ECHO, History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.restraint import Objection, Pacing, against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, after, on, stage

SIGN = "⚠️"


@dataclass(slots=True)
class Acted:
    """An action has been published."""

    action: Action


@dataclass(slots=True)
class Forbidden:
    """The character lacks a permission in a channel."""

    at: int
    character: str
    channel: str
    reason: str


@stage(emits=(Action, Refusal, Forbidden))
def govern_and_pace(pacing: Pacing, clock: Clock) -> Operator:
    """Ask restraint again, since the channel may have changed while the model thought, then act.

    Keyed by server, on its clock. Keeps when each character last acted and posted.
    """

    def govern(proposal: Proposal) -> Iterator[Action | Refusal]:
        member, decision, intent = proposal.member, proposal.decision, proposal.intent
        at = clock.now()
        if objection := next(_objections(pacing, proposal, at), None):
            yield objection.refusal(member, decision.channel, at, decision.asked, decision.id)
            return

        pacing.rests.start(f"acted/{member.key}", at)
        if decision.need:
            pacing.rests.start(f"unprompted/{member.key}", at)
            pacing.move_lead(member, member.character.restraint.messages_per_unprompted)
        pacing.history.take_bot_turn(decision.channel)
        if ACTION_KINDS[intent.kind].posts:
            drawn_from = one_for_each_author(intent.sources, whole=len(decision.asked))
            pacing.members.change_state(
                decision.channel, member, posted_at=at, drawn_from=drawn_from
            )
        yield Action(
            at=at,
            id=decision.id,
            character=member.key,
            kind=intent.kind,
            channel=decision.channel,
            target=intent.target,
            text=intent.text,
            need=decision.need,
            stock=intent.stock,
            mode=member.mode,
            asked=tuple(line.id for line in decision.asked),
            expires=decision.expires,
            parent=pacing.history.channels[decision.channel].place.parent,
            scope=intent.scope,
            sources=intent.sources,
        )

    def record(event: Undelivered) -> Iterator[Refusal | Forbidden]:
        yield Refusal(layer="discord", **event.model_dump(exclude={"type", "forbidden"}))
        if event.forbidden:
            yield Forbidden(event.at, event.character, event.channel, event.reason)

    return compose(on(Proposal, govern), on(Undelivered, record))


@stage(emits=(Message, Acted))
def publish_actions(members: Members, history: History) -> Operator:
    """Publish each action. A rehearsed post then enters its channel, as a live one does."""

    def follow(action: Action) -> Iterator[Message | Acted]:
        if action.mode == "rehearsal" and ACTION_KINDS[action.kind].posts:
            member = members[action.character]
            yield Message(
                at=action.at,
                id=f"{member.user}{ECHO}{action.id.rpartition('/')[2]}",
                channel=history.channels[action.channel].place,
                author=Author(id=member.user, name=member.character.name, bot=True),
                text=action.text,
                reply_to=action.target,
            )
        yield Acted(action)

    return after(Action, follow)


def _objections(pacing: Pacing, proposal: Proposal, at: int) -> Iterator[Objection]:
    member, decision = proposal.member, proposal.decision
    channel = pacing.history.channels[decision.channel]
    if proposal.intent.target not in (None, *decision.targets):
        yield Objection("governor", "its target is not a message that it was shown")
    if not decision.need:
        yield from against_answering(member, channel, decision.asked, at)
    else:
        yield from pacing.against_speaking_up(member, at)
        yield from pacing.against_speaking_in(member, channel, at)


@stage(emits=Action)
def sign_failures(history: History, clock: Clock) -> Operator:
    """React once to the last direct message of each person who went unanswered.

    A reaction notifies nobody else and adds no post, so an outage does not fill the channel.
    """
    channels = history.channels

    def sign(unanswered: Unanswered) -> Iterator[Action]:
        member, channel, at = unanswered.member, channels.get(unanswered.channel), clock.now()
        direct = [x for x in unanswered.asked if x.human and x.attention[member.key] == "direct"]
        if not channel or next(against_answering(member, channel, direct, at), None):
            return
        until, place = max(at, unanswered.expires or at) + 5 * MINUTE, unanswered.channel
        for line in {line.author: line for line in direct}.values():
            yield member.stock_action(
                f"sign-{line.id}", at, until, kind="react", channel=place, target=line.id, text=SIGN
            )

    return on(Unanswered, sign)
