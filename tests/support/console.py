"""A running `quarkmind console`."""

import subprocess
from contextlib import contextmanager

from tests.support.cli import COMMAND, environment


@contextmanager
def console(*flags, **variables):
    """Yields its address."""
    command = [*COMMAND, "console", "--port", "0", *map(str, flags)]
    options = {"stderr": subprocess.PIPE, "text": True, "env": environment(**variables)}
    with subprocess.Popen(command, **options) as process:
        try:
            line = process.stderr.readline()
            assert "http://127.0.0.1:" in line, line
            yield line.split()[-1]
        finally:
            process.terminate()
        assert process.stderr.read() == ""
