"""Commands and flags. Those for settings are built from the settings' own descriptions."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recsys_core.data.read_options import READ_SPECS
from recsys_core.experiments.options import (
    AUTO_SECONDS,
    FOLDS,
    SERVICE_PORT,
    TRAINING_SPECS,
    USUAL_AUTO_SECONDS,
)
from recsys_core.files import expanded
from recsys_core.settings import Spec
from recsys_core.splits.protocol import EXCLUSIONS, PROTOCOL_SPECS
from recsys_core.version import __version__

EXTRA_FILES = {
    "valid": "validation rows; DATA is then the training part",
    "test": "test rows",
    "users": "a table of user features",
    "items": "a table of item titles and features",
}
PLACEHOLDERS = {"whole": "N", "number": "X", "widths": "N,N", "names": "A,B", "switch": "on|off"}
PLACEHOLDERS |= {"weights": "A=X,B=X"}
FILTERS = {
    "only": ("A,B", "list none but these items"),
    "without": ("A,B", "never list these items"),
    "where": ("COLUMN=A,B", "list items with one of these values, or in a range such as 5..10"),
    "at_most": ("COLUMN=N", "list at most N items that share a value, or whose text looks alike"),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def build_parser(settings: Mapping[str, Spec] = TRAINING_SPECS) -> ArgumentParser:
    parser = ArgumentParser("recsys", description="Learn which recommender model suits your data.")
    parser.add_argument("--version", action="version", version=f"Recsys Arena {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, about: str, prints_json: bool = True) -> ArgumentParser:
        """`function` is imported only to run it. It may return an exit status."""
        # Abbreviated flags would break whenever a flag is added.
        added = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        added.set_defaults(command=function)
        if prints_json:
            added.add_argument("--json", action="store_true", help="print one JSON value")
        return added

    app = command("app", "app:start", "Start the dashboard.", prints_json=False)
    app.add_argument("--port", type=_count, metavar="N", help="by default 8501, or the next free")
    app.add_argument(
        "--host",
        metavar="ADDRESS",
        help="the address to listen on; any but loopback needs RECSYS_PASSWORD or RECSYS_PUBLIC",
    )
    app.add_argument(
        "--data-folder",
        type=Path,
        metavar="FOLDER",
        help="where the Data page may read paths; with no password, by default this folder",
    )
    app.add_argument("--no-browser", action="store_true", help="do not open a browser")
    _add_workers(app)

    _add_data(command("inspect", "data:inspect", "Show how a data set is read."))

    about = "Write the training, validation and test rows that compare uses."
    split = command("split", "data:split", about, prints_json=False)
    _add_data(split)
    _add_specs(split, "protocol (give compare the same)", PROTOCOL_SPECS)
    about = "the folder for train.csv, valid.csv and test.csv"
    split.add_argument("-o", "--output", type=expanded, required=True, metavar="DIR", help=about)

    compare = command("compare", "training:compare", "Train models on one split and judge them.")
    compare.add_argument(
        "--predictions",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="judge a model file, or scores or top lists that were made elsewhere; can be repeated",
    )
    _add_trained_until(compare)
    compare.add_argument("--folds", metavar="N", help=FOLDS.help)
    sweep = command("sweep", "search:sweep", "Train a grid of settings, or tune them.")
    mode = sweep.add_mutually_exclusive_group()
    mode.add_argument(
        "--grid",
        action="append",
        metavar="NAME=A,B",
        help="a setting and its values, once or twice; write layers as 128-64. "
        "By default, factors by bucket size",
    )
    mode.add_argument("--tune", metavar="SECONDS", help="search for this long for each model")
    about = "Try every model within a time budget, and judge the best."
    auto = command("auto", "search:auto", about)
    auto.add_argument("--seconds", metavar="X", default=USUAL_AUTO_SECONDS, help=AUTO_SECONDS.help)
    for each in compare, sweep, auto:
        _add_data(each)
        _add_specs(each, "training (a setting left out takes each model's default)", settings)
        each.set_defaults(settings=list(settings))
        _add_workers(each)

    learn = command("learn", "training:learn", "List the guided experiments, or run one.")
    learn.add_argument("lesson", nargs="?", metavar="NAME")
    _add_data(learn, "--data")
    _add_workers(learn, cluster=False)

    runs = command("runs", "store:manage_runs", "List the stored runs, newest first.")
    runs.add_argument("--delete", nargs="+", metavar="RUN", help="move these to the bin first")

    about = "List what has been deleted and can be restored."
    binned = command("bin", "store:manage_bin", about, prints_json=False)
    action = binned.add_mutually_exclusive_group()
    action.add_argument("--restore", metavar="ID", help="undo the deletion with this id")
    action.add_argument("--empty", action="store_true", help="delete all of it for good")

    recommend = command("recommend", "serving:recommend", "Recommend items with a finished run.")
    _add_run(recommend)
    target = recommend.add_mutually_exclusive_group(required=True)
    target.add_argument("--user", metavar="ID")
    about = "the items of someone new, oldest first; write a rating as ITEM=4"
    target.add_argument("--history", action="append", metavar="A,B", help=about)
    about = "the items in a basket, for the other items that go with them"
    target.add_argument("--basket", action="append", metavar="A,B", help=about)
    _add_output(target, "write every user's list to this .csv or .parquet file")
    recommend.add_argument("-k", type=_count, default=10, metavar="N", help="the list's length")
    about = "the user's items to leave out: as judged (the default), all, those trained on, or none"
    recommend.add_argument("--exclude", choices=EXCLUSIONS, help=about)
    for name, (placeholder, about) in FILTERS.items():
        recommend.add_argument(flag(name), action="append", metavar=placeholder, help=about)

    about = "Score a new table with a run on a click table."
    predict = command("predict", "serving:predict", about, prints_json=False)
    _add_run(predict)
    predict.add_argument("table", type=expanded, metavar="TABLE", help="it needs no label")
    about = "the .csv or .parquet file for the table with its scores"
    predict.add_argument("-o", "--output", type=expanded, required=True, metavar="FILE", help=about)

    about = "Write a model file for rc.load_model, or ONNX."
    export = command("export", "serving:export", about, prints_json=False)
    _add_run(export)
    _add_output(export, "by default MODEL-RUN.safetensors; a name that ends in .onnx gives ONNX")

    about = "a table of items that were added since, with the text and features that the model uses"
    for each in recommend, export:
        each.add_argument("--with-items", type=expanded, metavar="FILE", help=about)

    about = "Answer HTTP requests from a model file, and follow the file as it is replaced."
    serve = add_plugin(command("serve", "service:start", about, prints_json=False))
    serve.add_argument("model", type=expanded, metavar="MODEL", help="a file that export wrote")
    about = f"by default {SERVICE_PORT}"
    serve.add_argument("--port", type=_count, default=SERVICE_PORT, metavar="N", help=about)
    about = "the address to listen on; any but loopback needs RECSYS_TOKEN"
    serve.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help=about)
    about = "a file of items that no list may hold, which is followed too"
    serve.add_argument("--without-file", type=expanded, metavar="FILE", help=about)

    about = "Train a model file again on a newer export, and replace it unless that is worse."
    retrain = add_plugin(command("retrain", "retraining:retrain", about))
    retrain.add_argument("model", type=expanded, metavar="MODEL", help="the live model's file")
    retrain.add_argument("data", type=expanded, metavar="DATA", help="a file, folder or zip")
    for name in "users", "items":
        about = f"{EXTRA_FILES[name]}; by default the old one's name, beside DATA"
        retrain.add_argument(flag(name), metavar="FILE", help=about)
    _add_trained_until(retrain)

    about = "Write one offline HTML report."
    report = command("report", "training:report", about, prints_json=False)
    report.add_argument(
        "runs", nargs="*", metavar="RUN", help="by default, all on the newest run's data and task"
    )
    _add_output(report, "by default report.html")
    about = (
        "show sample users' ids and histories, or no lists at all. By default only built-in data "
        "shows users"
    )
    report.add_argument("--users", action=BooleanOptionalAction, help=about)
    for each in compare, report:
        about = "measure the time for one user's list, and the size of each model's file"
        each.add_argument("--serving-cost", action="store_true", help=about)
    parser.set_defaults(plugin=[])
    for each in app, compare, sweep, auto, recommend, predict, export, report:
        add_plugin(each)
    return parser


def add_plugin(parser: ArgumentParser) -> ArgumentParser:
    about = "a Python file that defines models of your own; can be repeated"
    parser.add_argument(
        "--plugin", action="append", default=[], type=Path, metavar="FILE.py", help=about
    )
    return parser


def _add_data(parser: ArgumentParser, name: str = "data") -> None:
    about = (
        "a file, folder or zip; or movielens-small, movielens-core, shop, toy, generated-moods, "
        "ml-100k, ml-1m or ml-20m"
    )
    parser.add_argument(name, metavar="DATA", help=about)
    for extra, about in EXTRA_FILES.items():
        parser.add_argument(flag(extra), metavar="FILE", help=about)
    _add_specs(parser, "reading (what is left out is worked out)", READ_SPECS)


def _add_specs(parser: ArgumentParser, title: str, specs: Mapping[str, Spec]) -> None:
    group = parser.add_argument_group(title)
    for name, spec in specs.items():
        alone: dict[str, Any] = {"nargs": "?", "const": "on"} if spec.kind == "switch" else {}
        placeholder = "|".join(spec.choices) or PLACEHOLDERS.get(spec.kind, "TEXT")
        group.add_argument(
            flag(name), metavar=placeholder, help=spec.help.replace("%", "%%"), **alone
        )


def _add_trained_until(parser: ArgumentParser) -> None:
    about = "when a model file's training data ended, if the file does not say"
    parser.add_argument("--trained-until", metavar="DATE", help=about)


def _add_run(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's id, or the start of one")
    about = "use the run's refit on every row (the default), or the model that was tested"
    parser.add_argument("--refit", action=BooleanOptionalAction, default=True, help=about)


def _add_workers(parser: ArgumentParser, cluster: bool = True) -> None:
    parser.add_argument("--workers", type=_count, metavar="N", help="runs to train at once")
    parser.set_defaults(ray=None)
    if cluster:
        parser.add_argument("--ray", metavar="ADDRESS", help="train on this Ray cluster")


def _add_output(parser: Any, about: str) -> None:
    parser.add_argument("-o", "--output", type=expanded, metavar="FILE", help=about)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65_535:
        raise ArgumentTypeError(f"must be a whole number from 1 to 65,535; got {text!r}")
    return int(text)
