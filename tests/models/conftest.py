import pytest

from knowsim._models import attempts


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_WAIT", 0.001)
