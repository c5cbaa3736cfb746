"""A real small model behind llama-server."""

import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

from scripts.local_services import CACHE
from tests.support.needs import missing_service
from tests.support.provider import free_port


@contextmanager
def llama_server():
    """Yields the flags that point a command at it."""
    program = shutil.which("llama-server") or shutil.which(CACHE / "llama/bin/llama-server")
    weights, port = CACHE / "smollm2.gguf", free_port()
    if not (program and weights.exists()):
        missing_service("no llama-server or no test model: run scripts/fetch-test-model")
    options = f"--host 127.0.0.1 --port {port} --ctx-size 4096 --parallel 1 --seed 1 --temp 0.3"
    # With more threads than free cores, they spin waiting for one another.
    command = [program, "--model", weights, "--threads", "1", *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            _wait_until_healthy(process, f"http://127.0.0.1:{port}/health")
            yield ["--model", "openai/smollm2", "--api-base", f"http://127.0.0.1:{port}/v1"]
        finally:
            process.kill()


def _wait_until_healthy(process, url):
    for _ in range(600):
        assert process.poll() is None, "llama-server exited"
        with suppress(OSError), urlopen(url, timeout=5):
            return
        time.sleep(0.1)
    raise TimeoutError("llama-server did not start")
