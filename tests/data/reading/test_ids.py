import numpy as np

from recsys_core.data.reading.ids import read_ids
from tests.data.samples import column


def test_ids_are_text():
    awkward = ["7", "07", "007", "NA", "null", "1e5", "100000", "9007199254740993"]
    codes, ids = read_ids(column(*awkward, " 7\u00a0", "7.0", "#N/A", None))
    assert ids.tolist() == awkward
    assert codes[-4:].tolist() == [0, 0, -1, -1]
    assert read_ids(column("1.0", "1.1", "1.10"))[1].tolist() == ["1.0", "1.1", "1.10"]
    assert read_ids(column(1.0, 1e15, np.nan))[1].tolist() == ["1", "1000000000000000"]
