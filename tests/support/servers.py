"""Live servers of a deployment, in which people ask and wait for their answers."""

import json
from collections import Counter
from itertools import count

from quarkmind.wall_clock import wall_clock
from tests.support.traffic import join, message
from tests.support.waiting import until

QUICK = {
    "perception": {"burst_quiet_seconds": 0.1},
    "restraint": {"answers_per_minute": 99, "answers_per_person": 99},
}


class Servers:
    """Live servers in which people ask, and wait for their answers."""

    def __init__(self, deployment, keys=("a", "b", "c", "d")):
        self.deployment, self.keys, self.asked, self._ids = deployment, keys, [], count(1)
        self.join()

    def join(self):
        self.deployment.publish(join(key, wall_clock(), "live", **QUICK) for key in self.keys)

    def ask(self, author="1", wait=True, **fields):
        now, usual = wall_clock(), {"mentions": ["ada"], "author": author}
        said = [
            message(key, next(self._ids), **{"at": now, "ingested": now} | usual | fields)
            for key in self.keys
        ]
        self.asked += [one.value.id for one in said]
        self.deployment.publish(said)
        if wait:
            self.assert_each_answered_once()

    def assert_each_answered_once(self):
        def answered():
            found = self.deployment.read("chat.actions")
            actions = [json.loads(entry.payload) for entry in found if entry.key in self.keys]
            return Counter(one for action in actions for one in action["asked"])

        until(lambda: answered().keys() >= set(self.asked))
        self.deployment.drain()
        assert answered() == dict.fromkeys(self.asked, 1)
