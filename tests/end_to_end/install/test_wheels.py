"""What an installer picks today needs no compiler, on each system that docs/install.md names."""

import re
import tomllib
from functools import cache

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

from tests.support.installing import uv
from tests.support.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHONS = [n for n in range(30) if f"3.{n}" in SpecifierSet(PROJECT["requires-python"])]
EXTRAS = tuple(sorted(set(PROJECT["optional-dependencies"]) - {"test", "dev"}))


def linux(machine):
    return [f"manylinux_2_{glibc}_{machine}" for glibc in range(5, 29)]


SYSTEMS = {
    "Windows": ("win32", "Windows", "AMD64", ["win_amd64"]),
    "macOS on Intel": ("darwin", "Darwin", "x86_64", [*tags.mac_platforms((13, 0), "x86_64")]),
    "macOS on Arm": ("darwin", "Darwin", "arm64", [*tags.mac_platforms((13, 0), "arm64")]),
    "Linux": ("linux", "Linux", "x86_64", [*linux("x86_64"), "manylinux2014_x86_64"]),
    "Linux on Arm": ("linux", "Linux", "aarch64", [*linux("aarch64"), "manylinux2014_aarch64"]),
}
# mpyq is plain Python, and Faust falls back to that where it cannot compile.
BUILT_WITHOUT_A_COMPILER = {"Linux on Arm": {"mpyq", "faust-streaming"}}


@cache
def newest(extras):
    """Not the lock file's versions: a user's installer does not see those."""
    options = ["--universal", "--python-version", f"3.{PYTHONS[0]}", "--format", "pylock.toml"]
    options += [f"--extra={name}" for name in extras]
    done = uv("pip", "compile", "pyproject.toml", *options, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return tomllib.loads(done.stdout)["packages"]


def without_a_wheel(packages, system, minor):
    platform, name, machine, platforms = SYSTEMS[system]
    markers = {"sys_platform": platform, "platform_system": name, "platform_machine": machine}
    markers |= {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.9"}
    fitting = {*tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms)}
    fitting |= {*tags.compatible_tags((3, minor), f"cp3{minor}", platforms)}
    return {
        package["name"]
        for package in packages
        if "marker" not in package or Marker(package["marker"]).evaluate(markers)
        if not any(
            fitting & parse_wheel_filename(wheel["url"].rpartition("/")[2])[3]
            for wheel in package.get("wheels", ())
        )
    }


@pytest.mark.parametrize("minor", PYTHONS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_everything_comes_as_a_wheel(system, minor):
    allowed = BUILT_WITHOUT_A_COMPILER.get(system, {"mpyq"})
    assert without_a_wheel(newest(()), system, minor) <= allowed
    lacking = without_a_wheel(newest(EXTRAS), system, minor) - allowed
    assert lacking <= ({"onnxruntime", "cryptography"} if "macOS" in system else set())


def test_a_wheel_for_a_later_macos_does_not_count():
    packages = [{"name": "a", "wheels": [{"url": "x/a-1-cp313-cp313-macosx_15_0_arm64.whl"}]}]
    assert without_a_wheel(packages, "macOS on Arm", 13) == {"a"}


def test_pip_refuses_the_next_python_by_name(wheel, tmp_path):
    words = [
        "download",
        "--no-deps",
        "--no-index",
        "--python-version",
        f"3.{PYTHONS[-1] + 1}",
        wheel,
    ]
    done = uv("tool", "run", "pip", *words, cwd=tmp_path)
    assert f"requires a different Python: 3.{PYTHONS[-1] + 1}" in done.stderr


@pytest.mark.parametrize("name", ["README.md", "docs/install.md", "Makefile"])
def test_the_pythons_that_are_named_are_these(name):
    named = re.findall(r"Python 3\.(\d+) to 3\.(\d+)", (ROOT / name).read_text(encoding="utf-8"))
    assert set(named) == {(str(PYTHONS[0]), str(PYTHONS[-1]))}
