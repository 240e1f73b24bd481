"""What `compare` and `auto` return."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from recsys_core.charts import notebook
from recsys_core.charts.curves import TRAIN_LOSS, VALID_LOSS, X_TITLES, has_lines
from recsys_core.contract.model import Model
from recsys_core.errors import InputError
from recsys_core.evaluation.verdict import Verdict
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.results import curves_table, results_table
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.registry.plugins import key_of
from recsys_core.serving.recommender import Recommender
from recsys_core.text.finding import Finding

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

ModelName = str | type[Model]
NOT_METRICS = ("id", "model", "label", "phase", *X_TITLES, TRAIN_LOSS, VALID_LOSS, "loss_version")


class Comparison:
    """What `compare` and `auto` return: a `table` of runs, their `curves` and the `verdict`.

    `result["mf"]`, or a run's id, gives the trained model. `folds` and `tried` hold the periods of
    `compare(folds=)` and the trials of `auto`.

    >>> result = rc.compare("shop:2000", ["mf"])
    >>> model = result[result.verdict.best]
    """

    def __init__(self, board: Leaderboard, remarks: Sequence[Finding] = ()) -> None:
        self._board = board
        self.table: pd.DataFrame = results_table(board)
        self.curves: pd.DataFrame = curves_table(board.store, board.runs)
        self.verdict: Verdict = replace(board.verdict, findings=[*board.verdict.findings, *remarks])
        self.folds: pd.DataFrame | None = None
        self.tried: pd.DataFrame | None = None

    def __getitem__(self, model: ModelName) -> Recommender:
        """Of several seeds, the first."""
        model = key_of(model) if isinstance(model, type) else model
        for run in (*self._board.runs, *self._board.rules):
            if model in (run.plan.model, run.id) or (run.plan.is_imported and model == run.label):
                return recommender_of(self._board.store, run)
        known = ", ".join(self.table["model"].unique())
        raise InputError(f"This comparison has no model {model!r}. It has: {known}.")

    def plot(self, metric: str | None = None, x: str = "epoch") -> "Figure":
        """The curves, as a Plotly figure.

        Args:
            metric: A validation metric, by default the task's, or "loss" for both losses.
            x: "epoch" or "seconds".

        >>> figure = result.plot("loss", x="seconds")
        """
        from recsys_core.charts.curves_figure import curves_figure  # Plotly is slow to import

        metric, recorded = metric or self._board.metric, self.curves.dropna(axis=1, how="all")
        offered = [name for name in recorded if name not in NOT_METRICS]
        if has_lines(notebook.chart_of(self._board, notebook.LOSS, "epoch")):
            offered.append(notebook.LOSS)
        if metric not in offered:
            option = "metric" if offered else None
            raise InputError(f"These runs have no {metric} curve.", option, offered)
        if x not in X_TITLES:
            raise InputError(f"There is no axis called {x!r}.", "x", list(X_TITLES))
        return curves_figure(notebook.chart_of(self._board, metric, x))

    def serving_cost(self) -> pd.DataFrame:
        """Measure each model now: id, model, label, milliseconds, file_bytes, threads, note.

        `milliseconds` is the median time of `recommend(user, 10)` on a warm model, or for a click
        table of `predict` on one row, with PyTorch on `threads`. `file_bytes` is what `save`
        writes. A run with no model has no figures, and its `note` says why.

        >>> milliseconds = result.serving_cost()["milliseconds"]
        """
        costs = ServingCosts.measure(self._board)
        for warning in costs.warnings:
            warnings.warn(warning, stacklevel=2)
        kinds = {"milliseconds": float, "file_bytes": "Int64", "threads": "Int64"}
        return pd.DataFrame(costs.records()).astype(kinds)

    def __repr__(self) -> str:
        metric = self._board.metric
        columns = ["label", "status", f"valid_{metric}", f"test_{metric}", "train_seconds"]
        columns += [f"test_{self._board.new_item_metric}"] if self._board.shows_new_items else []
        table = self.table[columns].to_string(index=False)
        return "\n\n".join([self.verdict.text, table, *self._board.notes])

    def _repr_html_(self) -> str:
        return notebook.render_result(self._board, self.verdict.text)
