import re
from pathlib import Path

from tests.cli.test_commands import recsys  # noqa: F401

COMPARE = "compare shop:4000 --models mf,fm --epochs 2"
FIGURES = r"[\d.,]+ ms\D+[\d.]+ kB"


def test_compare_and_report_measure_only_when_asked(recsys):  # noqa: F811
    assert "One list" not in recsys(COMPARE)
    assert "serving_cost" not in recsys(f"{COMPARE} --json")
    shown = recsys(f"{COMPARE} --serving-cost")
    assert len(re.findall(FIGURES, shown)) == 2 and "with PyTorch on 1 thread." in shown
    printed = recsys(f"{COMPARE} --serving-cost --json")
    assert [c["id"] for c in printed["serving_cost"]] == [s["ids"][0] for s in printed["standings"]]
    assert all(cost["file_bytes"] > 1000 for cost in printed["serving_cost"])
    assert printed["notes"][-1].startswith("One list: the median time")
    for flag, count in ("", 0), ("--serving-cost", 3):  # the report has the baseline too
        recsys(f"report {flag}")
        page = Path("report.html").read_text("utf-8").partition("<body")[2]
        assert len(re.findall(FIGURES, page)) == count
