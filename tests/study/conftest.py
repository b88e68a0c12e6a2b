from contextlib import nullcontext

import pytest

from homophily.study import executors, runner


@pytest.fixture(scope="module")
def warm():
    with executors.open_executor(None, 1) as submit:
        yield submit


@pytest.fixture
def shared_worker(warm, monkeypatch):
    """One worker process serves many studies, since starting one takes longer than a fit."""
    monkeypatch.setattr(runner, "open_executor", lambda *_: nullcontext(warm))
