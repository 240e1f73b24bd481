"""Comparing, sweeping and tuning from Python. Runs go into the store that the app reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from recsys_core import compiling
from recsys_core.api.comparison import Comparison, ModelName
from recsys_core.api.keywords import with_keywords
from recsys_core.api.reading import as_dataset
from recsys_core.contract.versions import code_digest
from recsys_core.data.dataset import Dataset
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.imported_runs import Rival, add_predictions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.options import AUTO_SECONDS, BUDGET, TRAINING_SPECS, USUAL_AUTO_SECONDS
from recsys_core.experiments.request import Request
from recsys_core.readers.sources import Source
from recsys_core.search.auto import Auto
from recsys_core.search.grid import DEFAULT_MODELS, Grid, GridSearch, preset_axes, request_of
from recsys_core.search.loop import run_to_end
from recsys_core.search.study import studies_of, tuning_warnings
from recsys_core.search.tuner import Tuner
from recsys_core.store.store import Store
from recsys_core.text.finding import warn
from recsys_core.text.runs import Imported
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import NotebookBars

Models = ModelName | Sequence[ModelName] | Mapping[Any, Mapping[str, Any] | None] | None


@with_keywords(TRAINING_SPECS)
def compare(
    data: Dataset | Source,
    models: Models = None,
    *,
    predictions: Mapping[str, Rival] | None = None,
    folds: int | None = None,
    **settings: Any,
) -> Comparison:
    """Train the models on one split and judge them. A run that is stored is not trained again.

    A bad setting raises `InputError` before any training. A run that fails says so in the table.

    Args:
        data: A loaded data set, or a source for `load`.
        models: Names, or classes of your own. A dict gives each of them its own settings.
        predictions: By name, tables of user, item and score that were made from `split`'s parts,
            or saved models, which are judged on a later period than they have seen.
        folds: Repeat a time split on this many periods, to see whether the winner holds.
        settings: The task, the split and any model's settings. None leaves one at its default.

    >>> rc.compare("shop:2000", ["mf"], task="like", factors=8).table["label"].tolist()
    ['MF, 8 factors']
    """
    store, request = _prepare(data, models, settings)
    plans, sources = request.plans(), {} if predictions is None else predictions
    warn(request.skipped)
    rolling = None if folds is None else Folds(store, request, folds)
    imported = add_predictions(store, request.data, request.protocol, sources)
    with Pool(store, [InlineWorker(store)]) as pool, NotebookBars() as bars:
        pool.complete(rolling.plans if rolling else request.with_baselines(), bars.show)
    ids = [*(plan.id for plan in plans), *(run.id for run in imported)]
    remarks = [*request.skipped, *request.leak_notes(), *([rolling.finding] if rolling else [])]
    board = Leaderboard(store, request.data, request.protocol, ids)
    for run in imported:
        warn(Imported.NAMED(label=run.label, warning=each) for each in board.warnings(run))
    result = Comparison(board, remarks)
    result.folds = pd.DataFrame(rolling.records()) if rolling else None
    return result


@with_keywords(TRAINING_SPECS)
def auto(
    data: Dataset | Source,
    seconds: float = USUAL_AUTO_SECONDS,
    *,
    models: Models = None,
    **settings: Any,
) -> Comparison:
    """Race every model that suits the data, tune the best few, and judge the finalists on test.

    A context column is tried only if `features` or the `context_columns` of `load` name it.

    Args:
        data, models: As in `compare`. By default, every model that suits.
        seconds: The time for the race, the tuning and the test.
        settings: As in `compare`. Those that are given stay fixed.

    >>> trials = rc.auto("shop:2000", seconds=1, models=["mf", "fm"]).tried
    """
    began, seconds = compiling.ANYWHERE.clock(), AUTO_SECONDS.parse("seconds", seconds)
    store, request = _prepare(data, models, settings, every_model=True)
    with Pool(store, [InlineWorker(store)]) as pool, NotebookBars() as bars:
        search = Auto(pool, request, seconds, began=began)
        warn(search.warnings + search.context_notes)
        run_to_end([search], bars.show)
    result = Comparison(search.board(), search.findings)
    result.tried = pd.DataFrame(search.records())
    return result


@with_keywords(TRAINING_SPECS)
def sweep(
    data: Dataset | Source,
    models: Models = DEFAULT_MODELS,
    grid: Mapping[str, Sequence[Any]] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train a grid of settings. Returns one row per cell, best on validation first.

    Args:
        data, models, settings: As in `compare`.
        grid: The values of one or two settings. By default, factors by bucket size.

    >>> len(rc.sweep("shop:2000", ["mf"], grid={"factors": [4, 8]}))
    2
    """
    store, request = _prepare(data, models, settings)
    cells = Grid(request, preset_axes(request) if grid is None else grid)
    warn(cells.warnings())
    with Pool(store, [InlineWorker(store)]) as pool, NotebookBars() as bars:
        run_to_end([GridSearch(pool, cells)], bars.show)
    return cells.table(cells.runs(store))


@with_keywords(TRAINING_SPECS)
def tune(
    data: Dataset | Source, models: Models = DEFAULT_MODELS, seconds: float = 60, **settings: Any
) -> pd.DataFrame:
    """Search each model's settings. Returns one row per model, with its best on validation.

    Args:
        data, models: As in `compare`.
        seconds: The time for each model.
        settings: As in `compare`. Those that are given stay fixed.

    >>> best = rc.tune("shop:2000", ["mf"], seconds=1)["settings"][0]
    """
    store, request = _prepare(data, models, settings)
    studies = studies_of(store, request, BUDGET.parse("seconds", seconds))
    warn(tuning_warnings(request))
    with Pool(store, [InlineWorker(store)]) as pool, NotebookBars() as bars:
        run_to_end([Tuner(pool, study) for study in studies], bars.show)
    return pd.DataFrame(study.summary(study.trials()) for study in studies)


def _prepare(
    data: Dataset | Source, models: Models, settings: dict[str, Any], every_model: bool = False
) -> tuple[Store, Request]:
    dataset = as_dataset(data, stacklevel=3)
    code_digest.cache_clear()  # a notebook may have changed a model since the last call
    request = request_of(dataset.summary, settings | {"models": models}, every_model)
    warn(request.warnings(), stacklevel=3)
    store = Store()
    store.datasets.add(dataset)
    return store, request
