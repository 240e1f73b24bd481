import pytest

from benchmarks import loading
from recsys_core.data.loading import load


def test_the_generated_file_is_as_grouplens_writes_theirs(tmp_path):
    loading.write_csv(path := tmp_path / "ratings.csv", 20_000)
    assert path.read_text().startswith("userId,movieId,rating,timestamp\n1,")
    about = load(path).summary
    assert (about.rows, about.users, about.rating_range) == (20_000, 138, [0.5, 5])


def test_ratios_compare_ours_with_pandas_and_with_a_tenth_of_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_in_fresh_process", lambda function, *given: function(*given))
    found = loading.measure(tmp_path, repeats=1, rows=20_000)
    small, large = found["small"], found["large"]
    assert (small["rows"], large["rows"]) == (2000, 20_000) and large["ours"]["peak_bytes"] > 1e7
    assert found["times_pandas"] == large["ours"]["seconds"] / large["pandas"]["seconds"]
    per_row = [size["ours"]["seconds"] / size["rows"] for size in (small, large)]
    assert found["time_per_row_growth"] == pytest.approx(per_row[1] / per_row[0])
