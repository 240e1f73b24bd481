"""Replay a purchase log's last weeks through `recsys retrain`, with broken exports and kills.

python -m benchmarks.retrain LOG.csv [--model NAME] [--weeks N] [--kills N]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import recsys_core as rc
from recsys_core.retraining.replacing import previous_of
from recsys_core.serving.model_file import file_id

WEEK = pd.Timedelta(weeks=1)


def command(model: Path, export: Path) -> list[str]:
    return [sys.executable, "-m", "recsys_core", "retrain", str(model), str(export), "--json"]


def night(name: str, rows: pd.DataFrame, model: Path) -> dict[str, object]:
    rows.to_csv(export := model.with_name("orders.csv"), index=False)
    before, began = file_id(model), time.perf_counter()
    done = subprocess.run(command(model, export), capture_output=True, text=True, check=False)
    said = json.loads(done.stdout or sys.exit(done.stderr))
    assert said["replaced"] == (file_id(model) != before) == (done.returncode == 0)
    figures = {name: figure["value"] for name, figure in said["test"].items()}
    row = {"export": name, "rows": said["rows"], "new rows": said["new_rows"]}
    row |= {"replaced": said["replaced"], "new": figures.pop("new", None)}
    row |= {"live": figures.pop("live", None), "best rule": max(figures.values(), default=None)}
    reasons = ", ".join(reason["code"] for reason in said["reasons"])
    return row | {"seconds": time.perf_counter() - began, "reasons": reasons}


def broken(
    rows: pd.DataFrame, is_new: pd.Series, columns: dict[str, str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    user, item = columns["user"], columns["item"]
    yield "last week's again", rows[~is_new]
    yield "cut to 60%", rows[: len(rows) * 6 // 10]
    yield "sorted by user, cut to 80%", rows.sort_values(user).dropna(subset=user).pipe(_most)
    yield "users with a prefix", rows.assign(**{user: "C" + rows[user]})
    yield "items with a prefix", rows.assign(**{item: "SKU-" + rows[item]})
    yield (
        "a prefix in the new rows",
        rows.assign(**{user: rows[user].mask(is_new, "C" + rows[user])}),
    )
    ids = rows[user].dropna().unique().tolist()
    dealt = dict(zip(ids, random.Random(0).sample(ids, len(ids)), strict=True))
    yield "users numbered anew", rows.assign(**{user: rows[user].map(dealt)})


def _most(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[: len(rows) * 8 // 10]


def kills(model: Path, count: int, seconds: float) -> str:
    """Half come at any moment, and half just after the new file has begun to be written."""
    draw, replaced, old = random.Random(0), 0, model.read_bytes()
    for number in range(count):
        model.write_bytes(old)
        before, scratches = file_id(model), {*model.parent.glob(".recsys-*")}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command(model, model.with_name("orders.csv")), **quiet) as job:
            while (
                number % 2 and job.poll() is None and {*model.parent.glob(".recsys-*")} <= scratches
            ):
                time.sleep(0.001)
            time.sleep(draw.uniform(0, 0.3 if number % 2 else seconds))
            job.kill()
        replaced += file_id(model) != before
        for file in model, previous_of(model):
            assert len(rc.load_model(file).recommend("anyone"))
    return f"After each of {count} kills both files were whole. {replaced} left the new model."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--model", default="ease")
    parser.add_argument("--weeks", type=int, default=8)
    parser.add_argument("--kills", type=int, default=10)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    rows, columns = pd.read_csv(options.log, dtype=str), rc.load(options.log).to_dict()["columns"]
    times = pd.to_datetime(rows[columns["time"]])
    ends = [times.max() - n * WEEK for n in range(options.weeks, -1, -1)]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["RECSYS_HOME"], model = f"{folder}/home", Path(folder, "model.safetensors")
        rows[times <= ends[0]].to_csv(first := model.with_name("orders.csv"), index=False)
        rc.compare(first, [options.model])[options.model].refit().save(model)
        nights = [night(f"to {end:%F}", rows[times <= end], model) for end in ends[1:-1]]
        nights += [night(*each, model) for each in broken(rows, times > ends[-2], columns)]
        nights.append(night(f"to {ends[-1]:%F}", rows, model))
        print(pd.DataFrame(nights).to_string(index=False, float_format="{:.3f}".format))
        shutil.copy(previous_of(model), model)
        print(kills(model, options.kills, float(str(nights[-1]["seconds"]))))


if __name__ == "__main__":
    main()
