"""The model pool's bookkeeping. The calls themselves are made by a sink."""

from collections.abc import Iterator
from dataclasses import dataclass

from reactivex import compose

from quarkmind.model.llm import ERASED, ModelReply, ModelRequest
from quarkmind.model.provenance import Erase, Tombstone
from quarkmind.model.table import Table
from quarkmind.operators.erasure import add_tombstones, is_erased
from quarkmind.operators.stage import Operator, on, stage


@dataclass(frozen=True)
class PoolTables:
    pending: Table[ModelRequest]
    tombstones: Table[Tombstone]


@stage(emits=ModelReply)
def answer_each_request_once(tables: PoolTables) -> Operator:
    """Hold a request until the runner brings its reply, and let only that one reply through.

    Keyed like the request. Keeps the pending requests, which the runner calls by priority.
    """

    def settle(reply: ModelReply) -> Iterator[ModelReply]:
        if tables.pending.pop(reply.id, None):
            yield reply

    def admit(request: ModelRequest) -> Iterator[ModelReply]:
        if is_erased(tables.tombstones, request.sources):
            yield ModelReply.to(request, failure=ERASED)
        elif request.id not in tables.pending:
            tables.pending[request.id] = request

    def withdraw(erase: Erase) -> Iterator[ModelReply]:
        add_tombstones(tables.tombstones, erase)
        for name, request in tables.pending.items():
            if erase.covers(request.sources):
                del tables.pending[name]
                yield ModelReply.to(request, failure=ERASED)

    return compose(on(ModelReply, settle), on(ModelRequest, admit), on(Erase, withdraw))
