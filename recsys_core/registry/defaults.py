"""A model's settings with each Auto resolved, and whether this machine can train it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recsys_core import machine
from recsys_core.contract.abilities import (
    AdaptsDefaults,
    DescribesItems,
    NeedsTimes,
    TakesSoftmax,
    as_used,
)
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.fast_paths import offers
from recsys_core.contract.model import Model, Size, own_settings
from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import feature_names, item_feature_names
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError, UnavailableError
from recsys_core.files import readable_size
from recsys_core.settings import SPECS, Settings, parse_settings
from recsys_core.splits.text_encoder import MISSING, can_encode, encoder_name
from recsys_core.tasks import Task

# Models are tuned with Adam. The other optimisers need steps of another size altogether.
OPTIMIZER_DEFAULTS: dict[str, dict[str, Any]] = {
    "adagrad": {"learning_rate": 0.05},
    "sgd": {"learning_rate": 0.1, "batch_size": 32},
}
STEPS_PER_EPOCH = 80
LARGEST_BATCH = 8192
USABLE_MEMORY_SHARE = 0.7
EMBEDDING_ADVICE = "Use fewer factors, narrower layers, a smaller batch or a smaller bucket size."


def resolve(
    model: type[Model], data: Summary, task: Task, chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """The value of each setting that the model uses: as chosen, or its default for this data."""
    defaults = model.defaults | model.task_defaults.get(task.key, {})
    if issubclass(model, AdaptsDefaults):
        defaults |= model.defaults_for(data, task, chosen)
    shared = parse_settings({name: defaults[name] for name in defaults.keys() & SPECS})
    values = {"loss": task.losses[0], **shared, **task.defaults}
    own = {
        name: setting.spec.parse(name, chosen.get(name, defaults.get(name, setting.default)))
        for name, setting in own_settings(model).items()
    }
    encoder = chosen.get("text_encoder", "")
    chosen = {name: value for name, value in chosen.items() if name in model.uses}
    if (loss := chosen.pop("loss", values["loss"])) not in task.losses:
        losses = " or ".join(task.losses)
        raise InputError(f"loss must be {losses} for the {task.key} task; got {loss!r}.")
    # A model with a loss of its own is told the setting, and does with it what it will.
    has_sides = issubclass(model, TakesSoftmax) and offers(model, "softmax_vectors")
    lacks_softmax = issubclass(model, EmbeddingModel) and not has_sides
    values["loss"] = task.losses[0] if loss == "softmax" and lacks_softmax else loss
    if divisor := task.l2_divisors.get(loss):
        values["l2"] = values.get("l2", 0) / divisor
    settings = Settings.of(
        values | OPTIMIZER_DEFAULTS.get(chosen.get("optimizer", ""), {}) | chosen
    )
    draws_negatives = task.ranks and settings.loss != "softmax"
    if "batch_size" not in chosen | model.defaults and settings.optimizer != "sgd":
        merged = data.repeated_rows if task.merges_repeats(data.value_kind) else 0
        rows = 0.8 * (data.rows - merged) * (1 + settings.negatives if draws_negatives else 1)
        largest = LARGEST_BATCH
        if settings.loss == "softmax":
            kind = model if issubclass(model, TakesSoftmax) else TakesSoftmax
            largest = kind.largest_softmax_batch
        size = 2 ** round(math.log2(max(1, rows / STEPS_PER_EPOCH)))
        settings = replace(settings, batch_size=min(max(size, 16), largest))
    if "features" in task.defaults and not settings.features:
        raise InputError("A click table has no ids to learn from, so choose at least one field.")
    named = item_feature_names if issubclass(model, DescribesItems) else feature_names
    settings = replace(settings, features=named(data, settings.features))
    used = task.settings_of(model) - (set() if draws_negatives else {"negatives"})
    has_text = "features" in used and any(
        data.features[name] == FieldType.TEXT for name in settings.features
    )
    if has_text and (encoder := encoder_name(encoder)):  # or else it is no part of the run's id
        settings, used = replace(settings, text_encoder=encoder), used | {"text_encoder"}
    return {n: as_used(model, n, getattr(settings, n)) for n in SPECS if n in used} | own


def size_of(data: Summary, settings: Settings) -> Size:
    buckets, ids, id_rows = settings.bucket_size, data.schema.ids, 0
    for name, count in data.id_counts.items():  # a category is hashed only if that saves rows
        id_rows += buckets if buckets and (name in ids or count > buckets) else count
    return Size(data.users, data.items, data.rows, id_rows, 2 + len(settings.features))


def bytes_needed(model: type[Model], data: Summary, settings: Settings) -> int:
    return model.bytes_to_train(size_of(data, settings), settings)


def check_available(model: type[Model], data: Summary, settings: Settings) -> None:
    if issubclass(model, NeedsTimes) and not data.has_time:
        raise UnavailableError(
            f"{model.title} learns what people take next, and this data has no times. Load it "
            "with a time column."
        )
    if issubclass(model, DescribesItems) and not settings.features:
        raise UnavailableError(
            f"{model.title} ranks by what items are, and this data does not say. Load it with "
            "titles or descriptions, or with an item table."
        )
    if settings.text_encoder and not can_encode():
        raise UnavailableError(MISSING)
    needed = bytes_needed(model, data, settings)
    usable = USABLE_MEMORY_SHARE * machine.memory_bytes()
    if needed > usable:
        usual = EMBEDDING_ADVICE if issubclass(model, EmbeddingModel) else ""
        advice = model.page_card.memory_advice.format(items=data.items) or usual
        raise UnavailableError(
            f"{model.title} would need about {readable_size(needed)} of memory, and "
            f"{readable_size(usable)} is usable here. {advice}"
        )
