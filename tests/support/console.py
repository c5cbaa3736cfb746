"""A running `quarkmind console`."""

import html
import re
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.support.cli import COMMAND, environment
from tests.support.waiting import until

PAGES = ("flow", "path", "tap", "characters", "games", "dead")


@contextmanager
def console(*flags, **variables):
    """Yields its address."""
    command = [*COMMAND, "console", "--port", "0", *map(str, flags)]
    options = {"stderr": subprocess.PIPE, "text": True, "env": environment(**variables)}
    with subprocess.Popen(command, **options) as process:
        try:
            line = process.stderr.readline()
            if line.startswith("Nothing is kept"):
                line = process.stderr.readline()
            assert "http://127.0.0.1:" in line, line
            yield line.split()[-1]
        finally:
            process.terminate()
        assert process.stderr.read() == ""


def get(url, method="GET", **headers):
    """The status code, and the words of the page."""
    try:
        response = urlopen(Request(url, method=method, headers=headers))
    except HTTPError as error:
        response = error
    with response:
        words = re.sub(r"(?s)<head>.*</head>|<[^>]*>", "", response.read().decode())
        return response.status, " ".join(html.unescape(words).split())


def await_words(url, words):
    seen = [""]
    try:
        until(lambda: seen.append(get(url)[1]) or words in seen[-1], 60)
    except AssertionError:
        raise AssertionError(f"{words!r} is not in {seen[-1]!r}") from None
    return seen[-1]


def await_status(address, words):
    """Waits until the status line has these words, and returns it without its time."""
    return re.sub(r" [\d:]+ UTC$", "", await_words(address + "status", words))
