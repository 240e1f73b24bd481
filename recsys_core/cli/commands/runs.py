"""`recsys runs`: list the stored runs, or delete some."""

from argparse import Namespace

from recsys_core.cli.output import print_json, print_note, print_table
from recsys_core.store.bin import DAYS_KEPT
from recsys_core.store.runs import Run
from recsys_core.store.store import Store


def main(options: Namespace) -> int:
    store = Store()
    if options.delete and (
        entry := store.bin.delete_runs([store.find(p).id for p in options.delete])
    ):
        print_note(
            f"Deleted {entry.label}. Undo within {DAYS_KEPT} days: recsys bin --restore {entry.id}"
        )
    found = store.all_runs()
    if options.json:
        print_json([run.to_dict(store.curve(run.id)) for run in found])
    elif not found:
        print_note("No runs yet. Try: recsys compare shop")
    else:
        names = {data.key: data.name for data in store.datasets.summaries()}
        header = ["Id", "Run", "Data", "Protocol", "Status", "Metric", "Valid", "Test"]
        print_table(header, (_row(run, names.get(run.plan.dataset)) for run in found))
    return 0


def _row(run: Run, data: str | None) -> list[object]:
    protocol = run.plan.protocol
    metric = protocol.task.metric
    scores = [run.result.get(part, {}).get(metric) for part in ("valid", "test")]
    return [run.id, run.label, data, run.plan.description, run.status, metric, *scores]
