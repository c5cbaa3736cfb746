"""What happens in one partition does not cost another its answers."""

from quarkmind.model.topic import Outgoing
from quarkmind.sinks.kafka.publisher import partition_of
from quarkmind.wall_clock import wall_clock
from tests.support.servers import QUICK, Servers
from tests.support.traffic import join, message
from tests.support.waiting import until


def test_a_join_in_the_wrong_partition_loses_no_mention_of_a_backlog(deploy):
    deployment = deploy(partitions=2)
    servers, joins = Servers(deployment, keys=[]), join("a", wall_clock(), "live", **QUICK)
    astray = Outgoing("chat.events", 1 - partition_of("a", 2), b"a", joins.payload)
    deployment.connected(lambda connections: connections.publisher.send([(astray, [])]))
    servers.keys = ["a"]
    for author in "12":
        servers.ask(author, wait=False)
    deployment.worker()
    servers.assert_each_answered_once()


def test_a_message_overtakes_a_burst_in_another_partition(deploy):
    deployment = deploy(partitions=2)
    keys = {partition_of(f"history:{n}", 2): f"history:{n}" for n in range(9)}
    loud, quiet = keys.values()
    # One fetch holds it all. Left for a second fetch, the message would race the burst's commit.
    deployment.publish([join(loud), join(quiet), *(message(loud, n) for n in range(5000))])
    deployment.publish([message(quiet, 1)])
    deployment.worker("chat")
    found = until(lambda: deployment.read("chat.attention", key=loud)[:1])
    (overtaker,) = until(lambda: deployment.read("chat.attention", key=quiet))
    assert overtaker.written < found[0].written
