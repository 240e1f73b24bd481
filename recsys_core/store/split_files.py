"""A split on disk: one file for each array, so that every process can map the same copy."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from recsys_core.data.dataset import Catalogue, Summary
from recsys_core.metrics.purchases import Purchases
from recsys_core.splits.periods import Periods
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import PARTS, Rows, Split
from recsys_core.store.runs import digest

ROWS = (*PARTS, "unmerged", "in_context", "others", "valid_others", "dislikes", "valid_dislikes")
INNER_SPLITS = ("refit", "up_to_test")
CAN_DELETE_MAPPED_FILES = sys.platform != "win32"


def folder_name(data: Summary, protocol: Protocol) -> str:
    """Protocols that hold out the same rows share a folder."""
    task = protocol.task
    positives_only = task.ranks and data.value_kind in ("binary", "counts")
    recipe: list[Any] = [protocol.split, protocol.split_seed, protocol.cutoff, positives_only]
    threshold = str(task.threshold) if task.ranks and task.threshold is not None else None
    more = protocol.test_cutoff, protocol.refit, protocol.fold, task.repeat_items, task.hit_events
    if any([*more, threshold]):  # the others keep the names of release 1.0.0
        recipe += [task.ranks, *more, threshold]
    if protocol.revision or task.dislikes:
        recipe += [protocol.revision, task.dislikes]
    if task.ranks and protocol.revision:
        recipe.append("with purchases")
    name = digest(*recipe)
    return f"{name}-v{protocol.split_version}" if protocol.split_version > 1 else name


def write_split(split: Split, folder: Path) -> None:
    folder.mkdir()
    tables = {name: getattr(split, name) for name in ROWS}
    tables |= {f"{part}_purchases": each for part, each in split.purchases.items()}
    for name, rows in tables.items():
        for column, array in {} if rows is None else vars(rows).items():
            if array is not None:
                np.save(folder / f"{name}-{column}.npy", array)
    about = {"left_out": split.left_out, "periods": split.periods}
    (folder / "about.json").write_text(json.dumps(about), "utf-8")
    for name in INNER_SPLITS:
        if inner := getattr(split, name):
            write_split(inner, folder / name)


def map_split(folder: Path, catalogue: Catalogue) -> Split:
    def columns(name: str, *needed: str) -> dict[str, np.ndarray]:
        paths = {folder / f"{name}-{column}.npy" for column in needed}
        paths.update(folder.glob(f"{name}-*.npy"))
        return {path.stem.partition("-")[2]: _read(path) for path in paths}

    stored = (name for name in ROWS if name in PARTS or (folder / f"{name}-keys.npy").exists())
    found: dict[str, Any] = {name: Rows(**columns(name, "keys", "ratings")) for name in stored}
    bought = {part: columns(f"{part}_purchases") for part in PARTS}
    found["purchases"] = {part: Purchases(**own) for part, own in bought.items() if "row" in own}
    if (path := folder / "about.json").exists():  # release 1.0.0 wrote none
        about = json.loads(path.read_bytes())
        found |= about | {"periods": about["periods"] and Periods(*about["periods"])}
    for name in INNER_SPLITS:
        if (folder / name).exists():
            found[name] = map_split(folder / name, catalogue)
    return Split(catalogue, **found)


def _read(path: Path) -> np.ndarray:
    # Copy-on-write, because PyTorch only wraps arrays that are writable.
    return np.asarray(np.load(path, "c" if CAN_DELETE_MAPPED_FILES else None))
