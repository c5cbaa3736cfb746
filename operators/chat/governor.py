"""Applies rate limits and pacing to an intent before it becomes an action."""

from collections.abc import Iterator

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.chat.action_kinds import ACTION_KINDS, WAIT
from quarkmind.model.chat.decisions import DECLINED, Action, Intent, Layer, Refusal
from quarkmind.model.chat.events import Author, Message, Undelivered
from quarkmind.model.chat.tables import Channel, Decision, Line, Membership
from quarkmind.model.durable import Burst
from quarkmind.model.llm import ERASED, Failure
from quarkmind.model.provenance import Tombstone, one_for_each_author
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import Forbidden, ModelFailed, Proposal, Unanswered
from quarkmind.operators.chat.restraint import Objection, Pacing, against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.debounce import Batch, put_back, resume
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.durable.request_reply import Settled
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, branch, on, stage

_LAYER_OF_FAILURE: dict[str, Layer] = {"budget": "budget", "expired": "stale", "erased": "erased"}
_RETRIES = 3
_DECLINED = Objection("model", DECLINED)
_LOST = Failure(kind="timeout", detail="no answer came from the mind")


@stage(emits=(Proposal, Refusal, Unanswered, ModelFailed))
def close_decisions(
    answers: RateLimit,
    bursts: Table[Burst[Line]],
    members: Table[Membership],
    channels: Table[Channel],
    tombstones: Table[Tombstone],
    clock: Clock,
) -> Operator:
    """Count each decision against the rate limits, and wake for what has waited behind it.

    Keyed by server; an intent never moves the clock. An answer counts even when it fails or is a
    decision to wait, so that the limits also bound model calls.
    """

    def close(
        settled: Settled[Decision, Intent],
    ) -> Iterator[Proposal | Refusal | Unanswered | ModelFailed]:
        decision, intent, at = settled.request, settled.reply, clock.now()
        member, asked = members[decision.character], decision.asked
        if not decision.need:
            answers.use(member.key, at, tuple(dict.fromkeys(line.author for line in asked)))

        failure: Failure | None = _LOST
        if intent:
            failure = ERASED if is_erased(tombstones, intent.sources) else intent.failure
        again = []
        if failure and failure.kind == "erased" and not decision.help_desk:
            # Those who asked still get their answer, from a prompt without the erased words.
            again = [x.but(retries=x.retries + 1) for x in asked if x.retries < _RETRIES]
            put_back(bursts, Batch(decision.name, asked, at, at, member.live), again)
        resume(bursts, decision.name, at)

        if intent and not failure and intent.kind != WAIT:
            yield Proposal(member, decision, intent)
            return
        if asked and not any(line.human for line in asked):  # no post, but a call was paid for
            _take_bot_turn(channels, decision.channel)
        if failure:
            objection = Objection(_LAYER_OF_FAILURE.get(failure.kind, "model"), failure.detail)
            refusal = objection.refusal(member, decision.channel, at, asked, decision.id)
            yield refusal.but(waits=bool(again))
            yield ModelFailed(member, failure)
            if failure.kind != "erased" and not decision.help_desk:
                yield Unanswered(member, decision.channel, asked, decision.expires)
        elif any(line.attention[member.key] == "direct" for line in asked):
            yield _DECLINED.refusal(member, decision.channel, at, asked, decision.id)

    return on(Settled, close)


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

        pacing.cooldowns.start(f"acted/{member.key}", at)
        if decision.need:
            pacing.cooldowns.start(f"unprompted/{member.key}", at)
        _take_bot_turn(pacing.history.channels, decision.channel)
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
            sources=intent.sources,
        )

    def record(event: Undelivered) -> Iterator[Refusal | Forbidden]:
        yield Refusal(layer="discord", **event.model_dump(exclude={"type", "forbidden"}))
        if event.forbidden:
            yield Forbidden(event.at, event.character, event.channel, event.reason)

    return compose(on(Proposal, govern), on(Undelivered, record))


@stage(emits=Message)
def echo_rehearsed_posts(members: Table[Membership], channels: Table[Channel]) -> Operator:
    """Put a rehearsing character's posts into its channel, as Discord does for a live one."""

    def is_rehearsed_post(action: Action) -> bool:
        return action.mode == "rehearsal" and ACTION_KINDS[action.kind].posts

    def as_message(action: Action) -> Message:
        member = members[action.character]
        return Message(
            at=action.at,
            id=f"{member.user}:{action.id.rpartition('/')[2]}",
            channel=channels[action.channel].place,
            author=Author(id=member.user, name=member.character.name, bot=True),
            text=action.text,
            reply_to=action.target,
        )

    return branch(Action, ops.filter(is_rehearsed_post), ops.map(as_message), keep=True)


def _take_bot_turn(channels: Table[Channel], name: str) -> None:
    if channel := channels.get(name):
        channels[name] = channel.but(bot_turns=channel.bot_turns + 1)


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
