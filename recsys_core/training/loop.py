"""Training as a generator. It knows nothing of processes, the store or the pages."""

import math
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from recsys_core.compiling import HERE
from recsys_core.contract.abilities import ReadsHistory
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.model import Model
from recsys_core.contract.training_data import Merit, TrainingContext
from recsys_core.errors import DivergedError
from recsys_core.evaluation.evaluator import (
    AVERAGE,
    LIVE_PAIRS,
    Evaluator,
    evaluator_for,
    judge_average,
)
from recsys_core.evaluation.figures import LOSS_VERSION, Evaluation, stored_figures
from recsys_core.evaluation.new_items import NewItemEvaluator, NewItemFigure, has_new_item_figure
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.evaluation.top_lists import trails_popularity
from recsys_core.metrics import direction
from recsys_core.parallel import one_core_clock
from recsys_core.scoring.lists import Entries
from recsys_core.scoring.scorers import EveryItem
from recsys_core.splits.encoding import encode_for
from recsys_core.splits.split import Split, describes_items
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote
from recsys_core.training.job import Job, learner_for
from recsys_core.training.learner import Learner, weakly
from recsys_core.training.records import (
    REFIT_PROGRESS,
    Arrays,
    Checkpoint,
    Outcome,
    Pace,
    Point,
    Position,
    Record,
)

REPORT_SECONDS = 0.6
FIRST_REPORT_SECONDS = 0.1  # someone has just moved a knob, and is waiting for a line
GLIMPSE_USERS = 100  # behind that line's first point, where every pair goes through a network
# Within an epoch, validate only if that keeps the reports under a second apart.
QUICK_VALIDATION_SECONDS = 0.3
CHECKPOINT_SECONDS = 3.0
TRAINING_PER_CHECKPOINT = 20  # a large checkpoint is saved less often, to keep its cost small
CHOOSING_PAIRS = 10 * LIVE_PAIRS  # a choice rests on one look, and a curve on many
MAIN_PHASE = "training"
T = TypeVar("T")


def train(
    job: Job, split: Split, resume: Checkpoint | None = None, compiled: bool = True
) -> Iterator[Record]:
    """Yield points and checkpoints as they come, and the outcome last."""
    split, compiled = split.for_features(job.settings.features), compiled and job.device == "cpu"
    if job.refit_epochs:
        return _refit_alone(job, split, compiled)
    return _Training(job, split, compiled).run(resume)


