"""Each model's validation figure at its defaults, beside its bar and its test figure.

python -m benchmarks.quality SPLIT_DIR

It exits with 1 if a bar is missed.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.peers.parts import part_path
from benchmarks.peers.torch_sides import use_threads
from benchmarks.targets import marked
from recsys_core.data.dataset import Dataset
from recsys_core.metrics import describe, direction
from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS, models_for
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import Split, split_dataset
from recsys_core.tasks import TASKS
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from recsys_core.training.records import Record

METRIC_OF = {"rating": "rmse", "like": "auc", "ranking": "ndcg@10"}
# On the validation part of MovieLens-100K split 80/10/10. Models not named have the "other" bar.
BARS = {
    "rating": {"bias": 0.947, "mf": 0.915, "fm": 0.915, "nfm": 0.920, "bayes-fm": 0.895},
    "like": {"bias": 0.781, "mf": 0.795, "fm": 0.795, "nfm": 0.795, "bayes-fm": 0.802},
    "ranking": {"popular": 0.134, "ease": 0.273, "mf": 0.257, "two-tower": 0.257, "neumf": 0.240},
}
OTHER_BARS = {"rating": 0.942, "like": 0.783, "ranking": None}


def load_split(folder: Path | str) -> Dataset:
    train, valid, test = (part_path(folder, part) for part in ("train", "valid", "test"))
    return load(train, valid=valid, test=test)


def job_and_split(data: Dataset, task: str, model: Any, **chosen: Any) -> tuple[Job, Split]:
    """`model` is a key or a class."""
    model = MODELS.get(model, model)
    protocol = Protocol.from_options(data.summary, {"task": task})
    used = resolve(model, data.summary, protocol.task, chosen)
    return Job.of(model, used, protocol.task), split_dataset(data, protocol)


def fit(data: Dataset, task: str, model: str, **chosen: Any) -> list[Record]:
    """Train as a worker process does. The outcome is last."""
    use_threads(1)
    return list(train(*job_and_split(data, task, model, **chosen)))


def measure(split_dir: Path) -> list[dict[str, Any]]:
    data, rows = load_split(split_dir), []
    for task, metric in METRIC_OF.items():
        for model in models_for(TASKS[task]()):
            result = fit(data, task, model)[-1].result
            figures = {part: result[part][metric] for part in ("valid", "test")}
            bar = BARS[task].get(model, OTHER_BARS[task])
            met = bar is None or direction(metric) * (figures["valid"] - bar) >= 0
            rows.append({"model": model, "metric": metric, **figures, "bar": bar, "met": met})
    return rows


def as_table(rows: list[dict[str, Any]]) -> str:
    cells = {(row["model"], row["metric"]): row for row in rows}
    labels = [f"Validation {describe(metric).label} | Bar | Test" for metric in METRIC_OF.values()]
    lines = [f"| Model | {' | '.join(labels)} |", "|---" * (1 + 3 * len(labels)) + "|"]
    for model in MODELS:
        shown = [_cell(cells.get((model, metric))) for metric in METRIC_OF.values()]
        lines.append(f"| `{model}` | {' | '.join(shown)} |")
    return "\n".join(lines)


def _cell(row: dict[str, Any] | None) -> str:
    if row is None:
        return " |  | "
    bar = "" if row["bar"] is None else f"{row['bar']:.3f}"
    return f"{row['valid']:.4f} | {marked(str(bar), row['met'])} | {row['test']:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("split_dir", type=Path, help="holds train.csv, valid.csv and test.csv")
    rows = measure(parser.parse_args().split_dir)
    print(as_table(rows))
    raise SystemExit(0 if all(row["met"] for row in rows) else 1)


if __name__ == "__main__":
    main()
