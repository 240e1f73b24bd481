"""Reading DATA, and the commands that only look at it: `inspect` and `split`."""

import os
from argparse import Namespace
from contextlib import ExitStack

import pandas as pd

from recsys_core.cli.arguments import EXTRA_FILES, given
from recsys_core.cli.output import (
    Bars,
    print_json,
    print_note,
    print_table,
    print_text,
    print_warnings,
    slow_step,
)
from recsys_core.data.dataset import Catalogue, Dataset
from recsys_core.data.purchases import value_rule
from recsys_core.data.read_options import READ_SPECS
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError
from recsys_core.files import atomically
from recsys_core.outputs import check_writable
from recsys_core.readers.builtin import downloads
from recsys_core.readers.loading import load
from recsys_core.readers.sources import is_download
from recsys_core.settings import as_text
from recsys_core.splits.parts import parts_of
from recsys_core.splits.protocol import PROTOCOL_SPECS, Protocol
from recsys_core.splits.split import PARTS
from recsys_core.table_files import csv_warnings, inert, write_csv
from recsys_core.text.reading import FileNote
from recsys_core.text.serving import ListNote

ROWS_PER_BLOCK = 200_000


def read(options: Namespace) -> Dataset:
    if is_download(options.data):
        with Bars() as bars:
            downloads.download(
                options.data, lambda share: bars.set("", options.data, share, f"{share:.0%}")
            )
    with slow_step(f"Reading {options.data}"):
        data = load(options.data, **given(options, [*EXTRA_FILES, *READ_SPECS]))
    for finding in data.summary.notes.left_out(FileNote.LEFT_OUT):
        print_note(str(finding))
    if weights := data.summary.event_weights:
        print_note(f"Event weights: {as_text(weights)}")
    for warning in data.summary.notes.warnings:
        print_note(f"Warning: {warning}")
    return data


def inspect(options: Namespace) -> None:
    about = read(options).summary
    if options.json:
        print_json(about.to_dict())
        return
    notes = about.notes
    print_text(f"{about.name}: {about.size_text}")
    if about.schema.has(FieldType.LABEL):
        print_text(f"Share of yeses: {about.rating_mean:.4f}")
    elif about.rating_mean is not None:
        low, high = about.rating_range
        print_text(
            f"Values: {about.value_kind} from {low:g} to {high:g}, mean {about.rating_mean:.4f}"
        )
    if about.repeated_rows:
        print_text(f"Rows that repeat a user and an item, all kept: {about.repeated_rows:,}")
    for rule in value_rule(about):
        print_text(str(rule))
    if about.event_weights:
        weights = [(kind, f"{weight:g}") for kind, weight in about.event_weights.items()]
        print_table(["Kind of event", "Weight"], weights)
    print_table(["Role", "Column"], notes.columns.items())
    if about.fields:
        fields = [
            (name, f["kind"], f"{f['values']:,}", f["why"]) for name, f in about.fields.items()
        ]
        print_table(["Field", "Kind", "Values", "Why"], fields)
    elif about.features:
        print_table(["Feature", "Kind"], about.features.items())
    for side, share in notes.matched.items():
        print_text(f"Found in the {side} table: {share:.1%}")
    if notes.dropped:
        rows = [
            (str(why), f"{n:,}", "\n".join(notes.examples[why])) for why, n in notes.dropped.items()
        ]
        print_table(["Left out", "Rows", "Examples"], rows)
    if notes.credit:
        print_text(notes.credit)


def split(options: Namespace) -> None:
    paths = {part: options.output / f"{part}.csv" for part in PARTS}
    for path in filter(os.path.lexists, paths.values()):
        raise InputError(f"{path} exists, and is left as it is. Choose another folder.")
    check_writable(paths["train"])
    data, chosen = read(options), given(options, PROTOCOL_SPECS)
    protocol = Protocol.from_options(data.summary, chosen)
    _check_ids_stay_apart(data.catalogue)
    print_warnings(protocol.warnings(data.summary, chosen))
    frames: dict[str, pd.DataFrame] = vars(parts_of(data, protocol))
    guarded = []
    with ExitStack() as stack:  # no file appears until all three are whole
        for part, frame in frames.items():
            with stack.enter_context(atomically(paths[part])).open("wb") as file:
                starts = range(0, len(frame), ROWS_PER_BLOCK)
                guarded += write_csv((frame[n : n + ROWS_PER_BLOCK] for n in starts), file)
    print_warnings(csv_warnings(guarded, ListNote.FORMULA_IN_PARTS))
    print_note(f"Task {protocol.task.key}: {protocol.description}")
    for part, path in paths.items():
        print_note(f"Wrote {path} ({len(frames[part]):,} rows)")


def _check_ids_stay_apart(catalogue: Catalogue) -> None:
    for side, codes in ("user", catalogue.user_codes), ("item", catalogue.item_codes):
        for text in codes:
            if (written := inert(text)) != text and written in codes:
                raise InputError(
                    f"The {side} ids {text} and {written} would be written alike, as the first "
                    "gets an apostrophe to keep it from running as a formula. Use rc.split."
                )