class _Training:
    def __init__(self, job: Job, split: Split, compiled: bool) -> None:
        self.job, self.split, self.settings, self.metric = job, split, job.settings, job.task.metric
        self.encoding = encode_for(split, job.settings)
        self.scale = job.task.scale(job.settings.loss, split.train.ratings)
        score = weakly(self._score)
        self.context = TrainingContext(split, self.scale, job.device, compiled, (), score)
        self.in_context = self.encoding.sees_context
        self.validate = self._evaluator(split, "valid", LIVE_PAIRS)
        self.phases = job.phases
        self.epochs = job.settings.epochs if "epochs" in job.model.uses else None
        self.at, self.trained = Position(), list[Model]()
        self.best: dict[str, Tensor] = {}
        self.last_lists: Entries | None = None
        self.best_lists: Entries | None = None
        self.began = (HERE.clock(), 0.0)
        self.next_checkpoint = time.perf_counter() + CHECKPOINT_SECONDS
        self.validation_seconds: list[float] = []
        self.choosing_seconds = 0.0  # part of the training time, but not of a refit's

    def run(self, resume: Checkpoint | None) -> Iterator[Record]:
        if resume and resume.position.phase == len(self.phases):
            model = self._validated_model(resume)
        else:
            model = yield from self._fit_phases(resume)
        started = one_core_clock()
        served, split = self._as_served(model, self.split)
        valid = yield from self._on_all_validation_rows(served, split)
        if self.job.validates_only:
            yield self._validated(model, valid, one_core_clock() - started)
            return
        new_items = yield from self._new_items(served, split, "valid")
        del served
        warnings, context = [*map(Finding.from_stored, self.at.warnings)], self.context
        if not self.job.task.ranks and trails_popularity(model, self.split):
            warnings.append(RunNote.TRAILS_POPULARITY())
        if self.split.refit:
            split = self.split.refit.for_features(self.settings.features)
            scale = self.job.task.scale(self.settings.loss, split.train.ratings)
            context = replace(context, split=split, scale=scale, validate=None)
            del model  # which frees its memory for the next
            self.trained, self.best, started = [], {}, one_core_clock()
            model, _ = yield from _refit(self.job, context, self.at.chosen_epochs)
            self._clock(started)
        elif self.split.up_to_test and isinstance(model, ReadsHistory):
            self.job.seed(len(self.phases), 0)  # as a resumed run must draw the same lots
            model.read_history(self.split.up_to_test)
        yield from self._outcome(model, context, valid, new_items, warnings)

    def _fit_phases(self, resume: Checkpoint | None) -> Generator[Record, None, Model]:
        for phase, model_class in enumerate(self.phases):
            self.job.seed(phase, 0)
            model = model_class(self.encoding, self.settings, self.job.task, self.split.history)
            model.to(self.job.device)
            if resume and phase < resume.position.phase:
                _refill(model.get_state(), resume.arrays, f"trained{phase}")
            else:
                self.at = replace(self.at, phase=phase, epoch_in_phase=0, best_value=None)
                pretrained = self.trained if model_class is self.job.model else ()
                learner = learner_for(model, replace(self.context, pretrained=pretrained))
                if resume and phase == resume.position.phase:
                    self._resume(learner, resume)
                yield from self._fit(learner)
                model.set_state(self.best)
                chosen = self.at.best_epoch - self.at.epoch + self.at.epoch_in_phase
                self.at.chosen_epochs = (*self.at.chosen_epochs, chosen)
                self.at.warnings = [warning.to_stored() for warning in learner.warnings]
                del learner  # its optimiser state is as large as two models
            self.trained.append(model)
        return model

    def _on_all_validation_rows(
        self, served: Model, split: Split
    ) -> Generator[Pace, None, Evaluation]:
        if self.at.valid:
            return Evaluation.from_stored(self.at.valid)
        is_whole = split is self.split and not self.validate.sampled
        full = self.validate if is_whole else self._evaluator(split, "valid")
        # A trial scores again, since that tells it how long its test will take.
        lists = self.best_lists if is_whole and not self.job.validates_only else None
        if lists is not None and isinstance(full, RankingEvaluator):
            return full.of_lists(lists)
        return (yield from _scored(full.in_steps(served), 1 if self.job.validates_only else 2))

    def _validated(self, model: Model, valid: Evaluation, scoring_seconds: float) -> Checkpoint:
        """From which only the test is left."""
        at = replace(self.at, phase=len(self.phases), chosen=self.context.chosen)
        at.valid, refit = valid.to_stored(), self.split.refit
        fitting = max(at.best_seconds - self.choosing_seconds, 0)
        refitting = fitting * len(refit.train) / len(self.split.train) if refit else 0.0
        costs = {"train_seconds": at.seconds, "seconds_to_finish": refitting + scoring_seconds}
        return Checkpoint(at, _as_arrays(model.get_state()), costs | {"valid": valid.values})

    def _validated_model(self, resume: Checkpoint) -> Model:
        self.at = replace(resume.position)
        self.context.chosen.update(self.at.chosen)
        model = self.job.model(self.encoding, self.settings, self.job.task, self.split.history)
        model.set_state({name: torch.tensor(array) for name, array in resume.arrays.items()})
        return model.to(self.job.device)

    def _as_served(self, model: Model, split: Split) -> tuple[Model, Split]:
        """Items that only the item table has take places in the lists too."""
        settings, task = self.settings, self.job.task
        wider = split.with_new_ids(settings.features) if task.ranks and not task.sampled else split
        if not wider.new_items:
            return model, split
        encoding = encode_for(wider, settings)
        served = type(model)(encoding, settings, task, wider.history)
        served.set_state(model.get_state())
        return served.to(self.job.device), wider

    def _new_items(
        self, model: Model, split: Split, part: str
    ) -> Generator[Pace, None, list[NewItemFigure]]:
        """One figure or none."""
        if not has_new_item_figure(self.split, self.job.task):
            return []
        evaluator = NewItemEvaluator(split, part, self.job.task, self.in_context)
        scorer = model.scorer() if describes_items(self.settings.features) else None
        return [(yield from _scored(evaluator.in_steps(scorer)))]

    def _evaluator(self, split: Split, part: str, live: int = 0) -> Evaluator:
        return evaluator_for(split, part, self.scale, live, self.in_context)

    @cached_property
    def _chooser(self) -> Evaluator:
        return self._evaluator(self.split, "valid", CHOOSING_PAIRS)

    def _score(self, model: Model) -> Merit:
        started = one_core_clock()
        found, sign = self._chooser(model), direction(self.metric)
        self.choosing_seconds += one_core_clock() - started
        return Merit(sign * found.values[self.metric], sign * found.influence[self.metric])

    def _fit(self, learner: Learner) -> Iterator[Record]:
        at = self.at
        patience = ("patience" in self.job.model.uses and self.settings.patience) or math.inf
        while at.epoch_in_phase != self.epochs and not learner.exhausted:
            if at.best_value is not None and at.epoch - at.best_epoch >= patience:
                break
            is_due = at.epoch_in_phase and time.perf_counter() >= self.next_checkpoint
            if is_due and learner.resumes:
                yield from self._checkpoint(learner)
            yield from self._epoch(learner)
            if learner.exhausted and at.epoch_in_phase:  # the epoch before was the last
                break
            at.epoch, at.epoch_in_phase = at.epoch + 1, at.epoch_in_phase + 1
            point = self._point(learner, 0.0)
            value = direction(self.metric) * point.values[self.metric]
            if at.best_value is None or value > at.best_value:
                at.best_value, at.best_epoch, at.best_seconds = value, at.epoch, at.seconds
                self._keep_as_best(learner)
            yield point

    def _keep_as_best(self, learner: Learner) -> None:
        # After the last epoch, nothing will change these weights again.
        last = learner.exhausted or self.at.epoch_in_phase == self.epochs
        self.best = {}  # which frees its memory for the next
        state = learner.model.get_state()
        self.best = {name: tensor if last else tensor.clone() for name, tensor in state.items()}
        # Another kind of model may score by more than the state that it is set back to.
        self.best_lists = self.last_lists if isinstance(learner.model, EmbeddingModel) else None

    def _epoch(self, learner: Learner) -> Iterator[Point]:
        """Only the learner's own time counts as training time."""
        self.job.seed(self.at.phase, self.at.epoch_in_phase + 1)
        started, reported = one_core_clock(), HERE.clock()
        is_first = not self.at.epoch
        for share in learner.epoch(self.at.epoch_in_phase + 1):
            wait = min(REPORT_SECONDS, FIRST_REPORT_SECONDS) if is_first else REPORT_SECONDS
            if HERE.clock() - reported >= wait and share < 1:
                self._clock(started)
                stream = torch.get_rng_state()  # when a report falls must not change the result
                within = min(max(share, 0.0001), 0.9999)  # no whole epoch
                yield self._point(learner, within, is_first and self._is_slow_to_score(learner))
                torch.set_rng_state(stream)
                started, reported, is_first = one_core_clock(), HERE.clock(), False
        self._clock(started)

    def _is_slow_to_score(self, learner: Learner) -> bool:
        task = self.job.task
        ranks_catalogue = task.ranks and not task.sampled and learner.improves_within_epoch
        return ranks_catalogue and isinstance(learner.model.scorer(), EveryItem)

    def _clock(self, started: float) -> None:
        if self.job.device == "cuda":
            torch.cuda.synchronize()
        self.at.seconds += one_core_clock() - started

    def _point(self, learner: Learner, share: float, is_glimpse: bool = False) -> Point:
        at, main = self.at, self.at.phase == len(self.phases) - 1
        train_loss = valid_loss = None
        metrics: dict[str, float] = {}
        if not share or learner.improves_within_epoch:
            train_loss = learner.train_loss()
            if not share or min(self.validation_seconds, default=0) < QUICK_VALIDATION_SECONDS:
                found = self._glimpse(learner) if is_glimpse else self._validate(learner)
                valid_loss, metrics = found.loss, found.values | found.curve_values
        on_own_scale = valid_loss and valid_loss / self.scale.unit**2
        self._check_finite([train_loss, on_own_scale], share, learner.diverged_loss)
        values: dict[str, Any] = {
            "phase": MAIN_PHASE if main else f"pre-training {learner.model.title}",
            "epoch": round(at.epoch + share, 4) if share else at.epoch,
            "seconds": at.seconds,
            "train_loss": train_loss and train_loss * learner.loss_unit,
            "valid_loss": valid_loss,
            "loss_version": LOSS_VERSION,
        }
        epochs = self.epochs or at.epoch_in_phase + (not learner.exhausted)
        most, done = len(self.phases) * epochs, at.phase * epochs + at.epoch_in_phase + share
        pace = (HERE.clock() - self.began[0]) / max(at.epoch + share - self.began[1], 1e-6)
        return Point(values | metrics, done / most, pace * (most - done), is_glimpse)

    def _validate(self, learner: Learner) -> Evaluation:
        started = time.thread_time()  # other work on the machine does not make a model slow
        evaluation = self.validate(learner.model, with_loss=True)
        self.validation_seconds.append(time.thread_time() - started)
        self.last_lists = evaluation.lists
        return evaluation

    def _glimpse(self, learner: Learner) -> Evaluation:
        asked = self.split, "valid", self.job.task, LIVE_PAIRS, self.in_context
        return RankingEvaluator(*asked, most_users=GLIMPSE_USERS)(learner.model, with_loss=True)

    def _check_finite(self, losses: list[float | None], share: float, limit: float) -> None:
        limit = math.inf if share else limit  # an early spike may still settle
        if any(loss is not None and not loss < limit for loss in losses):
            rate = self.settings.learning_rate
            advice = f"The learning rate ({rate:g}) is probably too high: try a tenth of it."
            if "learning_rate" not in self.job.model.uses:
                advice = "Its scores are not numbers, or are far from the targets' scale."
            epoch = math.ceil(self.at.epoch + share)
            raise DivergedError(f"The loss blew up in epoch {epoch}. {advice}")

    def _tensors(self, learner: Learner) -> dict[str, dict[str, Tensor]]:
        trained = {f"trained{n}": model.get_state() for n, model in enumerate(self.trained)}
        live = {"model": learner.model.get_state(), "learner": learner.state(), "best": self.best}
        return trained | live

    def _checkpoint(self, learner: Learner) -> Iterator[Checkpoint]:
        started = time.perf_counter()
        arrays = {
            f"{group}/{name}": array
            for group, tensors in self._tensors(learner).items()
            for name, array in _as_arrays(tensors).items()
        }
        yield Checkpoint(replace(self.at), arrays)
        took = time.perf_counter() - started
        self.next_checkpoint = started + max(CHECKPOINT_SECONDS, TRAINING_PER_CHECKPOINT * took)

    def _resume(self, learner: Learner, resume: Checkpoint) -> None:
        self.at = replace(resume.position)
        self.began = (HERE.clock(), self.at.epoch)
        for group, tensors in self._tensors(learner).items():
            _refill(tensors, resume.arrays, group)
        # All of it, since a model may gain parts of its state in its first epoch.
        self.best = {
            name.removeprefix("best/"): torch.tensor(array, device=self.job.device)
            for name, array in resume.arrays.items()
            if name.startswith("best/")
        }

    def _outcome(
        self,
        model: Model,
        context: TrainingContext,
        valid: Evaluation,
        new_items: list[NewItemFigure],
        warnings: list[Finding],
    ) -> Iterator[Record]:
        split, scale = context.split, context.scale
        served, wider = self._as_served(model, split)
        evaluator = evaluator_for(wider, "test", scale, in_context=self.in_context)
        test = yield from _scored(evaluator.in_steps(served))
        new_items = new_items + (yield from self._new_items(served, wider, "test"))
        warnings = [*warnings, *evaluator.warnings]
        if test.flat:
            warnings.append(RunNote.CONSTANT())
        result, influence = stored_figures(valid, test)
        result |= {
            "best_epoch": self.at.best_epoch,
            "train_seconds": self.at.seconds,
            "parameters": model.parameter_count(),
            "unseen_test_rows": int(split.unseen(split.test).sum()),
            "test_rows": len(split.test),
            "left_out": self.split.left_out,
            "chosen": context.chosen,
            "warnings": [warning.to_stored() for warning in warnings],
            "device": self.job.device,
            "threads": torch.get_num_threads(),
        }
        weights = _as_arrays(model.get_state())
        for figure in new_items:
            figure.add_to(result, influence)
        if self.job.task.must_beat_average:
            result[AVERAGE], more = judge_average(split, scale)
            influence |= more
        yield Outcome(result, influence, test.outcomes, weights, model.encoding, scale)


