"""A saved model before the evaluator: it is judged by what it would serve, on rows new to it."""

import hashlib
import json
from typing import Any

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError, OptionsError
from recsys_core.evaluation.evaluator import PredictionEvaluator
from recsys_core.evaluation.figures import Evaluation
from recsys_core.evaluation.imported_scores import Scored
from recsys_core.evaluation.new_items import NewItemEvaluator, has_new_item_figure
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.experiments.unseen_period import check_unseen
from recsys_core.serving.other_codes import OtherCodes
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import UNKNOWN, USER, Split, describes_items
from recsys_core.store.store import Store
from recsys_core.tasks import TASKS_BY_VALUE_KIND, Task
from recsys_core.text.finding import Finding
from recsys_core.text.runs import Imported, SavedModel

LEAST_OVERLAP = 0.5  # of the ids of the model or of the data, whichever has fewer


def score_model(
    store: Store, data: Summary, protocol: Protocol, split: Split, trained: TrainedModel
) -> Scored:
    task, features = protocol.task, trained.model.settings.features

    def as_served(own: Split) -> Split:
        return own.with_new_ids(features) if task.ranks and not task.sampled else own

    warnings = _check_task(trained.scale.task, task, data)
    parts = {"test": as_served(split.final)}
    codes = OtherCodes(trained, parts["test"].catalogue)
    warnings += _check_ids(codes)
    origin = check_unseen(store, data, protocol, split.periods, codes)
    assert split.periods and origin.ends is not None
    if origin.ends < split.periods.valid:
        parts["valid"] = as_served(split)
    else:
        dates = {"until": origin.trained_until, "first": origin.first_unseen}
        warnings.append(SavedModel.SAW_VALIDATION(**dates, option="cutoff", later="test_cutoff"))
    if lacking := [column for column, feature in codes.contexts.items() if not feature]:
        warnings.append(SavedModel.NO_CONTEXT(columns=lacking))
    evaluate = _evaluate_lists if task.ranks else _evaluate_rows
    found = {part: evaluate(codes, own, part, task, warnings) for part, own in parts.items()}
    scorer, in_context = codes if describes_items(features) else None, bool(codes.contexts)
    new_items = [
        NewItemEvaluator(own, part, task, in_context)(scorer)
        for part, own in parts.items()
        if has_new_item_figure(split, task)
    ]
    return Scored(found.get("valid"), found["test"], list(dict.fromkeys(warnings)), new_items)


def content_digest(trained: TrainedModel) -> str:
    """Of all that decides its answers, and of its date. A model and its file have the same."""
    about: list[Any] = [trained.key, trained.model.settings.to_dict(), trained.catalogue.ids]
    about += [trained.origin.ends, trained.origin.is_stated, trained.listable().tolist()]
    about += [[feature.values for feature in trained.catalogue.features]]
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for _, tensor in sorted(trained.model.get_state().items()):
        digest.update(np.ascontiguousarray(tensor.numpy()).data)
    for pairs in trained.model.history.seen, trained.exclusions.matrix("judged"):
        digest.update(np.r_[pairs.indptr, pairs.indices].astype(np.int64).data)
    return digest.hexdigest()


def _check_task(own: Task, task: Task, data: Summary) -> list[Finding]:
    """Scores that mean something else are refused. Lists are lists, however they were learned."""
    if bool(own.resampled) != bool(task.resampled):
        kinds = ["users and items", "a click table"]
        learned, has = kinds if task.resampled else kinds[::-1]
        raise InputError(f"It learned from {learned}, and this data is {has}.")
    if own.key != task.key:
        reason = f"It was trained for the {own.key} task, and this is the {task.key} task."
        if any(own.key == each.key for each in TASKS_BY_VALUE_KIND[data.value_kind]):
            raise OptionsError(reason, {"task": own.key})
        raise InputError(f"{reason} The {own.key} task does not suit this data.")
    found = []
    if own.threshold != task.threshold:
        if not task.ranks:
            reason = f"To it, {own.description}. Here {task.description}."
            raise OptionsError(reason, {"threshold": f"{own.threshold:g}"})
        found.append(SavedModel.OTHER_THRESHOLD(own=_positives(own), here=_positives(task)))
    if own.lists_repeats != task.lists_repeats:
        kind = SavedModel.LISTS_REPEATS if own.lists_repeats else SavedModel.LISTS_NO_REPEATS
        found.append(kind(option="repeat_items"))
    return found


def _positives(task: Task) -> Finding:
    limit = task.threshold
    return SavedModel.EVERY_ROW() if limit is None else SavedModel.ROWS_FROM(threshold=limit)


def _check_ids(codes: OtherCodes) -> list[Finding]:
    found, in_model = [], {"user": codes.users, "item": codes.items}
    for side, ids in codes.catalogue.ids.items():
        own, is_shared = codes.trained.catalogue.ids[side], in_model[side] != UNKNOWN
        if is_shared.sum() >= LEAST_OVERLAP * min(len(own), len(ids)):
            continue
        unmatched = np.setdiff1d(np.arange(len(own)), in_model[side])[0]
        examples = {"own": own[unmatched][:40], "theirs": ids[is_shared.argmin()][:40]}
        note = SavedModel.FEW_IDS(shared=is_shared.sum(), of=len(own), side=side, **examples)
        if not is_shared.any():
            raise InputError(str(note))
        found.append(note)
    return found


def _evaluate_lists(
    codes: OtherCodes, split: Split, part: str, task: Task, warnings: list[Finding]
) -> Evaluation:
    evaluator = RankingEvaluator(split, part, task, in_context=bool(codes.contexts))
    users = np.unique(evaluator.queries[:, USER])
    lacking = (split.user_counts[users] > 0) & ~codes.trained.can_score_users(codes.users[users])
    if part == "test" and lacking.any():
        warnings.append(SavedModel.LACKS_USERS(users=lacking.sum(), of=len(users)))
    if task.sampled:
        return evaluator.of_scores(codes.pair_scores, codes)
    return evaluator.of_lists(codes.lists(evaluator.queries, task.k, evaluator.excluded))


def _evaluate_rows(
    codes: OtherCodes, split: Split, part: str, task: Task, warnings: list[Finding]
) -> Evaluation:
    rows, targets = getattr(split, part), task.targets(split.train.ratings)
    predictions, notes = codes.predictions(rows.keys)
    own, mean = predictions.mean(dtype=float), targets.mean(dtype=float)
    warnings += notes
    if part == "test" and abs(own - mean) > targets.std():
        warnings.append(Imported.OTHER_SCALE(part=part, own=own, mean=mean))
    scale = task.scale(task.losses[0], split.train.ratings)
    return PredictionEvaluator(rows, scale, live=False).of_predictions(predictions)
