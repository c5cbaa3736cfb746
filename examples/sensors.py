"""`python sensors.py HOUR` prints six minutes of readings from six sites, as lines for `feed`.

At each, a door stands open for the first four minutes.
"""

import json
import sys

MIDNIGHT = 1_767_225_600_000  # 2026-01-01

for second in range(0, 360, 20):
    for site in range(6):
        at, is_open = MIDNIGHT + (int(sys.argv[1]) * 3600 + second) * 1000, second < 240
        celsius = -14 + second // 20 if is_open else -18
        value = {"at": at, "freezer": "walk-in", "celsius": celsius, "door_open": is_open}
        print(json.dumps({"topic": "readings", "key": f"site-{site}", "value": value}))
