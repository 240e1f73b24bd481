"""Results go to stdout and progress to stderr. Users' text is never markup or a control code."""

import codecs
import io
import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as RichProgress
from rich.table import Table

from recsys_core.cli.arguments import flag
from recsys_core.text.finding import Finding
from recsys_core.workers.progress import Progress

PIPED_WIDTH = 200
SECONDS_OF_SILENCE, SECONDS_BETWEEN_LINES = 3, 15
PLAIN_SIGNS = str.maketrans({"–": "-", "−": "-", "→": "->", "·": "-", "“": '"', "”": '"'})
STDOUT, STDERR = 1, 2
# C0, DEL, C1, line separators, bidi overrides and isolates, and a file name's undecodable bytes.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_results: TextIO | None = None


def visible(text: str, keep: str = "") -> str:
    """With what a terminal would obey spelled out, as Python writes it in a string."""
    return CONTROLS.sub(lambda found: found[0] if found[0] in keep else repr(found[0])[1:-1], text)


def spell_out_what_cannot_be_encoded() -> None:
    """As in a Japanese console, whose code page has no en dash and no accented letters."""

    def spelled(error: Any) -> tuple[str, int]:
        text = error.object[error.start : error.end].translate(PLAIN_SIGNS)
        return text.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("spelled", spelled)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spelled")


def keep_stdout_for_results() -> None:
    """Ray and native libraries print whenever they like, which would spoil the JSON."""
    global _results
    if not _results and sys.stdout and sys.stderr:
        _results = os.fdopen(
            os.dup(STDOUT), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors
        )
        os.dup2(STDERR, STDOUT)
        sys.stdout = sys.stderr


def console(stderr: bool = False) -> Console:
    file = sys.stderr if stderr else _results or sys.stdout
    made = Console(file=file, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = PIPED_WIDTH
    return made


def print_text(text: str) -> None:
    console().print(visible(text, keep="\n"), soft_wrap=True)


def print_note(text: str) -> None:
    console(stderr=True).print(visible(text, keep="\n"), soft_wrap=True)


def print_warnings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print_note(visible(f"Warning: {finding.sentence(spell=flag)}"))


def print_json(value: Any) -> None:
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)  # JSON has no NaN
    print(json.dumps(finite, indent=2), file=_results or sys.stdout, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(visible(name), overflow="fold", no_wrap=name == "Id")
    keep = ["\n" if name == "Examples" else "" for name in header]  # the one cell of several lines
    for row in rows:
        table.add_row(*map(visible, map(_cell, row), keep))
    console().print(table)


@contextmanager
def slow_step(doing: str) -> Iterator[None]:
    """For work with no measure of its progress: a line now and then, unless it is soon over."""
    began, over = time.monotonic(), threading.Event()

    def report() -> None:
        wait = SECONDS_OF_SILENCE
        while not over.wait(wait):
            print_note(f"{doing}: {time.monotonic() - began:.0f} s")
            wait = SECONDS_BETWEEN_LINES

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        over.set()


class Bars(RichProgress):
    """Progress bars by name, which appear as they are first set. A log gets a line now and then."""

    def __init__(self) -> None:
        label = TextColumn("{task.fields[label]}", markup=False)
        state = TextColumn("{task.fields[state]}", markup=False)
        super().__init__(
            label, BarColumn(), state, console=console(stderr=True), refresh_per_second=5
        )
        self._named: dict[str, Any] = {}
        self._logged, self._said = time.monotonic(), {""}

    def show(self, progress: Progress) -> None:
        if progress.note not in self._said:
            self._said.add(progress.note)
            self.console.print(progress.note, soft_wrap=True)  # which goes above the bars
        for bar in progress.bars:
            self.set(*bar)

    def set(self, name: str, label: str, share: float, state: str) -> None:
        if name not in self._named:
            self._named[name] = self.add_task("", total=1, label=visible(label), state="")
        self.update(self._named[name], completed=share, state=visible(state))
        if not self.console.is_terminal and time.monotonic() > self._logged + SECONDS_BETWEEN_LINES:
            self._logged = time.monotonic()
            for task in self.tasks:
                if task.completed < 1 and task.fields["state"] != "queued":
                    print_note("{label}: {state}".format(**task.fields))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if math.isfinite(value) else ""
    return "" if value is None else str(value)
