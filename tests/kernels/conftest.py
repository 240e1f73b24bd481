import pytest

from recsys_core import kernels


@pytest.fixture(autouse=True)
def _no_failure(monkeypatch):
    """No kernel may fail unnoticed here, as the plain way would then pass every test."""
    monkeypatch.setattr(kernels, "_failed", set())
    yield
    assert not kernels._failed
