"""The last word on what the mind wants to do."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.decisions import Action, Intent, Layer, Refusal
from quarkmind.model.chat.events import Author, Message, Undelivered
from quarkmind.model.chat.tables import Answer, ChatTables, Decision, Membership
from quarkmind.model.llm import ERASED, Failure
from quarkmind.model.provenance import one_for_each_author
from quarkmind.model.record import MINUTE, Record
from quarkmind.model.table import Due
from quarkmind.operators.chat import restraint
from quarkmind.operators.chat.membership import allowance_of, state_in
from quarkmind.operators.chat.records import Proposal
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.chat.wake import refusal, wake_at
from quarkmind.operators.durable.clock import now
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, after, on

_LAYER_OF_FAILURE: dict[str, Layer] = {"budget": "budget", "expired": "stale", "erased": "erased"}
_RETRIES = 3
_LOST = Failure(kind="timeout", detail="no answer came from the mind")


def close_decisions(tables: ChatTables) -> Operator:
    """Match each intent to its decision in flight, and wake for what has waited behind it.

    Keyed by server; an intent never moves the clock. An answer uses up allowance even when it
    fails or is a decision to wait, so that the governor also bounds model calls.
    """

    def close(intent: Intent) -> Iterator[Record | Proposal]:
        name = f"{intent.channel}/{intent.character}"
        decision = tables.decisions.get(name)
        if decision is None or decision.id != intent.decision:
            return
        member, at = tables.members[intent.character], now(tables.clock)
        del tables.decisions[name]
        tables.deadlines.pop(f"lost/{name}", None)
        _use_allowance(tables, member, decision, at)

        failure = ERASED if is_erased(tables.tombstones, intent.sources) else intent.failure
        state = state_in(tables, intent.channel, member)
        if failure and failure.kind == "erased" and decision.asked:
            # Those who asked still get their answer, from a prompt without the erased words.
            again = [x.but(retries=x.retries + 1) for x in decision.asked if x.retries < _RETRIES]
            state = tables.channel_states[name] = state.but(waiting=(*again, *state.waiting))
        if state.waiting and f"wake/{name}" not in tables.deadlines:
            wake_at(tables, member, intent.channel, at)

        only_bots = decision.asked and not any(line.human for line in decision.asked)
        if only_bots and (failure or intent.kind == "wait"):  # no post, but a call was paid for
            _take_bot_turn(tables, intent.channel)
        if failure:
            objection = Objection(_LAYER_OF_FAILURE.get(failure.kind, "model"), failure.detail)
            yield refusal(member, intent.channel, objection, at, decision.asked, decision.id)
        elif intent.kind != "wait" and intent.channel in tables.channels:
            yield Proposal(member=member, decision=decision, intent=intent)

    def give_up(due: Due) -> Iterator[Record]:
        kind, _, name = due.name.partition("/")
        if kind == "lost" and (decision := tables.decisions.get(name)):
            where = decision.model_dump(include={"character", "channel"})
            yield Intent(at=due.at, decision=decision.id, kind="wait", failure=_LOST, **where)

    return compose(after(Due, give_up), on(Intent, close))


def _take_bot_turn(tables: ChatTables, name: str) -> None:
    if channel := tables.channels.get(name):
        tables.channels[name] = channel.but(bot_turns=channel.bot_turns + 1)


def _use_allowance(tables: ChatTables, member: Membership, decision: Decision, at: int) -> None:
    if not decision.need:
        allowance = allowance_of(tables, member)
        recent = [answer for answer in allowance.answers if at - answer.at < MINUTE]
        people = tuple(dict.fromkeys(line.author for line in decision.asked))
        tables.allowances[member.key] = allowance.but(answers=(*recent, Answer(at, people)))


def govern_and_pace(tables: ChatTables) -> Operator:
    """Ask restraint again, since the channel may have changed while the model thought, then act.

    Keyed by server, on its clock. Keeps when each character last acted and posted.
    """

    def govern(proposal: Proposal) -> Iterator[Record]:
        member, decision, intent = proposal.member, proposal.decision, proposal.intent
        at = now(tables.clock)
        if objection := next(_objections(tables, proposal, at), None):
            yield refusal(member, decision.channel, objection, at, decision.asked, decision.id)
            return
        allowance = allowance_of(tables, member)
        unprompted_at = at if decision.need else allowance.unprompted_at
        tables.allowances[member.key] = allowance.but(acted_at=at, unprompted_at=unprompted_at)
        _take_bot_turn(tables, decision.channel)
        if intent.kind != "react":
            state = state_in(tables, decision.channel, member)
            drawn_from = one_for_each_author(intent.sources, whole=len(decision.asked))
            tables.channel_states[f"{decision.channel}/{member.key}"] = state.but(
                posted_at=at, drawn_from=drawn_from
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
            expires=decision.expires,
            sources=intent.sources,
        )

    def record_failure(event: Undelivered) -> Iterator[Refusal]:
        yield Refusal(layer="discord", **event.model_dump(exclude={"type"}))

    return compose(on(Proposal, govern), on(Undelivered, record_failure))


def _objections(tables: ChatTables, proposal: Proposal, at: int) -> Iterator[Objection]:
    member, decision = proposal.member, proposal.decision
    channel = tables.channels[decision.channel]
    if proposal.intent.target not in (None, *decision.targets):
        yield Objection("governor", "its target is not a message that it was shown")
    if not decision.need:
        yield from restraint.against_answering(member, channel, decision.asked, at)
    else:
        yield from restraint.against_speaking_up(tables, member, at)
        yield from restraint.against_speaking_in(tables, member, channel, at)


def echo_rehearsed_posts(tables: ChatTables) -> Operator:
    """Put a rehearsing character's posts into its channel, as Discord does for a live one."""

    def echo(action: Action) -> Iterator[Record]:
        if action.mode == "rehearsal" and action.kind != "react":
            member = tables.members[action.character]
            yield Message(
                at=action.at,
                id=f"{member.user}:{action.id.rpartition('/')[2]}",
                channel=tables.channels[action.channel].place,
                author=Author(id=member.user, name=member.character.name, bot=True),
                text=action.text,
                reply_to=action.target,
            )

    return after(Action, echo)
