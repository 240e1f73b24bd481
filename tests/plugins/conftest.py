import pytest


@pytest.fixture(autouse=True)
def _every_test_here_registers_models(own_registry):
    pass
