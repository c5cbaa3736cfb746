"""Topics of plain JSON that other programs own."""

import json
import time

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from quarkmind.stores.redis.tables import Progress
from quarkmind.wall_clock import wall_clock
from tests.support.deployment import administer, consume, create_topic, produce
from tests.support.waiting import until

PLUGIN = """
from dataclasses import dataclass
from reactivex import compose
from quarkmind import api

class Order(api.Event):
    shop: int

class Count(api.Event):
    orders: int

@dataclass(frozen=True)
class Tables:
    counts: api.Table[api.Windows[int]]

def count(tables: Tables):
    windows = api.aggregate(
        Order, tables.counts, api.Tumbling(1000), zero=lambda _: 0, add=lambda n, _: n + 1
    )
    return compose(windows, api.on(api.Window, lambda w: [Count(at=w.end, orders=w.value)]))

ORDERS = api.Topic("orders", Order, keyed_by="shop")
SHOPS = api.Processor("shops", [count], reads=(ORDERS,), writes={Count: api.Topic("counts", Count)})
"""


def shops(deploy, tmp_path, partitions=3, pause=1):
    (tmp_path / "shops.py").write_text(PLUGIN)
    deployment = deploy(partitions=2, backfill_pause=pause)
    create_topic(deployment, "orders", partitions)
    return deployment, {"plugin": tmp_path / "shops.py"}


def counts(deployment):
    found = deployment.values("counts")
    return {key: [(one["at"], one["orders"]) for one in found[key]] for key in found}


def test_it_is_read_and_never_written_to_whatever_its_records_lack(deploy, tmp_path):
    deployment, plugin = shops(deploy, tmp_path)
    orders = [(None, {"at": at, "shop": 7, "extra": True}) for at in (1, 2, 3)]
    orders += [(None, {"shop": 8}), ("x", b"not json"), (None, {"at": 4})]
    produce(deployment, "orders", orders)
    worker = deployment.worker("shops", **plugin)
    until(lambda: len(counts(deployment)) == 2)
    ((dated, _),) = counts(deployment)["8"]
    assert counts(deployment)["7"] == [(1000, 3)]
    assert abs(dated - wall_clock()) < 120_000

    letters = deployment.run("dead", "list", "--json", **plugin).records
    assert len(letters) == 2
    (tmp_path / "mended.json").write_text('{"at": 4, "shop": 9}')
    first = deployment.read("dead.letters")[0]
    assert (json.loads(first.payload)["topic"], json.loads(first.payload)["processor"]) == (
        "orders",
        "shops",
    )
    words = [
        "dead",
        "retry",
        f"{first.partition}:{first.offset}",
        "--value",
        tmp_path / "mended.json",
    ]
    assert deployment.run(*words, **plugin).status == 0
    until(lambda: "9" in counts(deployment))
    assert len(consume(deployment, "orders")) == len(orders)
    assert worker.poll() is None


def test_old_records_fed_slowly_give_the_windows_that_they_give_at_once(deploy, tmp_path):
    deployment, plugin = shops(deploy, tmp_path, pause=6)
    worker, times = deployment.worker("shops", **plugin).ready(), (100, 900, 950, 1100, 990, 1200)
    for at in times:
        produce(deployment, "orders", [("slow", {"at": at, "shop": 1})])
        time.sleep(1.1)  # longer than a window
    produce(deployment, "orders", [("fast", {"at": at, "shop": 2}) for at in times])
    until(lambda: len(deployment.read("counts")) == 4)
    assert counts(deployment) == {key: [(1000, 3), (2000, 2)] for key in "12"}
    assert [[late["at"] for late in its] for its in deployment.values("late.records").values()] == [
        [990]
    ] * 2
    assert worker.metric('quarkmind_late_records_total{table="shops.counts"}') == 2


def test_it_starts_at_what_retention_has_left(deploy, tmp_path):
    deployment, plugin = shops(deploy, tmp_path, partitions=1)
    produce(deployment, "orders", [(None, {"at": n, "shop": 1}) for n in range(5)])
    gone = {TopicPartition(f"{deployment.prefix}orders", 0): RecordsToDelete(2)}
    administer(deployment, lambda admin: admin.delete_records(gone))
    deployment.worker("shops", **plugin)
    assert until(lambda: counts(deployment)) == {"1": [(1000, 3)]}
    assert "Every processor in use is running" in deployment.run("status", **plugin).stdout


def test_it_goes_on_from_where_an_earlier_release_read_the_topic_directly(deploy, tmp_path):
    deployment, plugin = shops(deploy, tmp_path, partitions=1)
    produce(deployment, "orders", [(None, {"at": n, "shop": 1}) for n in range(5)])
    position = Progress(offsets={"orders": 4}).to_json()
    deployment.redis.hset(f"{deployment.prefix}quarkmind:progress:shops:0", "position", position)
    deployment.worker("shops", **plugin)
    assert until(lambda: counts(deployment)) == {"1": [(1000, 1)]}
