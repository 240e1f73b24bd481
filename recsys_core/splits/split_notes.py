"""What to say about a split, beside its results."""

from collections.abc import Mapping

from recsys_core.data.dataset import Summary


def left_out_text(
    left_out: Mapping[str, int], by: str = "this task and split leave out or merge"
) -> str:
    listed = "; ".join(f"{count:,} ({reason})" for reason, count in left_out.items())
    return listed and f"Rows that {by}: {listed}."


def click_table_notes(data: Summary) -> list[str]:
    return [
        "A click table has no users, so there is no per-user AUC and no check of top lists."
    ] * data.is_table


def first_release_notes(data: Summary) -> list[str]:
    """What a data set that release 1.0.0 stored lacks."""
    if merged := data.notes.dropped.get("repeat merged"):
        return [
            f"Release 1.0.0 merged {merged:,} repeats when it stored this data. Load the file "
            "again to keep every event, which gives more: repeat items, and a sound time split."
        ]
    return []
