import shutil

import pytest

from tests.releases.v1_0_0.conftest import recsys  # noqa: F401
from tests.releases.v1_1_0.frozen import SAMPLES


@pytest.fixture(autouse=True)
def released_store(home):
    shutil.unpack_archive(SAMPLES / "store.zip", home)
