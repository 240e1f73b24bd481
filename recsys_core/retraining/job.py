"""One retraining, from the checks to the new file."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.evaluation.intervals import Effect, Interval
from recsys_core.experiments.trained_runs import recommender_of, refitted
from recsys_core.metrics import describe
from recsys_core.retraining.checks import faults_of
from recsys_core.retraining.export import Export
from recsys_core.retraining.judging import Judgement, Train, judge
from recsys_core.retraining.reading import feature_tables, read_as_before
from recsys_core.retraining.replacing import check_replaceable, previous_of, replace_model
from recsys_core.serving.model_file import file_id
from recsys_core.serving.origin import Origin
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.temporary import TemporaryFolder
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import told_apart
from recsys_core.text.reading import FileNote
from recsys_core.text.retraining import Fault, Retrained
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool

# Faults that no change on purpose would cause.
PASSING = (Fault.NO_NEW_ROWS, Fault.NO_LATER_ROWS, Fault.FAR_AHEAD, Fault.WORSE)


@dataclass
class Retraining:
    """`run` fills in the rest. The file is replaced unless it finds a fault."""

    path: Path
    model_id: str  # of the file that is in place
    live: TrainedModel
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    data: Summary | None = None
    new_rows: int | None = None  # those after the live model's data, if that is known
    # What the new model was judged on, each contender's figure, and its gain on the live one.
    protocol: str | None = None
    figures: dict[str, Interval] = field(default_factory=dict)
    change: Effect | None = None
    new: TrainedModel | None = None  # once it is in place

    def run(self, source: Path, tables: Mapping[str, str], train: Train) -> None:
        if "sample_users" in self.live.origin.reading:
            raise InputError(
                "This model was trained on a sample of users, and a new export would give another "
                "sample. Export a model of all of them."
            )
        check_replaceable(self.path)
        export = self._read(source, feature_tables(self.live, source, tables))
        if not export or self.faults:
            return
        # A store of its own, or each night would leave another copy of the data.
        with TemporaryFolder() as home, closing((store := Store(home)).database):
            new = self._train(store, export, train)
            if new:
                replace_model(self.path, self.model_id, new)
                self.new, self.model_id = new, file_id(self.path)
                self.warnings += _no_longer_known(self.live, new)

    @property
    def origin(self) -> Origin:
        """Of the model that is in place."""
        return (self.new or self.live).origin

    @property
    def metric(self) -> str:
        return self.live.scale.task.metric

    @property
    def findings(self) -> list[Finding]:
        if not self.new:
            is_changed = any(fault.kind not in PASSING for fault in self.faults)
            advice = [Retrained.START_AGAIN()] if is_changed else []
            return [Retrained.KEPT(path=str(self.path)), *self.faults, *self.notes, *advice]
        paths = {"path": str(self.path), "previous": str(previous_of(self.path))}
        return [Retrained.REPLACED(**paths, model=self.model_id), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "replaced": bool(self.new),
            "text": " ".join(map(str, self.findings)),
            "reasons": [{"code": f.kind.name.lower(), "text": str(f)} for f in self.faults],
            "warnings": [str(warning) for warning in self.warnings],
            "model": self.model_id,
            "trained_until": self.origin.trained_until,
            "previous": str(previous_of(self.path)) if self.new else None,
            "rows": self.data and self.data.rows,
            "rows_before": self.live.origin.rows,
            "new_rows": self.new_rows,
            "judged": bool(self.change),
            "protocol": self.protocol,
            "metric": self.metric,
            "test": {name: figure._asdict() for name, figure in self.figures.items()},
            "difference": self.change and self.change.difference._asdict(),
        }

    def _read(self, source: Path, tables: Mapping[str, str]) -> Export | None:
        try:
            data = read_as_before(self.live, source, tables)
        except InputError as error:
            self.faults.append(Fault.UNREADABLE(error=error.reason))
            return None
        self.data, origin = data.summary, self.live.origin
        if origin.rows is None and origin.ends is None and self.data.has_time:
            raise InputError("This model file does not say when its data ended.", "trained_until")
        self.warnings += [*self.data.notes.left_out(FileNote.LEFT_OUT), *self.data.notes.warnings]
        export = Export(self.live, data)
        self.live = export.live  # whose data may prove to end later than it says
        self.new_rows = int(export.is_later.sum()) if export.is_dated else None
        self.faults += faults_of(export)
        return export

    def _train(self, store: Store, export: Export, train: Train) -> TrainedModel | None:
        try:
            with Pool(store, [InlineWorker(store)]) as pool:
                judgement = judge(pool, export, train)
        except InputError as error:  # as for a lost column, or too little memory
            self.faults.append(Fault.UNTRAINABLE(error=error.reason))
            return None
        if self._has_failed(judgement.new):
            return None
        self._weigh(judgement)
        if self.faults or self._has_failed(refit := refitted(store, judgement.new, train)):
            return None
        return recommender_of(store, refit)._trained

    def _has_failed(self, run: Run) -> bool:
        if not run.finished:
            self.faults.append(Fault.UNTRAINABLE(error=run.error or f"It was {run.status}."))
        return not run.finished

    def _weigh(self, judgement: Judgement) -> None:
        board, new, live = judgement.board, judgement.new, judgement.live
        self.protocol, self.figures = board.protocol.description, judgement.figures
        self.warnings += new.warnings
        if doubt := board.doubt(new):
            self.warnings.append(Retrained.IN_DOUBT(doubt=doubt))
        if live:
            self.change = judgement.against(live)
            kinds = {-1: Fault.WORSE, 0: Retrained.AS_GOOD, 1: Retrained.BETTER}
            said = kinds[self.change.gain](**self._in_words(self.change))
            (self.faults if self.change.gain < 0 else self.notes).append(said)
        elif self.new_rows is None:
            self.notes.append(Retrained.NO_TIMES())
        else:
            self.notes.append(
                Retrained.TOO_FEW(rows=self.new_rows, until=self.origin.trained_until)
            )
        # Keeping an older model that is no better would not mend this.
        if (rule := board.baseline) and (gap := judgement.against(rule)).gain < 0:
            self.warnings.append(Retrained.TRAILS_RULE(rule=rule.label, **self._in_words(gap)))

    def _in_words(self, change: Effect) -> dict[str, str]:
        new, other = told_apart(change.now, change.before, "f", 3)
        return {"metric": describe(self.metric).label, "new": new, "other": other}


def _no_longer_known(live: TrainedModel, new: TrainedModel) -> Iterator[Finding]:
    """As after a rolling window has moved on, or for items that were added with no training."""
    for side, ids in live.catalogue.ids.items():
        if gone := len(set(ids).difference(new.catalogue.ids[side])):
            yield Retrained.GONE(count=gone, side=side)
