"""A leaderboard's figures for a program: as DataFrames, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.evaluation.standings import Standing
from recsys_core.experiments.leaderboard import UNKNOWN, Leaderboard, curve_of
from recsys_core.store.runs import Run
from recsys_core.store.store import Store


def curves_table(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    """One row per recorded point."""
    return pd.DataFrame(
        {"id": run.id, "model": run.plan.model, "label": run.label} | point
        for run in runs
        for point in curve_of(store, run)
    )


def results_table(board: Leaderboard) -> pd.DataFrame:
    """One row per run. A run's interval is that of all its seeds together."""
    rows = []
    for entry, standing in board.ranked():
        for run in entry.runs:
            row: dict[str, Any] = {"id": run.id, "model": run.plan.model, "label": entry.label}
            row |= {"seed": run.plan.settings.get("seed"), "status": run.status}
            for part in ("valid", "test"):
                scores = run.result.get(part, {})
                row |= {f"{part}_{name}": scores.get(name, np.nan) for name in board.metrics}
            row |= _intervals(board, standing)
            row |= {n: run.result.get(n) for n in ("best_epoch", "train_seconds", "parameters")}
            notes = [run.error] if run.error else map(str, board.flags(entry, standing))
            row |= {"flags": "; ".join(notes), "protocol": board.protocol.description}
            rows.append(row | _new_item_columns(board, run, standing))
    return pd.DataFrame(rows)


def results_dict(board: Leaderboard) -> dict[str, Any]:
    """What `recsys compare --json` prints."""
    return {
        "data": board.data.to_dict(),
        "task": board.protocol.task.key,
        "protocol": board.protocol.description,
        "baseline": board.baseline and board.baseline.id,
        "notes": board.notes,
        "looks": {"column": board.looks.column, "best_sellers": board.looks.best_sellers},
        "runs": [
            run.to_dict(curve_of(board.store, run))
            | _new_item_note(board, run)
            | ({"warnings": [*map(str, board.warnings(run))]} if run.plan.is_imported else {})
            for run in board.runs
        ],
        "verdict": board.verdict.to_dict(),
        "standings": [
            asdict(each) | {"doubt": str(each.doubt or "")} for each in board.verdict.standings
        ],
    }


def _new_item_note(board: Leaderboard, run: Run) -> dict[str, str]:
    note = board.why_no_new_item_figure(run) or ""
    return {"new_item_note": str(note)} if board.new_item_metric else {}


def _new_item_columns(board: Leaderboard, run: Run, standing: Standing | None) -> dict[str, Any]:
    if not (name := board.new_item_metric):
        return {}
    own = {f"{p}_{name}": run.result.get(p, {}).get(name, np.nan) for p in ("valid", "test")}
    _, low, high = standing.test.get(name, UNKNOWN) if standing else UNKNOWN
    return own | {f"test_{name}_low": low, f"test_{name}_high": high} | _new_item_note(board, run)


def _intervals(board: Leaderboard, standing: Standing | None) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name in board.metrics:
        _, low, high = standing.test.get(name, UNKNOWN) if standing else UNKNOWN
        columns |= {f"test_{name}_low": low, f"test_{name}_high": high}
    gaps = {name: getattr(standing, name, None) for name in ("from_leader", "from_baseline")}
    for name in board.metrics[len(board.protocol.task.metrics) :]:
        gaps[f"{name}_from_baseline"] = standing and standing.differences.get(name)
    for name, gap in gaps.items():
        columns |= dict(zip((name, f"{name}_low", f"{name}_high"), gap or UNKNOWN, strict=True))
    return columns
