"""What to say about the rows that were left out, beside the results."""

from collections.abc import Mapping
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.text.finding import Finding
from recsys_core.text.reading import Dropped, ValueNote
from recsys_core.text.runs import BoardNote


def left_out_text(left_out: Mapping[Any, int], kind: BoardNote = BoardNote.SPLIT_LEAVES_OUT) -> str:
    reasons = [f"{count:,} ({reason})" for reason, count in left_out.items()]
    return str(kind(reasons=reasons)) if reasons else ""


def first_release_notes(data: Summary) -> list[Finding]:
    """What a data set that release 1.0.0 stored lacks."""
    merged = data.notes.dropped.get(Dropped.REPEAT_MERGED())
    return [ValueNote.REPEATS_MERGED(rows=merged)] if merged else []
