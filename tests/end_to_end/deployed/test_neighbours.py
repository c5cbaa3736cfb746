"""Other people's tools and settings: kcat, Kafka's own tools, redis-cli, TLS and passwords."""

import json
import subprocess
import sys
from collections import Counter

from scripts.local_services import Kafka, Redis, free_ports, java, program
from tests.support.deployment import needed
from tests.support.needs import ROOT
from tests.support.traffic import join, message
from tests.support.waiting import until


def tool(name, *words, stdin=None):
    with needed():
        command = java(name, *words) if "." in name else [program(name), *words]
    return subprocess.run(command, input=stdin, capture_output=True, check=True, text=True).stdout


def test_kcat_writes_and_reads_and_kafkas_tool_shows_the_lag(deployment):
    hosts, prefix, worker = (
        deployment.settings.kafka,
        deployment.prefix,
        deployment.worker().ready(),
    )
    keys = [f"server{n}" for n in range(8)]  # kcat puts most where Java's partitioner would not
    records = [e for key in keys for e in (join(key), message(key, 1), message(key, 2))]
    lines = "".join(f"{e.key}|{e.payload.decode()}\n" for e in records)
    produce = ["kcat", "-b", hosts, "-P", "-t", f"{prefix}chat.events", "-K|", "-z", "gzip"]
    tool(*produce, stdin=lines + "no key at all\n")
    deployment.drain()

    read = tool("kcat", "-b", hosts, "-C", "-e", "-t", f"{prefix}chat.attention", "-f", "%k %s\n")
    pairs = [line.split(" ", 1) for line in read.splitlines()]
    assert sorted((k, json.loads(v)["message"]) for k, v in pairs) == [
        (key, number) for key in keys for number in "12"
    ]
    # The worker may also have written ticks there.
    held = Counter(entry.payload for entry in deployment.read("chat.events"))
    sent = Counter([*(record.payload for record in records), b"no key at all"])
    assert held >= sent
    assert {json.loads(payload)["type"] for payload in held - sent} <= {"tick"}
    assert "needs a key" in deployment.values("dead.letters")[""][0]["cause"]
    hash_name = f"{prefix}quarkmind:chat.needs:server3"
    row = tool("redis-cli", "-u", deployment.settings.redis_url, "HGET", hash_name, "Ada")
    assert json.loads(row) == deployment.table("chat.needs")["server3", "Ada"]

    worker.stop()
    deployment.publish(message("server0", n) for n in range(10, 15))
    group = ["--bootstrap-server", hosts, "--describe", "--group", f"{prefix}quarkmind-chat"]
    theirs = tool("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", *group)
    ours = deployment.run("lag").stdout

    def rows(text):
        text, wanted = text.replace(prefix, ""), ("GROUP", "quarkmind-chat")
        return sorted(line.split()[:7] for line in text.splitlines() if line.startswith(wanted))

    assert rows(ours) == rows(theirs)
    assert sum(int(row[5]) for row in rows(theirs)[1:]) == 5


def test_tls_and_passwords(deploy, tmp_path):
    cert, key, both = (tmp_path / name for name in ("cert.pem", "key.pem", "both.pem"))
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    tool(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa",
        "-nodes",
        *subject,
        "-keyout",
        key,
        "-out",
        cert,
    )
    both.write_text(key.read_text() + cert.read_text())
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    secured = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": both,
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} user_ada="open-sesame";',
    }
    port = str(free_ports(1)[0])
    tls = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key]
    with (
        needed(),
        Redis(tmp_path / "redis", *tls, "--tls-auth-clients", "no", "--requirepass", "hush-hush"),
        Kafka(tmp_path / "kafka", secured, ["SASL_SSL"]) as kafka,
    ):
        url = f"rediss://:hush-hush@127.0.0.1:{port}/0?ssl_ca_certs={cert}"
        account = {"kafka_username": "ada", "kafka_password": "open-sesame", "kafka_ca": cert}
        deployment = deploy(kafka.addresses["SASL_SSL"], url, partitions=1, **account)
        worker = deployment.worker()
        deployment.publish([join("a"), message("a", 1)])
        until(lambda: deployment.read("chat.attention"))
        worker.stop()
        assert "hush-hush" not in worker.log
        assert "open-sesame" not in worker.log

        deployment.run("lag", kafka_password="wrong-guess").refused("Kafka", "login")
        run = deployment.run("table", "needs", redis=url.replace("hush-hush", "wrong-guess"))
        run.refused("Redis", "password")
        assert "wrong-guess" not in run.stderr


def test_with_services_runs_a_command_and_passes_on_its_status(services):
    check = f"{sys.executable} -m quarkmind doctor && echo $QUARKMIND_REDIS && exit 7"
    command = [ROOT / "scripts" / "with-services", "sh", "-c", check]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 7, done.stderr
    ping = subprocess.run(["redis-cli", "-u", done.stdout.split()[-1], "ping"], capture_output=True)
    assert b"refused" in ping.stderr
