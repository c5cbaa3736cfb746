"""Tools and reminders on Kafka and Redis, through the death of a worker."""

import json

from quarkmind.model.chat.events import Author, Join, Message
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.files.character_file import read_character
from quarkmind.wall_clock import wall_clock
from tests.operators.mind.tools.test_tools import SHOP, call
from tests.support.chat import GENERAL, LOUNGE, answer
from tests.support.provider import provider
from tests.support.waiting import until

FILE = """name = "Ada"
[tools]
timeout_seconds = 120
use."shop.order" = {{}}
servers.shop.command = {command}
"""


def order_once(body):
    called = "You called this tool" in json.dumps(body)
    return answer(text="I can't tell.") if called else call("shop.order", item="tea", seconds=20)


def test_an_order_and_a_reminder_each_happen_once_though_the_worker_dies(deploy, tmp_path):
    deployment, orders = deploy(partitions=1), tmp_path / "orders"
    (ada := tmp_path / "ada.toml").write_text(FILE.format(command=json.dumps([*SHOP, str(orders)])))

    def say(number, text, channel):
        author, at = Author(id="7", name="Bo"), wall_clock()
        said = Message(at=at, id=number, channel=channel, author=author, text=text, mentions=["9"])
        deployment.publish([Envelope(EVENTS, "1", said)])

    def posts():
        return [action["text"] for action in deployment.values("chat.actions").get("1", [])]

    with provider(order_once) as model:
        settings = {"model": "openai/scripted", "api_base": model.url, "tool_files": ada}
        worker = deployment.worker(env={"OPENAI_API_KEY": "none"}, **settings).ready()
        join = Join(
            at=wall_clock(), server="1", character=read_character(ada), user="9", mode="live"
        )
        deployment.publish([Envelope(EVENTS, "1", join)])
        say("100", "order some tea", GENERAL)
        until(orders.exists)
        say("101", "remind me in 8 seconds to pay", LOUNGE)
        until(posts)  # so the slow tool has held nothing up
        worker.kill()
        deployment.worker(env={"OPENAI_API_KEY": "none"}, **settings).ready()
        until(lambda: len(posts()) == 3)

    assert sorted(posts()[1:]) == ["I can't tell.", "Reminder: pay"]
    assert orders.read_text() == "tea\n"
    why = deployment.run("chat", "why", "100").stdout
    assert "shop.order: failed" in why
