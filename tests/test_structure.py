"""The narrow places stay narrow. import-linter holds the layers."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = [*ROOT.glob("recsys_core/**/*.py"), *ROOT.glob("pages/*.py")]
EXTENDING = (ROOT / "docs" / "extending.md").read_text("utf-8")
TRIAL = """
import recsys_core as rc

rc.load("shop:2000").to_frame()[["user", "item", "rating"]].to_feather("ratings.feather")
row = rc.compare("ratings.feather", ["distance"], task="like", epochs=2).table.iloc[0]
assert row["status"] == "finished" and row["test_brier_low"] < row["test_brier"] < 0.3, row
"""


def test_few_files_ask_whether_data_has_ids():
    """Let the task declare what differs, or go through the ids that the schema has."""
    asks = re.compile(r'FieldType\.ID\b|has_ids|is_table|"user" in rows\.roles|_find_label')
    asking = [path.name for path in SOURCE if asks.search(path.read_text("utf-8"))]
    assert "schema.py" in asking and len(asking) <= 10, asking


@pytest.mark.slow
def test_a_model_a_format_and_a_metric_are_added_as_the_manual_says(tmp_path):
    package = shutil.copytree(ROOT / "recsys_core", tmp_path / "recsys_core")
    for name, code in re.findall(r"`(recsys_core/\S+)`:\n\n```python\n(.*?)```", EXTENDING, re.S):
        (tmp_path / name).write_text(code, "utf-8")
    model, metrics = re.findall(r"```text\n(.*?)```", EXTENDING, re.S)
    for name, line, new in (
        ("registry/models.py", r'(?m)^    "ials": .*\n', rf"\g<0>{model}"),
        ("tasks/like.py", r"(?m)^    metrics = .*\n", metrics),
    ):
        (package / name).write_text(re.sub(line, new, (package / name).read_text("utf-8")), "utf-8")
    subprocess.run([sys.executable, "-c", TRIAL], cwd=tmp_path, check=True)
