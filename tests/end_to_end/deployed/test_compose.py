"""The compose file's own commands and settings, run natively. No container is started."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from scripts.local_services import Kafka, Service, free_ports, java, program
from tests.support.deployment import Deployment, needed
from tests.support.needs import ROOT, missing_service
from tests.support.traffic import join, message
from tests.support.waiting import until

ROLES = ("chat", "mind", "game", "pool")


@pytest.fixture(scope="module")
def compose():
    if not shutil.which("docker-compose"):
        missing_service("docker-compose is not installed")
    command = ["docker-compose", "config", "--format", "json", "--no-env-resolution"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def test_ports_are_on_loopback_and_workers_can_be_scaled(compose):
    assert {p["host_ip"] for s in compose.values() for p in s.get("ports", [])} == {"127.0.0.1"}
    assert all("healthcheck" in service for service in compose.values())
    assert all(compose[name]["volumes"] for name in ("kafka", "redis"))
    assert not any({"ports", "container_name"} & compose[role].keys() for role in ROLES)


def test_the_pool_reads_the_files_of_the_gateway(compose):
    (volume,) = compose["pool"]["volumes"]
    assert volume["source"] == str(ROOT / "characters")
    assert compose["pool"]["environment"]["QUARKMIND_TOOL_FILES"] == volume["target"]


def test_its_commands_make_a_working_system(compose, tmp_path):
    ports = dict(zip(["19092", "9092", "9093", "6379"], free_ports(4), strict=True))
    (mounted := tmp_path / "mounted").mkdir()

    def local(text):
        """Move the containers' hosts, ports and volume to this machine's loopback."""
        for host in ("kafka:", "redis:", "0.0.0.0:", ":"):
            text = text.replace(f"//{host}", "//127.0.0.1:").replace(f"@{host}", "@127.0.0.1:")
        text = re.sub(r"^(kafka|0\.0\.0\.0):", "127.0.0.1:", text)
        text = re.sub(r"\b\d{4,5}\b", lambda port: str(ports.get(port[0], port[0])), text)
        return text.replace("/var/lib/kafka", str(tmp_path)).replace("/characters", str(mounted))

    def healthy(name):
        kind, *words = map(local, compose[name]["healthcheck"]["test"])
        stand_ins = {
            "python": [sys.executable],
            "/opt/kafka/bin/kafka-topics.sh": java("org.apache.kafka.tools.TopicCommand"),
        }
        start = ["sh", "-c", words[0]] if kind == "CMD-SHELL" else stand_ins[words[0]]
        return subprocess.run([*start, *words[1:]], capture_output=True).returncode == 0

    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): local(value)
        for name, value in compose["kafka"]["environment"].items()
    }
    with needed():
        server, *options = compose["redis"]["command"]
        place = ["--bind", "127.0.0.1", "--port", local("6379"), "--dir", tmp_path]
        redis = Service(tmp_path, [program(server), *options, *place])
        with redis, Kafka(tmp_path / "kafka", properties):
            until(lambda: healthy("redis") and healthy("kafka"))
            hosts, url = local("127.0.0.1:9092"), local("redis://127.0.0.1:6379")
            outside = Deployment(tmp_path, hosts, url, prefix="", partitions=16, session_timeout=15)
            try:
                for role, port in zip(ROLES, free_ports(4), strict=True):
                    ports["9464"] = port
                    variables = {k: local(v) for k, v in compose[role]["environment"].items()}
                    assert compose[role]["command"][0] == "worker"
                    outside.worker(*compose[role]["command"][1:], env=variables).ready()
                    assert healthy(role)
                assert outside.run("doctor").status == 0
                said = [message("history:1", 1, mentions=["ada"]), message("history:1", 20)]
                outside.publish([join("history:1"), *said])
                outside.drain()
                assert len(outside.read("chat.intents")) == 1  # by way of chat, mind and pool
            finally:
                outside.close()
