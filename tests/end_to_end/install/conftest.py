import pytest

from tests.support.installing import git, publish, uv


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    """Built from a clone as Git for Windows makes it, with no symbolic links."""
    folder = tmp_path_factory.mktemp("clone")
    git(
        folder,
        "clone",
        "-q",
        "-c",
        "core.symlinks=false",
        "-c",
        "core.autocrlf=true",
        repository,
        ".",
    )
    built = uv("build", "--wheel", cwd=folder)
    assert built.returncode == 0, built.stderr
    (path,) = (folder / "dist").glob("*.whl")
    return path
