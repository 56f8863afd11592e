import compileall

import pytest

from proofs_check.changes.preloading import preload


def pytest_sessionstart(session):
    """Many tests start a process, which need not compile or import the checker again."""
    for package in ("moments", "simulate", "proofs_check"):
        compileall.compile_dir(session.config.rootpath / package, quiet=1)
    preload()


@pytest.fixture(scope="session", autouse=True)
def session_cache_folder(tmp_path_factory):
    """Fixtures that outlive one test stay out of the user's cache too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROOFS_CHECK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """An empty cache for each test, which the commands that it starts inherit."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PROOFS_CHECK_CACHE", str(folder))
    return folder
