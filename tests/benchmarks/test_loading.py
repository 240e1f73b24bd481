from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from benchmarks import loading
from recsys_core.readers.loading import load


def test_the_generated_file_is_as_grouplens_writes_theirs(tmp_path):
    loading.write_csv(path := tmp_path / "ratings.csv", 20_000)
    assert path.read_text().startswith("userId,movieId,rating,timestamp\n1,")
    about = load(path).summary
    assert (about.rows, about.users, about.rating_range) == (20_000, 138, [0.5, 5])


def test_ratios_compare_medians_with_pandas_and_with_a_tenth_of_the_rows(tmp_path, monkeypatch):
    # Seconds and bytes in three turns, by reader and by the rows of the file.
    costs = {
        (pd.read_csv, 2000): [(1, 7)] * 3,
        (pd.read_csv, 20_000): [(5, 7), (50, 7), (4, 7)],
        (loading.prepare, 2000): [(1, 400)] * 3,
        (loading.prepare, 20_000): [(90, 1000), (14, 1000), (15, 1000)],
    }

    def scripted(function, *given):
        if function is loading.write_csv:
            return function(*given)
        work, path = given
        seconds, added = costs[work, len(pd.read_csv(path))].pop()
        return {"seconds": seconds, "cpu_seconds": 99, "peak_bytes": 9999, "added_bytes": added}

    monkeypatch.setattr(loading, "_in_fresh_process", scripted)
    found = loading.measure(tmp_path, repeats=3, rows=20_000)
    assert not any(costs.values()) and found["times_pandas"] == 3
    assert (found["time_per_row_growth"], found["memory_per_row_growth"]) == (1.5, 0.25)


def test_a_cost_is_what_the_work_adds_to_the_clock_and_to_the_peak(monkeypatch):
    meters = Counter(clock=100, cpu=30, peak=5000)
    clocks = SimpleNamespace(
        perf_counter=lambda: meters["clock"], process_time=lambda: meters["cpu"]
    )
    monkeypatch.setattr(loading, "time", clocks)
    monkeypatch.setattr(loading, "peak_bytes", lambda: meters["peak"])
    found = loading._cost(lambda _: meters.update(clock=2, cpu=3, peak=700), None)
    assert found == {"seconds": 2, "cpu_seconds": 3, "peak_bytes": 5700, "added_bytes": 700}


def test_the_peak_is_in_bytes_and_outlasts_the_memory():
    held = np.ones(200_000_000, np.uint8)
    in_use = psutil.Process().memory_info().rss
    del held
    assert 0.95 * in_use < loading.peak_bytes() < psutil.virtual_memory().total


def test_what_is_timed_goes_as_far_as_encoding_the_training_rows(tmp_path, monkeypatch):
    encoded = []
    monkeypatch.setattr(loading, "encode", lambda split, *_: encoded.append(len(split.train)))
    loading.write_csv(path := tmp_path / "ratings.csv", 2000)
    loading.prepare(path)
    assert encoded == [pytest.approx(1600, abs=40)]
