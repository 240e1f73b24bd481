"""The one way in for data, used by the pages, the CLI and `rc.load`."""

from collections.abc import Callable, Mapping
from typing import Any

from recsys_core.cells.columns import give_back_memory
from recsys_core.data.dataset import Dataset
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions, parse_read_options
from recsys_core.errors import InputError
from recsys_core.readers.builtin import moods
from recsys_core.readers.builtin import names as builtin
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.readers.dataset_builder import build_dataset
from recsys_core.readers.roles import assign_roles
from recsys_core.readers.rows import Rows
from recsys_core.readers.sources import Source, lasting_name, open_sources
from recsys_core.readers.tables import read_tables
from recsys_core.readers.values import read_values
from recsys_core.temporary import TemporaryFolder


def load(source: Source, **options: Any) -> Dataset:
    """`rc.load` without its warnings, for callers that show the notes in their own way."""
    others = {role: options.pop(role, None) for role in ("valid", "test", "users", "items")}
    given = {"source": source} | {role: one for role, one in others.items() if one is not None}
    parsed = parse_read_options(options)
    has_options = len(given) > 1 or parsed != ReadOptions()
    if isinstance(source, str) and source == moods.NAME:
        if has_options:
            raise InputError(f"{moods.NAME} takes no options.")
        return moods.generate_moods()
    if isinstance(source, str) and (rows := builtin.shop_rows(source)):
        if has_options:
            raise InputError("shop is generated and takes no options; shop:ROWS sets its size.")
        return generate_shop(rows)
    arguments = {role: lasting_name(one) for role, one in given.items()}
    arguments |= {name: value for name, value in vars(parsed).items() if value is not None}
    data = read_dataset(given, parsed, arguments)
    give_back_memory()
    return data


def read_dataset(
    given: Mapping[str, Source],
    options: ReadOptions,
    arguments: dict[str, Any],
    on_tables: Callable[[Rows], object] = lambda rows: None,
) -> Dataset:
    """The five stages. `on_tables` sees the tables before any question about their columns.

    `given` has the source and any of valid, test, users and items. `arguments` are recorded as
    the call of `load` that gives this data set again.
    """
    notes = Notes()
    with TemporaryFolder() as scratch:
        name, files = open_sources(given, scratch, notes)  # bytes
        rows = read_tables(files, options, notes)  # table
    on_tables(rows)
    assign_roles(rows)  # roles
    read_values(rows)  # values
    return build_dataset(name, rows, arguments)  # data set
