"""The commands that use a run's model: `recommend`, `predict` and `export`."""

import re
from argparse import Namespace
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recsys_core.cli.output import print_json, print_note, print_table, print_warnings
from recsys_core.cli.training import train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.reproduce import FILE_ROLES
from recsys_core.experiments.trained_runs import recommender_of, refitted
from recsys_core.outputs import OutputKind, holds_data
from recsys_core.serving.added_items import add_items, read_items_for
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.lookup import feature_called, split_ids
from recsys_core.serving.model_file import MODEL
from recsys_core.serving.new_user import basket_list, new_user_lists
from recsys_core.serving.onnx_export import check_onnx, check_onnx_paths, is_onnx
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.tables import LISTS, SCORES, write_scores, write_top_n
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.store.store import Store
from recsys_core.table_files import check_table_name
from recsys_core.text.serving import ListNote


def recommend(options: Namespace) -> None:
    if options.output:
        check_table_output(options.output, LISTS)
    at_most = read_caps(options.at_most)

    def check(tested: TrainedModel) -> None:
        tested.for_ids().cap_columns.caps(at_most or {}, 1)

    trained = read_model(options, check, options.with_items)._trained.for_ids()
    wanted = replace(read_filter(options, trained), at_most=at_most)
    rules = ListRules(trained, options.k, options.exclude, None, wanted)
    if options.output:
        warnings = write_top_n(rules, options.output)
        print_warnings([*rules.warnings, *warnings])
        print_note(f"Wrote {options.output}")
    elif options.history:
        history = read_history(options.history, trained.catalogue.item_codes)
        items, warnings = new_user_lists(rules, history)
        print_warnings([*rules.warnings, *warnings])
        _show(items, "The model can tell nothing from this history", options)
    elif options.basket:
        items, warnings = basket_list(
            rules, split_ids(options.basket, trained.catalogue.item_codes)
        )
        print_warnings([*rules.warnings, *warnings])
        if "answered_by" in items and (items["answered_by"] != trained.key).any():
            print_note(str(ListNote.KNN_ANSWERS(model=trained.model.title)))
        _show(items, "The model can tell nothing from this basket", options)
    else:
        items = user_lists(rules, options.user)
        print_warnings(rules.warnings)
        _show(items, f"Training never saw the user {options.user!r}", options)


def _show(items: pd.DataFrame, why_fallback: str, options: Namespace) -> None:
    if items["fallback"].any():
        print_note(f"{why_fallback}, so this is what most people liked.")
    if len(items) < options.k:
        print_note(f"Items that can be listed: {len(items):,}.")
    if options.json:
        print_json(items.drop(columns=["user", "rank"], errors="ignore").to_dict("records"))
    else:
        rows = items[["rank", "item", "title", "score"]].itertuples(index=False)
        print_table(["Rank", "Item", "Title", "Score"], rows)


def read_filter(options: Namespace, trained: TrainedModel) -> Filter:
    ids, where = trained.catalogue.item_codes, dict[str, list[str]]()
    columns = trained.item_columns if options.where else {}  # indexing them takes time
    values = {value for column in columns.values() for value in column.items}
    for text in options.where or ():
        column, _, wanted = text.partition("=")
        feature = feature_called(column, [each.feature for each in columns.values()])
        # A column of numbers knows best which commas mark thousands.
        is_numbers = feature and columns[feature.column].reads_numbers(wanted) and '"' not in wanted
        if not (listed := split_ids([wanted], wanted.splitlines() if is_numbers else values)):
            raise InputError(f"--where takes COLUMN=VALUE, such as genre=Drama; got {text!r}.")
        where.setdefault(column, []).extend(listed)
    only, without = (texts and split_ids(texts, ids) for texts in (options.only, options.without))
    return Filter(only, without, where or None)


def read_caps(texts: Sequence[str] | None) -> dict[str, int] | None:
    caps: dict[str, int] = {}
    for text in texts or ():
        column, _, limit = text.rpartition("=")
        if not column.strip() or not re.fullmatch(r"0*[1-9]\d{0,17}", limit.strip()):
            raise InputError(
                "--at-most takes COLUMN=N, with a whole number of 1 or more, such as category=2; "
                f"got {text!r}."
            )
        caps[column] = min(int(limit), caps.get(column, int(limit)))
    return caps or None


def read_history(texts: Sequence[str], ids: Container[str]) -> list[str] | dict[str, float | None]:
    """A list keeps an item's repeats, so it is a dict only if there are ratings."""
    entries = split_ids(texts, ids)
    if all(entry in ids or "=" not in entry for entry in entries):
        return entries
    return dict(_rated(entry, ids) for entry in entries)


def _rated(entry: str, ids: Container[str]) -> tuple[str, float | None]:
    if entry in ids or "=" not in entry:
        return entry, None
    item, _, rating = entry.rpartition("=")
    try:
        return item, float(rating)
    except ValueError:
        raise InputError(f"--history takes ITEM or ITEM=RATING; got {entry!r}.") from None


def predict(options: Namespace) -> None:
    if is_same_file(options.output, options.table):
        raise InputError(f"{options.output} is the table itself. Write the scores to another file.")
    check_table_output(options.output, SCORES)
    model = read_model(options, TrainedModel.for_rows)
    print_warnings(write_scores(model._trained, options.table, options.output))
    print_note(f"Wrote {options.output}")


def export(options: Namespace) -> None:
    path = options.output or Path(Store().find(options.run).file_name)
    (check_onnx_paths if is_onnx(path) else MODEL.check)(path)
    model = read_model(options, check_onnx if is_onnx(path) else None, options.with_items)
    print_note(f"Wrote {', '.join(map(str, model.save(path)))}")
    print_note(model._trained.privacy_note)


def read_model(
    options: Namespace, check: Callable[[TrainedModel], object] | None, items: Path | None = None
) -> Recommender:
    """`check` may refuse the model before its refit takes time, and so may a table of `items`."""
    store = Store()
    run = store.find(options.run)
    added, notes = (
        read_items_for(recommender_of(store, run)._trained, items) if items else (None, [])
    )
    if options.refit and run.plan.protocol.holds_out:
        if check:
            check(recommender_of(store, run)._trained)
        run = refitted(store, run, train_with_bars)
    model = recommender_of(store, run)
    if run.plan.refit_of:
        print_note(f"Run {run.id} is {run.plan.description}.")
    elif run.plan.protocol.holds_out:
        print_note("This is the model that was tested, so it has not seen the test rows.")
    if added is None:
        return model
    trained, more = add_items(model._trained, added)
    print_warnings([*notes, *more])
    return Recommender(trained)


def check_table_output(path: Path, kind: OutputKind) -> None:
    """A file that was trained on is data, however much it looks like an output."""
    kind.check(path)
    check_table_name(path)
    for data in Store().datasets.summaries() if holds_data(path) else ():
        if any(is_same_file(path, data.source.get(role)) for role in ("source", *FILE_ROLES)):
            raise InputError(
                f"{path} was read into the data set {data.name}, so it is left as it is. Choose "
                "another name, or delete it first."
            )


def is_same_file(path: Path, other: str | Path | None) -> bool:
    with suppress(OSError):
        return other is not None and path.samefile(other)
    return False
