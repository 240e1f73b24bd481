import json
from string import Formatter

import numpy as np
import pytest

from recsys_core.text.finding import KINDS, Finding, Stored
from recsys_core.text.verdict import Doubt, Name, Verdict

DOUBTED = Verdict.DOUBTED(
    names=Name.LISTED(labels=["MF", "FM"]), runs=np.int64(2), doubt=Doubt.LEAKS(names=["mood"])
)


def test_words_agree_with_their_numbers():
    assert str(DOUBTED) == (
        "MF and FM are too good to be true and cannot lead: the feature mood gives the answer away."
    )
    assert str(Verdict.TOO_FEW(units=1, unit="row")).startswith("1 test row is too few")
    assert str(Verdict.TOO_FEW(units=2, unit="row")).startswith("2 test rows are too few")


def test_a_stored_finding_comes_back_equal():
    assert Finding.from_stored(json.loads(json.dumps(DOUBTED.to_stored()))) == DOUBTED


@pytest.mark.parametrize("stored", ["Old {words}.", {"code": "gone.kind", "text": "Old {words}."}])
def test_a_sentence_of_another_version_shows_as_it_was_stored(stored):
    found = Finding.from_stored(stored)
    assert found.kind is Stored.SENTENCE and str(found) == "Old {words}."


def test_a_figure_is_never_read_as_a_template():
    assert str(Verdict.USE_BASELINE(baseline="{a.b} | {0}")) == "Use {a.b} | {0}."


def test_no_two_kinds_share_a_sentence_and_every_gap_has_a_name():
    for code, kind in KINDS.items():
        assert type(kind)[code.partition(".")[2].upper()] is kind
        assert len(type(kind)) == len(type(kind).__members__)
        gaps = [name for _, name, _, _ in Formatter().parse(kind.value) if name is not None]
        assert all(name.isidentifier() for name in gaps), code
