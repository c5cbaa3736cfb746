"""Takes a decision through its tool calls, one step at a time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from reactivex import compose

from quarkmind.model.call_settings import BUILT_IN, Toolbox
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Intent
from quarkmind.model.knowledge.records import Found, Lookup
from quarkmind.model.llm import (
    CHARACTERS_PER_TOKEN,
    LIST_TOOLS,
    REPAIR,
    TOOL,
    ModelRequest,
    ToolCall,
)
from quarkmind.model.mind.records import ToolList, ToolSpec, ToolUse
from quarkmind.model.record import SECOND
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.mind.deciding.citations import as_citations, choose_passages
from quarkmind.operators.mind.deciding.tables import Question, Questions, ToolProgress
from quarkmind.operators.mind.memory.tables import Memories
from quarkmind.operators.mind.tools.built_in import Context, Result, built_in
from quarkmind.operators.mind.tools.prompting import Call, read_call, with_tools
from quarkmind.operators.prompting import object_schema
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

_Outputs: TypeAlias = Iterator[ModelRequest | Lookup | ToolUse | Intent]

_LONGEST_ARGUMENTS = 4000
_LIBRARY_PATIENCE = 90 * SECOND  # from the wake, so it includes the steps before


@stage(emits=(ModelRequest, Answered, Lookup, ToolUse, Intent))
def use_tools(tables: Questions, memories: Memories, tombstones: Tombstones) -> Operator:
    """Offer a decision its tools, and run those that the model calls, until it answers.

    Keyed by server. The progress is kept in the decision's question, under the id of the one
    request that it awaits. The pool calls MCP tools. A decision without tools passes untouched.
    """
    questions = Asking(tables.questions)
    steps = _Steps(questions, memories)

    def offer(request: ModelRequest) -> _Outputs:
        row = questions.table.get(request.id)
        if row and row.request.observation.tools:
            del questions.table[request.id]
            yield from steps.begin(row.request.but(tools=ToolProgress(plain=request)))
        else:
            yield request

    def receive(answered: Answered[Question, str]) -> Iterator[object]:
        question, reply = answered.record, answered.reply
        if not (progress := question.tools):
            yield answered
        elif reply is None:  # only a search has a deadline
            yield from steps.finish(question, Result("the search took too long", failed=True))
        elif reply.purpose == LIST_TOOLS:
            listed = ToolList() if reply.failure else ToolList.from_json(reply.text.encode())
            question = question.but(tools=progress.but(offered=(*progress.offered, *listed.tools)))
            yield steps.ask(question)
        elif reply.purpose == TOOL:
            text = reply.failure.detail if reply.failure else reply.text
            yield from steps.finish(question, Result(text, failed=bool(reply.failure)))
        elif _may_call(question) and (call := read_call(reply.text)):
            spent = progress.but(usage=progress.usage.plus(reply.usage))
            yield from steps.call(question.but(tools=spent), call)
        else:  # the answer goes on as if it were to the decision's first request
            name = reply.id if reply.purpose == REPAIR else question.observation.id
            question = question.but(request=question.request.but(id=name))
            reply = reply.but(usage=reply.usage.plus(progress.usage))
            yield replace(answered, record=question, reply=reply)

    def show_passages(found: Found) -> _Outputs:
        row = questions.table.get(found.decision)
        if row and row.request.tools and row.request.tools.waiting:
            del questions.table[found.decision]
            kept = (m for m in found.matches if not tombstones.cover(m.passage.sources))
            matches, _ = choose_passages(kept, _room(row.request))
            shown = tuple(dict.fromkeys((*row.request.citations, *as_citations(matches))))
            text = "\n".join(
                f"[{shown.index(one) + 1}] {one.title}\n{one.text}" for one in as_citations(matches)
            )
            sources = tuple(source for match in matches for source in match.passage.sources)
            scope = joined(match.passage.place for match in matches)
            result = Result(text or "No passage bears on this.", sources, scope=scope)
            yield from steps.finish(row.request.but(citations=shown), result)

    # `offer` comes first, so that it never sees the requests of later steps.
    return compose(
        on(ModelRequest, offer),
        questions.answers(),
        on(Answered, receive),
        on(Found, show_passages),
    )


@dataclass(frozen=True)
class _Steps:
    questions: Asking[Question]
    memories: Memories

    def begin(self, question: Question) -> _Outputs:
        progress, names = _progress(question), _toolbox(question).settings.use
        offered = tuple(_describe(name) for name in names if name in BUILT_IN)
        question = question.but(tools=progress.but(offered=offered))
        if remote := tuple(name for name in names if name not in BUILT_IN):
            yield self._send(question, "tools", LIST_TOOLS, ToolCall(tools=remote))
        else:
            yield self.ask(question)

    def ask(self, question: Question) -> ModelRequest:
        progress = _progress(question)
        request = with_tools(progress, _may_call(question), len(question.citations))
        if progress.done:
            request = request.but(id=f"{request.id}/step-{len(progress.done)}")
        return self.questions.ask(question.but(request=request), request)

    def call(self, question: Question, call: Call) -> _Outputs:
        seen, progress, toolbox = question.observation, _progress(question), _toolbox(question)
        arguments = call.arguments if isinstance(call.arguments, dict) else None
        if len(json.dumps(arguments, ensure_ascii=False)) > _LONGEST_ARGUMENTS:
            arguments = None
        use = ToolUse(
            at=seen.at,
            decision=seen.id,
            character=seen.character,
            step=len(progress.done) + 1,
            tool=(call.tool or "")[:200],
            arguments=arguments or {},
        )
        question = question.but(tools=progress.but(waiting=use))
        if arguments is None:
            reason = f"the arguments must be a JSON object of up to {_LONGEST_ARGUMENTS} characters"
            yield from self.finish(question, Result(reason), withheld=True)
        elif objection := _against(use, progress, toolbox):
            yield from self.finish(question, Result(objection), withheld=True)
        elif use.tool in BUILT_IN:
            yield from self._run(question, use)
        else:
            once = not toolbox.settings.use[use.tool].read_only
            remote = ToolCall(tools=(use.tool,), arguments=use.arguments, once=once)
            yield self._send(question, f"tool-{use.step}", TOOL, remote)

    def finish(self, question: Question, result: Result, withheld: bool = False) -> _Outputs:
        progress, longest = _progress(question), _toolbox(question).settings.longest_result
        assert progress.waiting
        use = progress.waiting.but(
            outcome="withheld" if withheld else "failed" if result.failed else "done",
            result=result.text[:longest] + " [cut short]" * (len(result.text) > longest),
        )
        sources = tuple(dict.fromkeys((*progress.plain.sources, *result.sources)))
        yield use.but(sources=sources)
        plain = progress.plain.but(sources=sources)
        progress = progress.but(plain=plain, done=(*progress.done, use), waiting=None)
        yield self.ask(question.but(tools=progress, scope=joined((question.scope, result.scope))))

    def _run(self, question: Question, use: ToolUse) -> _Outputs:
        seen, tool, progress = question.observation, built_in(use.tool), _progress(question)
        if missing := [name for name in tool.parameters if use.arguments.get(name) is None]:
            yield from self.finish(question, Result(f"give {', '.join(missing)}"), withheld=True)
            return
        arguments = {name: str(use.arguments[name]) for name in tool.parameters}
        outcome = tool.run(Context(seen, self.memories, _room(question)), arguments)
        sources = progress.plain.sources
        if isinstance(outcome, Lookup):
            name = f"{seen.id}/tool-{use.step}"
            self.questions.open(name, question, seen.expiry(_LIBRARY_PATIENCE))
            yield outcome.but(decision=name, sources=sources)
        elif isinstance(outcome, Intent):
            yield use.but(result="passed on to be set", sources=sources)
            yield outcome.but(usage=progress.usage, scope=question.whole_scope, sources=sources)
        else:
            yield from self.finish(question, outcome)

    def _send(self, question: Question, suffix: str, purpose: str, call: ToolCall) -> ModelRequest:
        plain, limits = _progress(question).plain, _toolbox(question).settings
        call = call.but(
            seconds=limits.timeout_seconds,
            longest=limits.longest_result,
            per_day=limits.calls_per_day,
        )
        request = plain.but(
            id=f"{plain.id}/{suffix}",
            purpose=purpose,
            tool=call,
            prompt=(),
            answer_schema={},
            local_schema=None,
            stock="{}",
        )
        return self.questions.ask(question.but(request=request), request)


def _against(use: ToolUse, progress: ToolProgress, toolbox: Toolbox) -> str | None:
    if use.tool not in {tool.name for tool in progress.offered}:
        return "you have no such tool"
    if any((one.tool, one.arguments) == (use.tool, use.arguments) for one in progress.done):
        return "you have made this very call already"
    if not (toolbox.acts or use.tool in BUILT_IN or toolbox.settings.use[use.tool].read_only):
        return "it may have side effects, and this is a rehearsal or a second attempt"
    return None


def _may_call(question: Question) -> bool:
    progress = _progress(question)
    return bool(progress.offered) and len(progress.done) < _toolbox(question).settings.steps


def _describe(name: str) -> ToolSpec:
    tool = built_in(name)
    schema = object_schema(
        {one: {"type": "string", "description": text} for one, text in tool.parameters.items()}
    )
    del schema["additionalProperties"]
    return ToolSpec(name=name, description=tool.description, parameters=schema)


def _room(question: Question) -> int:
    return _toolbox(question).settings.longest_result // CHARACTERS_PER_TOKEN


def _progress(question: Question) -> ToolProgress:
    assert question.tools
    return question.tools


def _toolbox(question: Question) -> Toolbox:
    assert question.observation.tools
    return question.observation.tools
