import subprocess
import sys

from tests.support.cli import COMMAND, environment
from tests.support.needs import ROOT


def test_the_bot_can_be_tried_by_typing_into_a_stand_in_for_discord(tmp_path):
    command = [sys.executable, ROOT / "scripts/with-discord", *COMMAND, "up", "--home", tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as stand_in:
        print("@bot are you there?", file=stand_in.stdin, flush=True)
        assert "Type a message" in stand_in.stdout.readline()
        assert stand_in.stdout.readline().startswith("Posted in #general: ")
        stand_in.stdin.close()
        assert stand_in.wait(30) == 0
