"""How far any training has got, and that in a notebook. A script prints nothing."""

import html
import math
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from recsys_core.store.runs import Run

MOST_BARS = 15
REDRAW_SECONDS = 0.2
COMPILING = "Compiling the training code for this computer, which happens once and is not timed."
INTERRUPTED = "Interrupted. The same call goes on from here."
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or a notebook typesets what is between two dollars


class Bar(NamedTuple):
    key: str
    label: str
    share: float
    state: str


class Progress(NamedTuple):
    bars: list[Bar]
    is_done: bool
    note: str = ""  # why the bars may stand still


Show = Callable[[Progress], object]


def run_bars(runs: Sequence[Run]) -> list[Bar]:
    if len(runs) > MOST_BARS:
        done = sum(not run.active for run in runs)
        return [Bar("", "Runs", done / len(runs), f"{done} of {len(runs)}")]
    return [Bar(run.id, run.label, run.progress, run.state) for run in runs]


class NotebookBars(AbstractContextManager["NotebookBars"]):
    """One output that is redrawn in place, and emptied at the end.

    Rich draws its bars in a notebook only through ipywidgets, and otherwise warns.
    """

    def __init__(self) -> None:
        self._display = _notebook_display()
        self._output: Any = None
        self._drawn_at = -math.inf

    def show(self, progress: Progress) -> None:
        is_due = time.monotonic() - self._drawn_at >= REDRAW_SECONDS
        if not self._display or progress.is_done or not is_due:
            return
        self._drawn_at, bars = time.monotonic(), progress.bars
        text = "\n".join(f"{bar.label}: {bar.share:.0%}, {bar.state}" for bar in bars)
        content = {"text/plain": text, "text/html": _as_html(bars)}
        if progress.note:
            content["text/plain"] += f"\n{progress.note}"
            content["text/html"] += f"<p>{html.escape(progress.note)}</p>"
        if self._output:
            self._output.update(content, raw=True)
        else:
            self._output = self._display(content, raw=True, display_id=True)

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        if self._output:
            text = INTERRUPTED if kind is KeyboardInterrupt else ""
            self._output.update({"text/plain": text, "text/html": text}, raw=True)


def _notebook_display() -> Any:
    """IPython's `display`, if this is a notebook's kernel, which has then imported it."""
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)
    if not hasattr(get_shell(), "kernel"):
        return None
    return sys.modules["IPython.display"].display


def _as_html(bars: Sequence[Bar]) -> str:
    rows = "".join(
        f'<span>{html.escape(bar.label)}</span><progress value="{bar.share:.3f}"></progress>'
        f"<span>{html.escape(bar.state)}</span>"
        for bar in bars
    )
    layout = "display: grid; grid-template-columns: auto auto 1fr; gap: 0 1em; align-items: center"
    return f'<div class="{NO_MATHS}" style="{layout}">{rows}</div>'
