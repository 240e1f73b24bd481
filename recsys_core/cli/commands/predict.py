"""`recsys predict`: scores for a new table, from a run on a click table."""

from argparse import Namespace

from recsys_core.cli.output import print_note, print_warnings
from recsys_core.cli.serving import check_table_output, is_same_file, read_model
from recsys_core.errors import InputError
from recsys_core.serving.export import SCORES, write_scores
from recsys_core.serving.trained_model import TrainedModel


def main(options: Namespace) -> int:
    if is_same_file(options.output, options.table):
        raise InputError(f"{options.output} is the table itself. Write the scores to another file.")
    check_table_output(options.output, SCORES)
    model = read_model(options, TrainedModel.for_rows)
    print_warnings(write_scores(model, options.table, options.output))
    print_note(f"Wrote {options.output}")
    return 0
