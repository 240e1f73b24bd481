"""Run both sides of a contest in the same way, and set their figures side by side."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers.environments import TITLES, run_script
from benchmarks.peers.setups import Contest, Setup
from benchmarks.targets import marked
from recsys_core.metrics import describe

Report = dict[str, Any]
RATE, SECONDS = "rows/s", "s"


@dataclass(frozen=True)
class Row:
    contest: Contest
    work: str
    threads: int
    parameters: tuple[int, int]
    unit: str
    ours: float
    peer: float
    remark: str = ""

    @property
    def ratio(self) -> float:
        """How many times as fast we are."""
        return self.ours / self.peer if self.unit == RATE else self.peer / self.ours


def parameters_of(contest: Contest, ours: Report, peer: Report) -> tuple[int, int]:
    counts = ours["parameters"], peer["parameters"]
    if contest.alike and counts[0] + contest.peer_extra != counts[1]:
        raise AssertionError(
            f"{contest.work}: we have {counts[0]:,} parameters and {TITLES[contest.peer.side]} has "
            f"{counts[1]:,}, so the networks are not the same."
        )
    return counts


class Referee:
    """A set-up that is in several contests is run once."""

    def __init__(self, split_dir: Path, envs_dir: Path, repeats: int) -> None:
        self.split_dir, self.envs_dir, self.repeats = split_dir, envs_dir, repeats
        self.reports: dict[str, Report] = {}

    def rate(self, contest: Contest, threads: int) -> list[Row]:
        order = {"measure": "rate", "threads": threads, "repeats": self.repeats}
        reports = [self._once(setup, **order) for setup in (contest.ours, contest.peer)]
        rates = (report["rows_per_second"] for report in reports)
        return [Row(contest, contest.work, threads, parameters_of(contest, *reports), RATE, *rates)]

    def time_to_goal(self, contest: Contest, threads: int) -> list[Row]:
        """A run that falls short counts as never for us, but as its time to its best for a peer."""
        goal, threads = contest.goal, threads if contest.threaded else 1
        order = {"measure": "goal", "threads": threads, "metric": goal.metric, "goal": goal.value}
        order |= {"most_epochs": goal.most_epochs, "patience": goal.patience}
        own_repeats = min(self.repeats, contest.most_repeats or self.repeats)
        ours = self._once(contest.ours, repeats=own_repeats, **order)
        peer = self._once(contest.peer, repeats=self.repeats, **order)
        times = (
            median(run["seconds"] if run["reached"] else math.inf for run in ours["runs"]),
            median(run["seconds"] for run in peer["runs"]),
        )
        remark = "; ".join([*_shortfall("our", ours), *_shortfall("its", peer)])
        work = f"{contest.work}, to {describe(goal.metric).label} {goal.value:g}"
        counts = parameters_of(contest, ours, peer)
        return [Row(contest, work, threads, counts, SECONDS, *times, remark)]

    def start(self, contest: Contest, threads: int) -> list[Row]:
        """In turns, so that a change in the machine's load falls on both."""
        sides, order = (contest.ours, contest.peer), {"measure": "start", "threads": threads}
        turns = [[self._run(setup, **order) for setup in sides] for _ in range(self.repeats)]
        counts, rows = parameters_of(contest, *turns[0]), []
        for kind in "cold", "warm":
            times = (median(each[kind] for each in side) for side in zip(*turns, strict=True))
            work = f"{contest.work}: first epoch, {kind}"
            rows.append(Row(contest, work, threads, counts, SECONDS, *times))
        return rows

    def _once(self, setup: Setup, **order: Any) -> Report:
        key = json.dumps([setup, order], sort_keys=True)
        if key not in self.reports:
            self.reports[key] = self._run(setup, **order)
        return self.reports[key]

    def _run(self, setup: Setup, **order: Any) -> Report:
        order |= {"model": setup.model, "options": setup.options}
        return run_script(setup.side, f"with_{setup.side}", self.split_dir, self.envs_dir, **order)


def _shortfall(whose: str, report: Report) -> list[str]:
    runs = report["runs"]
    if not (short := [run for run in runs if not run["reached"]]):
        return []
    value, seconds = (median(run[name] for run in short) for name in ("value", "seconds"))
    return [f"{len(short)} of {whose} {len(runs)} runs got to {value:.4f} only, in {seconds:.3g} s"]


def as_table(rows: list[Row]) -> str:
    """With numbered notes on how the two sides differ."""
    notes = list(dict.fromkeys(row.contest.differs for row in rows))
    names = ("Work", "Against", "Threads", "Parameters", "Ours", "Peer", "Ratio", "Target", "Note")
    lines = [names, ("---",) * len(names), *(_cells(row, notes) for row in rows)]
    table = [f"| {' | '.join(cells)} |" for cells in lines]
    return "\n".join([*table, "", *(f"{n}. {note}" for n, note in enumerate(notes, 1))])


def _cells(row: Row, notes: list[str]) -> tuple[str, ...]:
    contest, style = row.contest, ",.0f" if row.unit == RATE else ".3g"
    target = contest.target
    return (
        row.work if contest.alike else f"Our defaults: {row.work}",
        TITLES[contest.peer.side],
        str(row.threads),
        " and ".join(f"{count:,}" for count in dict.fromkeys(row.parameters)),
        *(f"{n:{style}} {row.unit}" if n < math.inf else "never" for n in (row.ours, row.peer)),
        f"{row.ratio:.3g}x",
        marked(f"{target:.2g}x", row.ratio >= target) if target else "",
        "; ".join(filter(None, [str(notes.index(contest.differs) + 1), row.remark])),
    )
