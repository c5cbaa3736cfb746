"""The Windows builds of uv, Python and QuarkMind, under Wine."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from importlib.metadata import version

import psutil

from scripts.local_services import CACHE
from tests.support.cli import Run
from tests.support.installing import uv
from tests.support.needs import ROOT, missing_service
from tests.support.waiting import until

FOLDER = CACHE / "windows"
_RANDOM = FOLDER / "bcryptprimitives.dll"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """A new machine with one account, all in this folder."""

    def __init__(self, folder):
        if not (shutil.which("wine") and _RANDOM.exists()):
            missing_service("install Wine, and run scripts/fetch-windows-python")
        self._variables = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "XDG_", "UV_TOOL", "UV_PYTHON"))
        } | {
            "HOME": str(folder),  # which Wine links as Documents
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            # numpy needs Microsoft's own C library. The other two would ask to be installed.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
            "LC_ALL": "C.UTF-8",  # for Wine's file names; programs still get code page 1252
            "UV_TOOL_BIN_DIR": on_windows(folder),
            "UV_CACHE_DIR": on_windows(FOLDER / "uv-cache"),
        }
        self.program, self.documents = folder / "quarkmind.exe", folder / "Documents"
        self.documents.mkdir()
        self._folder = folder

    def install(self, wheel):
        """As docs/install.md says, with the lock file's versions."""
        (self._folder / "wine").mkdir()
        # One server for all commands. Started by one of them, it would hold that one's pipes.
        self._wine("wineserver", "--persistent=600")
        self._wine("wine", "winecfg", "-v", "win10")
        shutil.copy(_RANDOM, self._folder / "wine/drive_c/windows/system32")
        target = ["--python-platform", "windows", "--target", self._folder / "uv"]
        assert uv("pip", "install", *target, f"uv=={version('uv')}").returncode == 0
        words = ["tool", "install", "--python", on_windows(FOLDER / "python/python.exe")]
        words += ["--constraints", on_windows(ROOT / "requirements.lock"), on_windows(wheel)]
        done = self._run(self._folder / "uv/bin/uv.exe", *words)
        assert done.status == 0, done.stderr

    def _wine(self, *command):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self._variables, **quiet, timeout=120)

    def _start(self, program, *words, cwd=None, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            ["wine", program, *map(str, words)],
            env=self._variables | variables,
            cwd=cwd,
            encoding="utf-8",
            **pipes,
        )

    def _run(self, program, *words, stdin="", **options):
        with self._start(program, *words, **options) as process:
            try:
                output = process.communicate(stdin, timeout=400)
            finally:
                process.kill()
        return Run(process.returncode, *output)

    def attempt(self, *words, **options):
        return self._run(self.program, *words, **options)

    def run(self, *words, **options):
        done = self.attempt(*words, **options)
        assert done.status == 0, done.stderr
        return done

    @contextmanager
    def running(self, *words, **options):
        """Yields a function that waits for a line with some text, and ends with Ctrl-C."""
        process, lines = self._start(self.program, *words, **options), []
        for stream in (process.stdout, process.stderr):
            threading.Thread(target=lines.extend, args=(stream,), daemon=True).start()

        def shown(text):
            def found():
                assert process.poll() is None, "".join(lines)
                return [line for line in list(lines) if text in line]

            return until(found)[0]

        try:
            yield shown
            self._interrupt()
            assert process.wait(60) == 0
            assert "Traceback" not in "".join(lines)
        finally:
            process.kill()
            print(*lines, sep="")

    def _interrupt(self):
        """Wine makes a Ctrl-C of SIGINT. The launcher only waits for the Python that it starts."""
        prefix = self._variables["WINEPREFIX"]
        for process in psutil.process_iter(["name"]):
            with suppress(psutil.Error):
                ours = (
                    process.info["name"] == "python.exe"
                    and process.environ().get("WINEPREFIX") == prefix
                )
                if ours:
                    process.send_signal(signal.SIGINT)

    def close(self):
        self._wine("wineserver", "--kill")
