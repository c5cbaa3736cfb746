"""Transactions, compaction, tokens, ACLs and failovers, as hosted Kafka and Redis have them."""

import base64
import json
import re
import shlex
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import redis

from scripts.local_services import Kafka, Redis, free_ports
from tests.end_to_end.deployed.test_neighbours import tool
from tests.support.deployment import create_topic, needed, produce
from tests.support.needs import ROOT
from tests.support.traffic import join, message
from tests.support.waiting import until

PAGE = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")


def as_produced(*envelopes):
    return [(one.key, one.payload) for one in envelopes]


def redis_finding(deployment, **more):
    found = map(json.loads, deployment.run("doctor", "--json", **more).stdout.splitlines())
    return next(one for one in found if one["check"] == "Redis")


def test_transactions_leave_no_lag_and_aborted_records_are_never_seen(deploy):
    deployment = deploy(partitions=1)
    deployment.worker().ready()
    records = as_produced(join("a"), message("a", 1))
    produce(deployment, "chat.events", records, transactional_id=deployment.prefix)
    aborted = as_produced(message("a", 2))
    produce(deployment, "chat.events", aborted, abort=True, transactional_id=deployment.prefix)
    until(lambda: deployment.read("chat.attention"))
    deployment.drain()
    tapped = deployment.run("tap", "chat.events", "-e").values("chat.events")
    assert [one["id"] for one in tapped if one["type"] == "message"] == ["1"]
    assert len(deployment.read("chat.attention")) == 1


def test_a_compacted_topic_is_refused(deployment):
    create_topic(deployment, "chat.events", 4, **{"cleanup.policy": "compact,delete"})
    deployment.worker().refused("chat.events is compacted", "cleanup.policy=delete")
    assert "chat.events is compacted" in deployment.run("doctor").stdout


@contextmanager
def endpoint(target):
    """One address whose new connections go to `target[0]`, while the open ones stay as they are."""

    def pour(source, sink):
        with suppress(OSError), sink:
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while near := server.accept()[0]:
                far = socket.create_connection(("127.0.0.1", target[0]))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pour, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield f"redis://127.0.0.1:{server.getsockname()[1]}/0"


def test_after_a_failover_writes_go_to_the_new_primary(deploy, own_redis, tmp_path):
    target, old = [own_redis.port], redis.Redis(port=own_redis.port)
    old.config_set("repl-diskless-sync-delay", 0)
    replicating = ("--replicaof", "127.0.0.1", str(own_redis.port))
    with Redis(tmp_path / "replica", *replicating) as replica, endpoint(target) as url:
        deployment, new = deploy(redis=url, partitions=2), redis.Redis(port=replica.port)
        worker = deployment.worker().ready()
        deployment.publish([join("a"), message("a", 1)])
        deployment.drain()
        until(lambda: new.exists(f"{deployment.prefix}quarkmind:chat.history:a"))
        assert "replica" in redis_finding(deployment, redis=replica.url)["detail"]
        new.replicaof("NO", "ONE")
        old.replicaof("127.0.0.1", replica.port)
        target[0] = replica.port
        deployment.publish([message("a", 2)])
        until(lambda: len(deployment.read("chat.attention")) == 2, seconds=30)
        worker.ready()


def test_a_cluster_is_found_though_it_hides_config_and_info(deploy, tmp_path):
    hidden = [word for name in ("CONFIG", "INFO") for word in ("--rename-command", name, "")]
    bus = ("--cluster-enabled", "yes", "--cluster-port", str(free_ports(1)[0]))
    with needed(), Redis(tmp_path / "cluster", *bus, *hidden) as cluster:
        deployment = deploy(redis=cluster.url)
        for slots in (None, range(16384)):
            if slots:
                deployment.redis.execute_command("CLUSTER", "ADDSLOTS", *slots)
            found = redis_finding(deployment)
            assert (found["status"], "Cluster" in found["detail"]) == ("fail", True)
        deployment.worker().refused("Cluster")


def unsigned_token(user):
    claims = {"sub": user, "iat": time.time(), "exp": time.time() + 600}
    parts = (base64.urlsafe_b64encode(json.dumps(x).encode()) for x in ({"alg": "none"}, claims))
    return ".".join(part.decode().rstrip("=") for part in parts) + "."


@contextmanager
def token_server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            known = "Basic " + base64.b64encode(b"client:open-sesame").decode()
            granted = self.headers["Authorization"] == known and b"=client_credentials" in form
            self.send_response(200 if granted else 401)
            self.end_headers()
            grant = {"access_token": unsigned_token("quarkmind"), "expires_in": 600}
            self.wfile.write(json.dumps(grant if granted else {}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/token"
        http.shutdown()


def documented(start, prefix):
    lines = re.findall(rf"^{start} (.*)$", PAGE.replace("\\\n", ""), re.M)
    assert lines
    return [shlex.split(line.replace("prod.", prefix)) for line in lines]


def test_a_token_and_the_documented_acls_are_all_that_it_needs(deploy, own_redis, tmp_path):
    login = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
    secured = {
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": (
            f'{login} unsecuredLoginStringClaim_sub="broker";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    with (
        needed(),
        Kafka(tmp_path / "kafka", secured, ["SASL_PLAINTEXT"]) as kafka,
        token_server() as url,
    ):
        hosts, user = kafka.addresses["SASL_PLAINTEXT"], "//quarkmind:PASSWORD@"
        signing_in = {"kafka_mechanism": "OAUTHBEARER", "kafka_token_url": url}
        signing_in |= {"kafka_username": "client", "kafka_password": "open-sesame"}
        deployment = deploy(hosts, own_redis.url.replace("//", user), partitions=1, **signing_in)
        for words in documented("redis-cli", deployment.prefix):
            redis.Redis(port=own_redis.port).execute_command(*words)
        deployment.worker().refused("ACLs")
        for words in documented("kafka-acls.sh", deployment.prefix):
            words[words.index("HOSTS")] = kafka.hosts
            tool("org.apache.kafka.tools.AclCommand", *words)

        worker = deployment.worker().ready()
        deployment.publish([join("a"), message("a", 1)])
        until(lambda: deployment.read("chat.attention"))
        assert deployment.run("state", "repartition", 2, "--yes").status == 0
        assert "Tapping" in deployment.run("tap", "chat/*", "-k", "a", "--for", 1).stderr
        doctor = deployment.run("doctor")
        assert (doctor.status, "hides its settings" in doctor.stdout) == (0, True), doctor.stdout
        worker.stop()
        assert "open-sesame" not in worker.log
        assert "refuses" not in worker.log

        deployment.run("lag", kafka_password="wrong-guess").refused("token", "401")
        (file := tmp_path / "token").write_text(unsigned_token("quarkmind") + "\n")
        assert deployment.run("lag", kafka_token_url="", kafka_token_file=file).status == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kafka_mechanism": "OAUTHBEARER"}, "TOKEN_FILE"),
        ({"kafka_token_file": "token"}, "OAUTHBEARER"),
        ({"kafka_mechanism": "OAUTHBEARER", "kafka_token_url": "http://id.invalid/"}, "https"),
    ],
)
def test_token_settings_that_cannot_work_are_refused(deployment, settings, cause):
    deployment.run("lag", kafka_username="a", kafka_password="b", **settings).refused(cause)
