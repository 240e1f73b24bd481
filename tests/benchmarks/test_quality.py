from types import SimpleNamespace

from benchmarks import quality


def test_a_bar_is_cleared_on_validation_whatever_test_says(monkeypatch):
    result = {
        "valid": {"rmse": 0.9, "auc": 0.5, "ndcg@10": 0.3},
        "test": {"rmse": 2.0, "auc": 1.0, "ndcg@10": 0.0},
    }
    monkeypatch.setattr(quality, "load_split", lambda _: None)
    monkeypatch.setattr(quality, "fit", lambda *_: [SimpleNamespace(result=result)])
    rows = quality.measure(None)
    assert [row["met"] for row in rows if row["model"] == "mf"] == [True, False, True]
    table = quality.as_table(rows)
    assert "| `mf` | 0.9000 | 0.915 | 2.0000 | 0.5000 | 0.795 (missed) | 1.0000 |" in table
    assert {line.count("|") for line in table.splitlines()} == {11}
