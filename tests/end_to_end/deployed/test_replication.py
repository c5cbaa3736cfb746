"""Topics are never made weaker than the cluster is meant for, and `doctor` sees if they were."""

import json

import pytest

from quarkmind.services.operate.store_checks import judge_disks
from scripts.local_services import Kafka
from tests.support.deployment import needed


def test_a_first_start_with_brokers_missing_is_refused_and_weak_topics_fail(deploy, tmp_path):
    with needed(), Kafka(tmp_path / "kafka", {"offsets.topic.replication.factor": 3}) as kafka:
        deployment = deploy(kafka=kafka.hosts, partitions=1)
        deployment.worker().refused("need 3 replicas", "1 broker", "QUARKMIND_REPLICAS")
        deploy(kafka=kafka.hosts, prefix=deployment.prefix, partitions=1, replicas=1).publish([])
        lines = deployment.run("doctor", "--json").stdout.splitlines()
    found = {finding["check"]: finding for finding in map(json.loads, lines)}
    assert found["Replicas"]["status"] == "fail"
    assert "fewer than 3" in found["Replicas"]["detail"]
    assert "GB for broker 1" in found["Disk"]["detail"]


@pytest.mark.parametrize(("free", "status"), [(5e8, "fail"), (5e9, "note"), (5e10, "ok")])
def test_the_fullest_disk_decides(free, status):
    assert judge_disks({"Redis": (1e11, 9e10), "broker 2": (1e11, free)}).status == status
