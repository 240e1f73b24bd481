"""`recsys inspect`: how a data set is read."""

from argparse import Namespace

from recsys_core.cli.data_argument import read
from recsys_core.cli.output import print_json, print_table, print_text


def main(options: Namespace) -> int:
    about = read(options).summary
    if options.json:
        print_json(about.to_dict())
        return 0
    notes = about.notes
    print_text(f"{about.name}: {about.size_text}")
    if about.rating_mean is not None:
        low, high = about.rating_range
        print_text(
            f"Values: {about.value_kind} from {low:g} to {high:g}, mean {about.rating_mean:.4f}"
        )
    if about.repeated_rows:
        print_text(f"Rows that repeat a user and an item, all kept: {about.repeated_rows:,}")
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
    return 0
