"""The console's status line on Kafka and Redis. `test_faults` takes Kafka away."""

from tests.support.console import PAGES, await_status, console, get
from tests.support.traffic import join, message


def test_it_tells_of_a_backlog_a_redis_outage_and_a_dead_worker(deploy, own_redis):
    deployment = deploy(redis=own_redis.url, partitions=1)
    deployment.publish([join("history:1"), message("history:1", 1)])
    with console(**deployment.variables()) as address:
        await_status(address, "Not working. No worker is running. Backlog: 2 records are waiting")
        assert "2 records have not been processed yet" in get(address + "dead")[1]
        assert "waits for the chat processor" in get(address + "path?message=1")[1]
        assert "lag 2" in get(address + "flow")[1]

        worker = deployment.worker()
        line = await_status(address, "Working.")
        assert deployment.run("status").stdout.split() == line.split()

        own_redis.kill()
        await_status(address, "Not working. Redis at")
        for page in PAGES:
            code, words = get(address + page)
            assert code == (200 if page == "flow" else 503)
            assert "Not working. Redis at" in words
            assert "Error" not in words
        own_redis.start()
        await_status(address, "Working.")

        worker.kill()
        await_status(address, "Not working. No worker is running.")
