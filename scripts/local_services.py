"""Real Apache Kafka and Redis on loopback ports. Needs only the standard library.

Kafka runs on Java 17 or later, from jars that Maven fetches once into the user's cache.
"""

import base64
import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

POM = Path(__file__).parent / "kafka" / "pom.xml"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "quarkmind"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
START_TIMEOUT = 120  # seconds


class Unavailable(Exception):
    """The service cannot run on this machine. The message says what it lacks."""


def program(name):
    if path := shutil.which(name):
        return path
    raise Unavailable(f"{name} is not installed")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def kafka_jars():
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            fetched = Path(folder, "jars")
            options = ["-DincludeScope=runtime", f"-DoutputDirectory={fetched}"]
            run(
                "Maven could not fetch Kafka",
                program("mvn"),
                "-q",
                "-B",
                "-f",
                POM,
                COPY_JARS,
                *options,
            )
            if not jars.exists():
                fetched.rename(jars)
    return jars


def java(main_class, *arguments):
    """The command for one of Kafka's programs."""
    options = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]  # quick to start
    return [program("java"), *options, "-cp", kafka_jars() / "*", main_class, *arguments]


def run(failure, *command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{failure}: {(done.stdout + done.stderr)[-600:]}")


class Service:
    """A server that can be killed, and started again on the same port and data."""

    ready_line = ""

    def __init__(self, folder, command):
        self.log = folder / "server.log"
        self.command = command
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("wb") as log:
            # In a session of its own, Ctrl-C reaches only the user's command, which can then drain.
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_TIMEOUT
        while self.ready_line not in (said := self.log.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"{type(self).__name__} did not start: {said[-600:]}")
            time.sleep(0.05)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Redis(Service):
    ready_line = "to accept connections"

    def __init__(self, folder, *options):
        folder.mkdir(parents=True, exist_ok=True)
        (self.port,) = free_ports(1)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", folder, "--save", ""]
        safe = [
            "--appendonly",
            "yes",
            "--appendfsync",
            "always",
            "--maxmemory-policy",
            "noeviction",
        ]
        rare_rewrites = ["--auto-aof-rewrite-min-size", "1gb"]  # as advised for a busy deployment
        super().__init__(folder, [program("redis-server"), *place, *safe, *rare_rewrites, *options])
        self._files = folder / "appendonlydir"

    def copy_to(self, backup):
        """Its append-only files, as an operator would copy them while it runs."""
        shutil.copytree(self._files, backup)

    def restore(self, backup):
        self.kill()
        shutil.rmtree(self._files)
        shutil.copytree(backup, self._files)
        self.start()


class Kafka(Service):
    """One KRaft node. `settings` are laid over its properties; `listeners` adds named ports."""

    ready_line = "Kafka Server started"

    def __init__(self, folder, settings=None, listeners=(), cluster=None, controller=None):
        folder.mkdir(parents=True, exist_ok=True)
        names = ["PLAINTEXT", *listeners, "CONTROLLER"]
        ports = zip(names, free_ports(len(names)), strict=True)
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports}
        self.addresses["CONTROLLER"] = controller or self.addresses["CONTROLLER"]
        self.hosts = self.addresses["PLAINTEXT"]
        urls = [f"{name}://{address}" for name, address in self.addresses.items()]
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": ",".join(urls),
            "advertised.listeners": ",".join(urls[:-1]),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "listener.security.protocol.map": ",".join(
                f"{name}:{'PLAINTEXT' if name == 'CONTROLLER' else name}" for name in names
            ),
            "log.dirs": (folder / "data").as_posix(),
            "num.partitions": 4,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8_000_000,
        } | (settings or {})
        file = folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        cluster = cluster or _cluster_id()
        command = java("kafka.tools.StorageTool", "format", "-t", cluster, "-c", file)
        run("Kafka, which needs Java 17, could not format its storage", *command)
        super().__init__(folder, java("kafka.Kafka", file))


class KafkaCluster:
    """Three nodes, each a broker and a controller, of which any one may be down."""

    def __init__(self, folder):
        controllers = [f"127.0.0.1:{port}" for port in free_ports(3)]
        shared = {
            "controller.quorum.voters": ",".join(f"{n}@{c}" for n, c in enumerate(controllers, 1)),
            "offsets.topic.replication.factor": 3,
        }
        cluster = _cluster_id()
        self.nodes = [
            Kafka(folder / str(n), shared | {"node.id": n}, cluster=cluster, controller=controller)
            for n, controller in enumerate(controllers, 1)
        ]
        self.hosts = ",".join(node.hosts for node in self.nodes)

    def __enter__(self):
        try:
            with ThreadPoolExecutor() as together:  # none is ready until two are up
                list(together.map(Kafka.start, self.nodes))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()


def _cluster_id():
    return base64.urlsafe_b64encode(b"q" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
