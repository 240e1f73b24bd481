"""`recsys inspect`, and the reading of DATA for every command."""

from argparse import Namespace

from recsys_core.cli.arguments import EXTRA_FILES, given
from recsys_core.cli.output import Bars, note, print_json, print_table, say
from recsys_core.data import downloads
from recsys_core.data.dataset import Dataset
from recsys_core.data.loading import load
from recsys_core.data.reading.options import READ_SPECS


def read(options: Namespace) -> Dataset:
    if options.data in downloads.ARCHIVES:
        with Bars() as bars:
            downloads.download(
                options.data, lambda share: bars.set("", options.data, share, f"{share:.0%}")
            )
    data = load(options.data, **given(options, [*EXTRA_FILES, *READ_SPECS]))
    for reason, count in data.summary.notes.dropped.items():
        note(f"Left out or merged: {count:,} ({reason})")
    for warning in data.summary.notes.warnings:
        note(f"Warning: {warning}")
    return data


def inspect(options: Namespace) -> int:
    about = read(options).summary
    if options.json:
        print_json(about.to_dict())
        return 0
    notes = about.notes
    say(f"{about.name}: {about.rows:,} rows, {about.users:,} users, {about.items:,} items")
    if about.rating_mean is not None:
        low, high = about.rating_range
        say(f"Values: {about.value_kind} from {low:g} to {high:g}, mean {about.rating_mean:.4f}")
    print_table(["Role", "Column"], notes.columns.items())
    if about.features:
        print_table(["Feature", "Kind"], about.features.items())
    for table, share in notes.matched.items():
        say(f"Found in the {table} table: {share:.1%}")
    if notes.dropped:
        rows = [(why, f"{n:,}", "\n".join(notes.examples[why])) for why, n in notes.dropped.items()]
        print_table(["Left out or merged", "Rows", "Examples"], rows)
    if notes.credit:
        say(notes.credit)
    return 0
