"""`recsys recommend`: one user's list, or everyone's."""

from argparse import Namespace

from recsys_core.cli.output import print_json, print_note, print_table
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.serving.export import write_top_n
from recsys_core.serving.recommender import WITHOUT_REPEATS
from recsys_core.store.store import Store


def main(options: Namespace) -> int:
    store = Store()
    run, exclude = store.find(options.run), options.exclude
    model = recommender_of(store, run)
    if not exclude and not model._trained.model.lists_repeats:
        exclude = "seen"
        if run.plan.protocol.task.lists_repeats:
            print_note(f"Warning: {WITHOUT_REPEATS} Add --exclude nothing to keep them.")
    if options.output:
        write_top_n(model, options.output, options.k, exclude)
        print_note(f"Wrote {options.output}")
        return 0
    items = model.recommend(options.user, options.k, exclude=exclude)
    if items["fallback"].any():
        print_note(
            f"Training never saw the user {options.user!r}, so this is what most people liked."
        )
    if options.json:
        print_json(items[["item", "title", "score", "fallback"]].to_dict("records"))
    else:
        rows = items[["rank", "item", "title", "score"]].itertuples(index=False)
        print_table(["Rank", "Item", "Title", "Score"], rows)
    return 0
