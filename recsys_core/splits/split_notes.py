"""What to say about a split, beside its results."""

from collections.abc import Mapping

from recsys_core.data.dataset import Summary
from recsys_core.text.finding import Finding
from recsys_core.text.reading import Dropped, ValueNote


def left_out_text(
    left_out: Mapping[str, int] | Mapping[Finding, int],
    by: str = "this task and split leave out or merge",
) -> str:
    listed = "; ".join(f"{count:,} ({reason})" for reason, count in left_out.items())
    return listed and f"Rows that {by}: {listed}."


def first_release_notes(data: Summary) -> list[str]:
    """What a data set that release 1.0.0 stored lacks."""
    if merged := data.notes.dropped.get(Dropped.REPEAT_MERGED()):
        return [str(ValueNote.REPEATS_MERGED(rows=merged))]
    return []
