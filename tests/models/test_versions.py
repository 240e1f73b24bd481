"""A built-in model's runs go by its version, so its numbers must not change without that."""

import numpy as np
import pytest

from recsys_core.contract import layers
from recsys_core.contract.versions import version_of
from recsys_core.models import fm, ials, two_tower
from recsys_core.training import optimizers
from tests.models.recorded_scores import read_records, scores_now, version_now

RECORDS = read_records()
TOLERANCE = 1e-3  # of the spread of the scores
HOW_TO_RECORD = "Then record it: python -m tests.models.recorded_scores"


def departure(key, task):
    record = RECORDS[key, task]
    gaps = scores_now(key, task, record["settings"]) - record["scores"]
    return np.abs(gaps).max() / np.ptp(record["scores"])


@pytest.mark.parametrize(("key", "task"), RECORDS)
def test_a_model_gives_the_scores_that_are_recorded_for_its_version(key, task):
    assert RECORDS[key, task]["version"] == version_now(key), f"A new version? {HOW_TO_RECORD}"
    assert departure(key, task) < TOLERANCE, (
        f"The numbers of {key} have changed, so stored runs would pass for new ones. Raise its "
        f"`version`, or ENGINE_VERSION for a change to all training. {HOW_TO_RECORD}"
    )


@pytest.mark.parametrize(
    ("key", "task", "owner", "name", "value"),
    [
        (
            "mf",
            "rating",
            fm.FactorizationMachine,
            "forward",
            lambda m, f: m.offset + 1.02 * fm.fm(f),
        ),
        ("two-tower", "ranking", two_tower, "TEMPERATURE", 0.153),
        ("gmf", "like", layers, "TYPICAL_LENGTH", 2.04),
        ("deepfm", "ranking", optimizers, "BIAS_RATE_GAIN", 3.06),
        ("ials", "ranking", ials, "TYPICAL_USES", 51),
    ],
)
def test_a_small_change_shows(key, task, owner, name, value, monkeypatch):
    monkeypatch.setattr(owner, name, value)
    assert departure(key, task) > TOLERANCE


def test_only_the_version_names_a_built_in_models_run(ask, monkeypatch):
    before = ask("fm").plan("fm")
    monkeypatch.setattr(fm.FactorizationMachine, "forward", lambda m, f: m.offset + fm.fm(f))
    assert version_of(fm.FactorizationMachine) == str(fm.FactorizationMachine.version)
    assert ask("fm").plan("fm").id == before.id
    monkeypatch.setattr(fm.FactorizationMachine, "version", 1000)
    assert ask("fm").plan("fm").id != before.id


def test_a_run_planned_for_one_version_is_not_trained_by_the_next(pool, ask, monkeypatch):
    plans = ask("two-tower").plans()
    monkeypatch.setattr(two_tower.TwoTower, "version", 1000)
    (run,) = pool.complete(plans)
    assert "code of two-tower has changed" in run.error
