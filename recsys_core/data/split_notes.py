"""What to say about a split, beside its results."""

from collections.abc import Mapping

from recsys_core.data.dataset import Summary
from recsys_core.data.protocol import Protocol


def left_out_text(
    left_out: Mapping[str, int], by: str = "this task and split leave out or merge"
) -> str:
    listed = "; ".join(f"{count:,} ({reason})" for reason, count in left_out.items())
    return listed and f"Rows that {by}: {listed}."


def click_table_notes(data: Summary) -> list[str]:
    return [
        "A click table has no users, so there is no per-user AUC and no check of top lists."
    ] * data.is_table


def first_release_notes(data: Summary, protocol: Protocol) -> list[str]:
    """What a data set that release 1.0.0 stored lacks. Its runs and links keep their meaning."""
    if data.version > 1:
        return []
    if merged := data.notes.dropped.get("repeat merged"):
        return [
            f"Release 1.0.0 merged {merged:,} repeats when it stored this data. Load the file "
            "again to keep every event, which gives more: repeat items, and a sound time split."
        ]
    if data.value_kind in ("none", "counts"):
        return ["Release 1.0.0 stored this log. Load the file again for a sounder protocol."]
    has_context = any(name.startswith("context.") for name in data.features)
    if has_context and protocol.task.ranks and protocol.task.repeat_items is None:
        return [
            "As in release 1.0.0, a user's own items stay in the lists for other contexts, which "
            "lowers every figure. Set repeat items to exclude to correct that."
        ]
    return []
