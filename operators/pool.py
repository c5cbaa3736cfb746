"""The model pool's bookkeeping. The calls themselves are made by a sink."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose

from quarkmind.model.llm import ERASED, ModelReply, ModelRequest
from quarkmind.model.table import Table
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import IN_A_REQUEST, Words
from quarkmind.operators.tables.tombstones import Tombstones
from quarkmind.operators.tables.upkeep import when_amended


@dataclass(frozen=True)
class PoolTables:
    pending: Annotated[Table[ModelRequest], Words(called=IN_A_REQUEST)]
    tombstones: Tombstones


def hold_requests(
    askers: Mapping[str, type[ModelReply]], otherwise: type[ModelReply]
) -> Callable[[PoolTables], Operator]:
    """`askers` has the types in which some processors take their replies."""

    @stage(emits=(*askers.values(), otherwise))
    def answer_each_request_once(tables: PoolTables) -> Operator:
        """Hold a request until the runner brings its reply, and let only that one reply through.

        Keyed like the request. Keeps the pending requests, which the runner calls by priority.
        """

        def erased(request: ModelRequest) -> Iterator[ModelReply]:
            yield askers.get(request.asker, otherwise).to(request, failure=ERASED)

        def settle(reply: ModelReply) -> Iterator[ModelReply]:
            if request := tables.pending.pop(reply.id, None):
                yield askers.get(request.asker, otherwise).model_construct(**vars(reply))

        def admit(request: ModelRequest) -> Iterator[ModelReply]:
            if tables.tombstones.cover(request.sources):
                yield from erased(request)
            elif request.id not in tables.pending:
                tables.pending[request.id] = request

        return compose(
            on(ModelReply, settle),
            on(ModelRequest, admit),
            when_amended(tables.pending, lambda amended: erased(amended.old)),
        )

    return answer_each_request_once