def _refit(
    job: Job, context: TrainingContext, epochs: Sequence[int]
) -> Generator[Pace, None, tuple[Model, list[Finding]]]:
    """From fresh weights, with `epochs` for each phase. Also returns the learner's warnings."""
    split, settings, trained = context.split, job.settings, list[Model]()
    encoding = encode_for(split, settings)
    began = reported = HERE.clock()
    for phase, (model_class, count) in enumerate(zip(job.phases, epochs, strict=True)):
        job.seed(phase, 0)
        model = model_class(encoding, settings, job.task, split.history).to(job.device)
        pretrained = trained if model_class is job.model else ()
        learner = learner_for(model, replace(context, pretrained=pretrained))
        for epoch in range(count):
            job.seed(phase, epoch + 1)
            for share in learner.epoch(epoch + 1):
                if (now := HERE.clock()) - reported >= REPORT_SECONDS:
                    done, reported = max(sum(epochs[:phase]) + epoch + share, 1e-3), now
                    progress = min(done / sum(epochs), 0.999)
                    left = (now - began) * (1 / progress - 1)
                    yield Pace(progress if job.refit_epochs else REFIT_PROGRESS, left)
            if learner.exhausted:
                break
        if not (learner.train_loss() or 0) < learner.diverged_loss:
            raise DivergedError("The loss blew up in the refit. Try a lower learning rate.")
        trained.append(model)
    return model, learner.warnings


