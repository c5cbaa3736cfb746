"""Installs the project as its users do, with uv."""

import re
import shutil
import subprocess

from uv import find_uv_bin

from tests.support.needs import ROOT, missing_service


def uv(*words, **options):
    done = subprocess.run(
        [find_uv_bin(), *map(str, words)], capture_output=True, encoding="utf-8", **options
    )
    if done.returncode:
        need_index(done.stderr)
    return done


def need_index(failure):
    if re.search("Failed to fetch|dns error", failure):
        missing_service(f"no package index answers: {failure}")


def git(folder, *words):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *author, *words], encoding="utf-8")


def publish(folder):
    """A repository of the working tree, with what is not committed yet."""
    if not (ROOT / ".git").exists():
        missing_service("this is no Git clone")
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for words in ("init -q", "add --all", "commit -q -m All"):
        git(folder, *words.split())
    return folder
