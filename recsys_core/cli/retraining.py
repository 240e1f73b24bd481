"""The nightly command: `retrain`."""

from argparse import Namespace
from contextlib import suppress

from recsys_core.charts.plain_board import interval_text
from recsys_core.cli.arguments import given
from recsys_core.cli.output import print_json, print_table, print_text, print_warnings, visible
from recsys_core.cli.training import train_with_bars
from recsys_core.metrics import describe
from recsys_core.retraining.job import Retraining
from recsys_core.serving.model_file import file_id
from recsys_core.serving.origin import FEATURE_TABLES
from recsys_core.serving.recommender import load_model


def retrain(options: Namespace) -> int:
    with suppress(OSError):  # which loading puts in words
        live_id = file_id(options.model)  # first, so that any change from now on is noticed
    live = load_model(options.model, trained_until=options.trained_until)._trained
    job = Retraining(options.model, live_id, live)
    job.run(options.data, given(options, FEATURE_TABLES), train_with_bars)
    if options.json:
        print_json(job.to_dict())
    else:
        print_warnings(job.warnings)
        if job.change:
            print_text(f"{job.protocol}\n")
            rows = ([name, f.value, interval_text(f)] for name, f in job.figures.items())
            print_table(["Model", f"Test {describe(job.metric).label}", "95% interval"], rows)
            print_text("")
        print_text("\n".join(visible(str(finding)) for finding in job.findings))
    return 1 if job.faults else 0