def _refit_alone(job: Job, split: Split, compiled: bool) -> Iterator[Record]:
    """On a split that holds nothing out. Nothing is scored, so the outcome has no figures."""
    scale, began = job.task.scale(job.settings.loss, split.train.ratings), one_core_clock()
    context = TrainingContext(split, scale, job.device, compiled, chosen=dict(job.refit_choices))
    model, warnings = yield from _refit(job, context, job.refit_epochs)
    result = {
        "best_epoch": sum(job.refit_epochs),
        "train_seconds": one_core_clock() - began,
        "valid": {},
        "test": {},
        "parameters": model.parameter_count(),
        "left_out": split.left_out,
        "chosen": context.chosen,
        "warnings": [warning.to_stored() for warning in warnings],
        "device": job.device,
    }
    yield Outcome(result, {}, np.zeros(0), _as_arrays(model.get_state()), model.encoding, scale)


def _scored(steps: Generator[float, None, T], passes: int = 1) -> Generator[Pace, None, T]:
    """`passes` counts this one, and those of its size that will follow."""
    began = reported = HERE.clock()
    while True:
        try:
            done = next(steps)
        except StopIteration as end:
            return end.value
        if (now := HERE.clock()) - reported >= REPORT_SECONDS:
            yield Pace(1, (now - began) * (passes / done - 1))
            reported = now


def _as_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def _refill(tensors: Mapping[str, Tensor], arrays: Arrays, group: str) -> None:
    for name, tensor in tensors.items():
        saved = torch.tensor(arrays[f"{group}/{name}"])
        if not tensor.numel():  # it starts empty, and training settles its size
            tensor.resize_as_(saved)
        tensor.copy_(saved.view_as(tensor))
