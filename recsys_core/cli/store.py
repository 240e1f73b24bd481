"""The commands that look after the store: `runs` and `bin`."""

from argparse import Namespace

from recsys_core.cli.output import print_json, print_note, print_table
from recsys_core.errors import InputError
from recsys_core.store.bin import DAYS_KEPT
from recsys_core.store.runs import Run
from recsys_core.store.store import Store


def manage_runs(options: Namespace) -> None:
    store = Store()
    unwanted = [store.find(prefix).id for prefix in options.delete or ()]
    if unwanted and (entry := store.bin.delete_runs(unwanted)):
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


def _row(run: Run, data: str | None) -> list[object]:
    protocol = run.plan.protocol
    metric = protocol.task.metric
    scores = [run.result.get(part, {}).get(metric) for part in ("valid", "test")]
    return [run.id, run.label, data, run.plan.description, run.status, metric, *scores]


def manage_bin(options: Namespace) -> None:
    deleted = Store().bin
    entries = deleted.entries()
    if options.restore is not None:
        entry = next((each for each in entries if each.id == options.restore.lower()), None)
        if not entry or not deleted.restore(entry):
            raise InputError(f"The bin has nothing with the id {options.restore!r}.")
        print_note(f"Restored {entry.label}.")
    elif not entries:
        print_note("The bin is empty.")
    elif options.empty:
        deleted.empty(entries)
        for entry in entries:
            print_note(f"Deleted for good: {entry.label}.")
    else:
        print_table(["Id", "Deleted", "Kept until"], ((e.id, e.label, e.expiry) for e in entries))
