"""Reads DATA, for every command that takes it."""

from argparse import Namespace

from recsys_core.cli.arguments import EXTRA_FILES, given
from recsys_core.cli.output import Bars, print_note, slow_step
from recsys_core.data.dataset import Dataset
from recsys_core.data.read_options import READ_SPECS
from recsys_core.readers.builtin import downloads
from recsys_core.readers.loading import load
from recsys_core.readers.sources import is_download
from recsys_core.settings import as_text
from recsys_core.text.reading import FileNote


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
