"""The flags of `recsys recommend` that name items: --history, --only, --without and --where."""

import csv
from argparse import Namespace
from collections.abc import Container, Sequence

from recsys_core.errors import InputError
from recsys_core.serving.filters import Filter
from recsys_core.serving.trained_model import TrainedModel


def read_filter(options: Namespace, trained: TrainedModel) -> Filter:
    ids, where = trained.catalogue.item_codes, dict[str, list[str]]()
    columns = trained.item_columns if options.where else {}  # indexing them takes time
    values = {value for column in columns.values() for value in column.items}
    for text in options.where or ():
        column, _, wanted = text.partition("=")
        if not (listed := _listed([wanted], values)):
            raise InputError(f"--where takes COLUMN=VALUE, such as genre=Drama; got {text!r}.")
        where.setdefault(column, []).extend(listed)
    only, without = (texts and _listed(texts, ids) for texts in (options.only, options.without))
    return Filter(only, without, where or None)


def read_history(texts: Sequence[str], ids: Container[str]) -> list[str] | dict[str, float | None]:
    """A list keeps an item's repeats, so it is a dict only if there are ratings."""
    entries = _listed(texts, ids)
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


def _listed(texts: Sequence[str], known: Container[str]) -> list[str]:
    """Separated by commas or line ends, and quoted as in CSV. A known value is never split."""
    lines = [line for text in texts for line in text.splitlines()]
    rows = ([ln] if ln in known else next(csv.reader([ln], skipinitialspace=True)) for ln in lines)
    return [cell for row in rows for cell in row if cell.strip()]
