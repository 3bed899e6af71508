import inspect
from pathlib import Path

import pytest

import irtrace


@pytest.fixture(autouse=True)
def dumps(tmp_path, monkeypatch):
    monkeypatch.setenv("IRTRACE_DUMP_DIR", str(tmp_path / "dumps"))
    monkeypatch.delenv("IRTRACE_VERBOSITY", raising=False)
    return tmp_path / "dumps"


@pytest.fixture
def traces():
    with irtrace.TraceManager() as manager:
        yield manager


@pytest.fixture
def here():
    """A function that gives its caller's line."""
    return lambda: inspect.currentframe().f_back.f_lineno


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parents[2]
