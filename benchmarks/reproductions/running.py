"""Train each trial afresh, and print its figure beside the published one."""

import argparse
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import recsys_core as rc
from recsys_core.data.dataset import Dataset
from recsys_core.errors import ArenaError


@dataclass(frozen=True)
class Trial:
    label: str
    model: str
    published: float | None
    settings: dict[str, Any] = field(default_factory=dict)


def run_trials(data: Dataset, trials: Sequence[Trial], metric: str, **shared: Any) -> pd.DataFrame:
    """One row for each trial. `shared` settings replace a trial's own."""
    rows = []
    for trial in trials:
        run = rc.compare(data, models=[trial.model], **trial.settings | shared).table.iloc[0]
        rows.append(
            {
                "model": trial.label,
                "metric": metric,
                "valid": run[f"valid_{metric}"],
                "test": run[f"test_{metric}"],
                "test_low": run.get(f"test_{metric}_low", math.nan),
                "test_high": run.get(f"test_{metric}_high", math.nan),
                "published": trial.published or math.nan,
                "best_epoch": run["best_epoch"],
                "flags": run["flags"],
            }
        )
    return pd.DataFrame(rows)


def main(reproduce: Callable[..., pd.DataFrame], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=argparse.SUPPRESS, help="for a quick look")
    parser.add_argument("--seed", type=int, default=0)
    given = vars(parser.parse_args())
    # A store of its own, so that no figure is an earlier version's.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        try:
            table = reproduce(given.pop("data"), **given)
        except (ArenaError, OSError) as error:
            parser.error(str(error))
    print(table.to_string(index=False, float_format="{:.4f}".format, na_rep=""))
