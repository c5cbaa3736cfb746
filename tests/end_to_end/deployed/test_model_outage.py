"""A provider's outage, at a worker that is replaced in the middle of it."""

import threading

from quarkmind.model.llm import REQUESTS
from quarkmind.model.spend import Spend
from quarkmind.model.topic import Envelope
from quarkmind.services.gateway.status import model_status
from quarkmind.wall_clock import wall_clock
from tests.support.pool import fresh_for, request
from tests.support.provider import provider
from tests.support.waiting import until


def test_requests_wait_out_an_outage_starve_nobody_and_are_charged_once(deploy):
    over = threading.Event()

    def behave(body):
        return "{}" if over.is_set() or body["model"] == "healthy" else (503, "overloaded")

    def ask(name, **fields):
        return Envelope(REQUESTS, name, request(name, **fresh_for(300), **fields))

    def status():
        return deployment.ask(lambda backend: model_status(backend, "Ada", wall_clock()))

    with provider(behave) as model:
        deployment = deploy(partitions=2, model="openai/test", api_base=model.url)
        first = deployment.worker("pool")
        first.ready()
        deployment.publish([ask(str(n)) for n in range(12)])
        until(lambda: len(model.calls) > 12)
        assert "FAILING" in status()
        assert "is unavailable (503): overloaded" in first.log

        deployment.publish([ask("other", model="openai/healthy", account="Eve")])
        assert set(until(lambda: deployment.values("mind.replies"))) == {"other"}
        first.terminate()
        assert first.wait(60) == 0
        assert "left work" not in first.log  # its drain did not sit out the waits

        over.set()
        deployment.worker("pool")
        until(lambda: len(deployment.read("mind.replies")) == 13)
    replies = [reply for found in deployment.values("mind.replies").values() for reply in found]
    assert [reply["failure"] for reply in replies] == [None] * 13
    assert "FAILING" not in status()

    async def spent(backend):
        return [Spend.from_json(row.payload) async for row in backend.stored("pool.spend", "Ada")]

    assert sum(day.tokens for day in deployment.ask(spent)) == 12 * 110
