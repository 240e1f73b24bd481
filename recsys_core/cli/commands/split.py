"""`recsys split`: the training, validation and test rows, as three CSV files."""

import os
from argparse import Namespace
from contextlib import ExitStack

import pandas as pd

from recsys_core.cli.arguments import given
from recsys_core.cli.data_argument import read
from recsys_core.cli.output import print_note, print_warnings
from recsys_core.data.dataset import Catalogue
from recsys_core.errors import InputError
from recsys_core.files import atomically
from recsys_core.outputs import check_writable
from recsys_core.splits.parts import parts_of
from recsys_core.splits.protocol import PROTOCOL_SPECS, Protocol
from recsys_core.splits.split import PARTS
from recsys_core.table_files import csv_warnings, inert, write_csv
from recsys_core.text.serving import ListNote

ROWS_PER_BLOCK = 200_000


def main(options: Namespace) -> int:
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
    return 0


def _check_ids_stay_apart(catalogue: Catalogue) -> None:
    for side, codes in ("user", catalogue.user_codes), ("item", catalogue.item_codes):
        for text in codes:
            if (written := inert(text)) != text and written in codes:
                raise InputError(
                    f"The {side} ids {text} and {written} would be written alike, as the first "
                    "gets an apostrophe to keep it from running as a formula. Use rc.split."
                )
