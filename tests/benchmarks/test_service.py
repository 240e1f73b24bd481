"""The service's benchmark, on a small log."""

from dataclasses import replace

import pytest

import recsys_core as rc
from benchmarks import service
from tests.scoring.logs import log


def test_it_marks_what_is_missed():
    good = service.Row("A user", 600, 0.005, 0.01, 0, 0.001, has_target=True)
    figures = service.Figures("mf", [good, replace(good, has_target=False)], [500] + [700] * 20)
    assert figures.is_met and "(missed)" not in service.report(figures)
    for worse in (
        replace(figures, rows=[replace(good, rate=499), good]),
        replace(figures, rows=[replace(good, p99=0.021), good]),
        replace(figures, rows=[good, replace(good, failures=1, has_target=False)]),
        replace(figures, megabytes=[700 + 25 * n for n in range(21)]),
    ):
        assert not worse.is_met and service.report(worse).count("(missed)") == 1


@pytest.mark.slow
def test_no_request_fails_through_swaps_and_a_damaged_file(tmp_path):
    parts = rc.split(log(0).drop(columns="time"), task="ranking")
    for name in "train", "valid", "test":
        getattr(parts, name)[["user", "item"]].to_csv(tmp_path / f"{name}.csv", index=False)
    figures = service.measure(service.model_files(tmp_path, tmp_path), tmp_path, 0.2, swaps=4)
    assert [row.failures for row in figures.rows] == [0] * 7 and len(figures.megabytes) == 5
