"""The manual's commands are run, and its links followed."""

import re
import shlex
import shutil
import subprocess
import tomllib

import pytest
from typer.main import get_command

from quarkmind.cli.main import app
from quarkmind.runtime.topology import wiring
from tests.support.cli import COMMAND, environment
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a server, a token, a key or a person, or never end. They are run by their own tests,
# and here only their words are checked.
NEEDS_MORE = re.compile(
    r"quarkmind (up|run|worker|feed|console|doctor|coach (watch|live)|chat talk|character new$)"
    r"|--(kafka|redis|model|discord)|[A-Z]+_ID|~|\$[A-Z]|state (recover|repartition)"
    r"|quarkmind tap(?!.* -e\b)"
)
GUIDES = ("owners.md", "players.md", "tutorial.md")  # each has a test that follows it


def commands(page):
    blocks = re.findall(
        r"^```(?:sh|text)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M
    )
    lines = [re.sub(r"\s+# .*", "", line) for block in blocks for line in block.splitlines()]
    return [
        line[line.index("quarkmind ") :]
        for line in lines
        if re.match(r"(\w+=\S+ )*quarkmind ", line)
    ]


def check_words(line):
    command, (_, *words) = get_command(app), shlex.split(re.split(r" (?:[>|]|&&) ", line)[0])
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    known = {flag for parameter in command.params for flag in parameter.opts}
    assert {word for word in words if re.match(r"--?[a-z]", word)} <= known, line


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_of_a_page_work_in_their_order(page, tmp_path):
    shutil.copy(ROOT / "quarkmind/samples/workshop.json", tmp_path / "export.json")
    (tmp_path / "Replays").mkdir()
    shutil.copy(write_replay(tmp_path / "game.SC2Replay", sample_game()), tmp_path / "Replays")
    if page.name == "knowledge.md":  # its commands use the character file that it shows
        shown = re.search(r"```toml\n(.*?)```", page.read_text(encoding="utf-8"), re.S)[1]
        (tmp_path / "wren.toml").write_text(shown, encoding="utf-8")
        for path in (tmp_path / name for name in tomllib.loads(shown)["knowledge"]):
            path = path if path.suffix else path / "cache.md"
            path.parent.mkdir(exist_ok=True)
            path.write_text("Run `purge` to clear the cache.")
    for line in commands(page):
        check_words(line)
        if not (NEEDS_MORE.search(line) or page.name in GUIDES):
            shell = f'quarkmind() {{ {shlex.join(COMMAND)} "$@"; }}; {line}'
            variables = environment(XDG_DATA_HOME=str(tmp_path), HOME=str(tmp_path))
            done = subprocess.run(
                shell, shell=True, cwd=tmp_path, env=variables, capture_output=True
            )
            assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text(encoding="utf-8").split("## Documentation")[1]
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", table)) == {page.name for page in PAGES[1:]}


def test_the_traced_message_names_real_stages_in_their_order_and_their_tables():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|(.*?)\|(.*?)\|.*\|(.*)\|$", page.split("traced")[1].split("##")[0], re.M)
    operators = [operator for processor in wiring() for operator in processor["operators"]]
    assert len(rows) > 10
    places, passed = {one["name"]: place for place, one in enumerate(operators)}, []
    for step, stages, written in rows:
        names, tables = re.findall(r"`(\w+)`", stages), re.findall(r"`(\w+)`", written)
        its = [operator for operator in operators if operator["name"] in names]
        assert {operator["name"] for operator in its} == set(names)
        passed = [*([] if step.strip() else passed), *(places[name] for name in names)]
        assert passed == sorted(passed), names
        assert set(tables) <= {t.rpartition(".")[2] for operator in its for t in operator["tables"]}
