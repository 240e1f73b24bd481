"""`recsys recommend`: the list of one user, of someone new, or of everyone."""

from argparse import Namespace
from collections.abc import Sequence

import pandas as pd

from recsys_core.cli.list_arguments import read_filter, read_history
from recsys_core.cli.model_argument import read_model
from recsys_core.cli.output import print_json, print_note, print_table
from recsys_core.cli.output_argument import check_table_output
from recsys_core.serving.export import LISTS, write_top_n
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.new_user import new_user_lists
from recsys_core.serving.recommender import check_has_ids


def main(options: Namespace) -> int:
    if options.output:
        check_table_output(options.output, LISTS)
    trained = read_model(options, check_has_ids)._with_ids()
    rules = ListRules(trained, options.k, options.exclude, None, read_filter(options, trained))
    _warn(rules.warnings)
    if options.output:
        _warn(write_top_n(rules, options.output))
        print_note(f"Wrote {options.output}")
    elif options.history:
        history = read_history(options.history, trained.catalogue.item_codes)
        items, warnings = new_user_lists(rules, history)
        _warn(warnings)
        _show(items, "The model can tell nothing from this history", options)
    else:
        items = user_lists(rules, options.user)
        _show(items, f"Training never saw the user {options.user!r}", options)
    return 0


def _show(items: pd.DataFrame, why_fallback: str, options: Namespace) -> None:
    if items["fallback"].any():
        print_note(f"{why_fallback}, so this is what most people liked.")
    if len(items) < options.k:
        print_note(f"Items that can be listed: {len(items):,}.")
    if options.json:
        print_json(items[["item", "title", "score", "fallback"]].to_dict("records"))
    else:
        rows = items[["rank", "item", "title", "score"]].itertuples(index=False)
        print_table(["Rank", "Item", "Title", "Score"], rows)


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print_note(f"Warning: {warning}")
