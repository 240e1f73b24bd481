"""The samples that release 1.1.0 wrote, and the calls that read them."""

from pathlib import Path

import pandas as pd

import recsys_core as rc

SAMPLES = Path(__file__).parent / "samples"


def load(name):
    """From DataFrames, so that the store names no path."""
    rows = pd.read_csv(SAMPLES / f"{name}.csv")
    if name == "clicks":
        return rc.load(rows, label_column="clicked")
    return rc.load(rows, items=pd.read_csv(SAMPLES / "items.csv"))


def answers_of(model, name):
    """Scores alone, as items that tie may change places."""
    if name == "clicks":
        tables = [model.predict(pd.read_csv(SAMPLES / "clicks.csv", nrows=8))]
    else:
        tables = [
            model.predict(["C1", "C2", "C3"], ["P1", "P12", "P25"]),
            model.recommend("C1", 5, where={"category": "Garden"}, without=["P11"]),
            model.recommend_for(["P20", "P21"], 5),
        ]
    return [table["score"].astype(float).round(6).tolist() for table in tables]
