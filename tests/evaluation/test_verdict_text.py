from types import SimpleNamespace

import pytest

from recsys_core.evaluation.verdict import named


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["MF, 4 factors"], "MF, 4 factors"),
        (["MF", "FM", "NFM"], "MF, FM and NFM"),
        (["MF, 4 factors", "FM"], "2 other runs"),
    ],
)
def test_runs_are_named_unless_a_list_of_them_would_be_hard_to_read(labels, expected):
    assert str(named([SimpleNamespace(label=label) for label in labels])["names"]) == expected
