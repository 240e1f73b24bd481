"""The commands that use stored runs: `runs`, `bin`, `recommend`, `export` and `report`."""

from argparse import Namespace
from pathlib import Path

from recsys_core.cli.output import note, print_json, print_table
from recsys_core.errors import InputError
from recsys_core.evaluation.metrics import metric_names
from recsys_core.files import atomically
from recsys_core.runs.bin import DAYS_KEPT
from recsys_core.runs.plan import Run
from recsys_core.runs.pool import Pool
from recsys_core.runs.store import Store
from recsys_core.runs.workers import InlineWorker


def runs(options: Namespace) -> int:
    store = Store()
    if options.delete and (
        entry := store.bin.delete_runs([store.find(p).id for p in options.delete])
    ):
        note(
            f"Deleted {entry.label}. Undo within {DAYS_KEPT} days: recsys bin --restore {entry.id}"
        )
    found = store.all_runs()
    if options.json:
        print_json([run.to_dict(store.curve(run.id)) for run in found])
    elif not found:
        note("No runs yet. Try: recsys compare shop")
    else:
        names = {data.key: data.name for data in store.shelf.summaries()}
        header = ["Id", "Run", "Data", "Protocol", "Status", "Metric", "Valid", "Test"]
        print_table(header, (_row(run, names.get(run.plan.dataset)) for run in found))
    return 0


def bin(options: Namespace) -> int:
    deleted = Store().bin
    entries = deleted.entries()
    if options.restore is not None:
        entry = next((each for each in entries if each.id == options.restore.lower()), None)
        if not entry or not deleted.restore(entry):
            raise InputError(f"The bin has nothing with the id {options.restore!r}.")
        note(f"Restored {entry.label}.")
    elif not entries:
        note("The bin is empty.")
    elif options.empty:
        deleted.empty(entries)
        for entry in entries:
            note(f"Deleted for good: {entry.label}.")
    else:
        print_table(["Id", "Deleted", "Kept until"], ((e.id, e.label, e.expiry) for e in entries))
    return 0


def _row(run: Run, data: str | None) -> list[object]:
    problem = run.plan.problem
    metric = metric_names(problem)[0]
    scores = [run.result.get(part, {}).get(metric) for part in ("valid", "test")]
    return [run.id, run.label, data, problem.protocol, run.status, metric, *scores]


def recommend(options: Namespace) -> int:
    from recsys_core.runs.board import recommender_of
    from recsys_core.serving.export import write_top_n

    store = Store()
    model = recommender_of(store, store.find(options.run))
    if options.output:
        write_top_n(model, options.output, options.k)
        note(f"Wrote {options.output}")
        return 0
    items = model.recommend(options.user, options.k)
    if items["fallback"].any():
        note(f"Training never saw the user {options.user!r}, so this is what most people liked.")
    if options.json:
        print_json(items[["item", "title", "score", "fallback"]].to_dict("records"))
    else:
        rows = items[["rank", "item", "title", "score"]].itertuples(index=False)
        print_table(["Rank", "Item", "Title", "Score"], rows)
    return 0


def export(options: Namespace) -> int:
    from recsys_core.runs.board import recommender_of

    store = Store()
    run = store.find(options.run)
    path = options.output or Path(run.file_name)
    recommender_of(store, run).save(path)
    note(f"Wrote {path}")
    return 0


def report(options: Namespace) -> int:
    from recsys_core.charts.report import render_report
    from recsys_core.runs.board import Board
    from recsys_core.runs.planning import Request

    store = Store()
    chosen = [store.find(prefix) for prefix in options.runs]
    if not chosen:
        finished = [run for run in store.all_runs() if run.finished]
        finished = [run for run in finished if run.plan.problem.split != "none"]
        chosen = [run for run in finished[::-1] if run.plan.arena == finished[0].plan.arena]
    if not any(run.finished for run in chosen):
        raise InputError("There is no finished run to report on. Try: recsys compare shop")
    board = Board.of(store, chosen)
    with Pool(store, [InlineWorker(store)]) as pool:  # a sweep's runs come with no baseline
        pool.complete([Request(board.data, board.problem, ()).baseline()])
    page = render_report(Board.of(store, chosen), sample_users=not options.no_users)
    path = options.output or Path("report.html")
    with atomically(path.absolute()) as scratch:
        scratch.write_text(page, "utf-8")
    note(f"Wrote {path}")
    return 0
