"""Frappe's raw log to the labelled rows of He and Chua 2017."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import recsys_core as rc
from recsys_core.data.dataset import Dataset

CONTEXT = ["daytime", "weekday", "isweekend", "homework", "cost", "weather", "country", "city"]
NEGATIVES = 2


def read_log(path: Path) -> pd.DataFrame:
    """From frappe.csv, or the zip that holds it."""
    if path.suffix != ".zip":
        return pd.read_csv(path, sep="\t", dtype=str)
    with zipfile.ZipFile(path) as archive:
        name = next(name for name in archive.namelist() if name.endswith("/frappe.csv"))
        return pd.read_csv(archive.open(name), sep="\t", dtype=str)


def labelled_rows(log: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each launch as +1, and in its context two apps that its user never launched as -1.

    The paper says "not used in the context", but in the rows that its authors released no
    negative is an app of that user's in any context.
    """
    random = np.random.default_rng(seed)
    launches = log[["user", "item", *CONTEXT]].drop_duplicates().assign(label=1)
    rows = pd.concat([launches, *[launches.assign(label=-1)] * NEGATIVES], ignore_index=True)
    apps, launched = launches["item"].unique(), pd.MultiIndex.from_frame(launches[["user", "item"]])
    redraw = negative = rows["label"] < 0
    while redraw.any():
        rows.loc[redraw, "item"] = random.choice(apps, redraw.sum())
        own = pd.MultiIndex.from_frame(rows[["user", "item"]]).isin(launched)
        redraw = negative & (own | rows.duplicated(["user", "item", *CONTEXT]))
    # A city is a number in the log, and must not be read as a quantity.
    rows["city"] = "city " + rows["city"]
    return rows.sample(frac=1, random_state=random)


def frappe(path: Path) -> Dataset:
    """Split at random: 70% for training, 20% for validation and 10% for the test."""
    rows = labelled_rows(read_log(path))
    first, second = round(0.7 * len(rows)), round(0.9 * len(rows))
    return rc.load(
        rows[:first],
        valid=rows[first:second],
        test=rows[second:],
        rating_column="label",
        context_columns=CONTEXT,
        value_kind="stars",  # the paper fits +1 and -1 with squared error
    )
