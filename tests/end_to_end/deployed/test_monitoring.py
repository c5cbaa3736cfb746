"""The alerts and the dashboard, with Prometheus itself; and what is said when it cannot answer."""

import json
import re
import subprocess
import urllib.parse
import urllib.request

import yaml

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from scripts.local_services import Service, program
from tests.support.bot import bot_variables, write_character
from tests.support.chat import answer
from tests.support.deployment import needed
from tests.support.discord_server import discord_server
from tests.support.needs import ROOT
from tests.support.provider import free_port, provider
from tests.support.waiting import until

RULES = ROOT / "deploy" / "prometheus"
ALERTS = yaml.safe_load((RULES / "alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((ROOT / "deploy" / "grafana" / "quarkmind.json").read_text())


class Prometheus(Service):
    ready_line = "ready to receive web requests"

    def __init__(self, folder, targets):
        self.address = f"127.0.0.1:{free_port()}"
        job = {"job_name": "quarkmind", "static_configs": [{"targets": targets}]}
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (folder / "prometheus.yml").write_text(json.dumps(config))
        options = {
            "config.file": folder / "prometheus.yml",
            "storage.tsdb.path": folder / "series",
            "web.listen-address": self.address,
        }
        super().__init__(
            folder, [program("prometheus"), *(f"--{k}={v}" for k, v in options.items())]
        )

    def query(self, expression):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        query = urllib.parse.urlencode({"query": expression.replace("$__rate_interval", "1m")})
        with direct.open(f"http://{self.address}/api/v1/query?{query}") as response:
            return json.load(response)["data"]["result"]


def test_each_alert_is_quiet_and_then_fires_and_is_explained():
    with needed():
        command = [program("promtool"), "test", "rules", "tests.yml"]
    done = subprocess.run(command, cwd=RULES, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    cases, page = (RULES / "tests.yml").read_text(), (ROOT / "docs" / "monitoring.md").read_text()
    for rule in ALERTS:
        assert f"alertname: {rule['alert']}\n" in cases
        assert f"`{rule['alert']}`" in page


def test_queries_find_data_in_a_real_scrape_and_a_mute_system_says_so(deploy, tmp_path):
    def behave(body):
        return (400, "no") if "break" in str(body) else answer("send")

    def doctor():
        lines = deployment.run("doctor", "--json", model="", api_base="").stdout.splitlines()
        return {finding["check"]: finding for finding in map(json.loads, lines)}

    targets = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    ada = write_character(tmp_path / "cast")
    with (
        needed(),
        discord_server() as discord,
        provider(behave) as model,
        Prometheus(tmp_path, targets) as prometheus,
    ):
        deployment = deploy(partitions=1, model="openai/test", api_base=model.url)
        worker = deployment.worker(metrics=targets[0], env={"OPENAI_API_KEY": "none"})
        gateway = deployment.worker(
            "discord", "--character", ada, metrics=targets[1], env=bot_variables(discord)
        )
        until(lambda: '"connected"' in gateway.log)
        discord.mention()
        until(lambda: discord.posts)
        worker.ready()

        for failures in (1, 2, 3):
            discord.mention("break")
            until(lambda n=failures: worker.metric("quarkmind_mentions_unanswered_total") == n)
        status, body = worker.get("/ready")
        assert (status, "mute" in json.loads(body)["answers"]) == (503, True)
        assert worker.metric("quarkmind_mentions_total") == 4
        found = doctor()
        assert (found["Answers"]["status"], found["Workers"]["status"]) == ("fail", "ok")
        assert (
            "1 answered in the last 15 minutes; unanswered: 3 model" in found["Answers"]["detail"]
        )

        until(lambda: prometheus.query('quarkmind_ready{part="answers"} == 0'))
        queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
        for rule in ALERTS:
            queries += re.findall(r"\b(?:quarkmind_\w+|up\b)(?:{.*?})?", rule["expr"])
        for query in queries:
            until(lambda query=query: prometheus.query(query) or print("no data:", query), 10)

    worker.stop()
    deployment.publish([Envelope(EVENTS, "a", Tick(at=n)) for n in range(2)])
    assert doctor()["Workers"]["detail"].startswith("records wait, and nothing runs chat")
