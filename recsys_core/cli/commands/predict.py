"""`recsys predict`: scores for a new table, from a run on a click table."""

from argparse import Namespace

from recsys_core.cli.model_argument import read_model
from recsys_core.cli.output import print_note
from recsys_core.errors import InputError
from recsys_core.serving.export import write_scores


def main(options: Namespace) -> int:
    if options.output.exists() and options.output.resolve() == options.table.resolve():
        raise InputError(f"{options.output} is the table itself. Write the scores to another file.")
    _, model = read_model(options)
    for warning in write_scores(model, options.table, options.output):
        print_note(f"Warning: {warning}")
    print_note(f"Wrote {options.output}")
    return 0
