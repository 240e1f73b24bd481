"""`recsys bin`: list, restore or empty what has been deleted."""

from argparse import Namespace

from recsys_core.cli.output import print_note, print_table
from recsys_core.errors import InputError
from recsys_core.store.store import Store


def main(options: Namespace) -> int:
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
    return 0
