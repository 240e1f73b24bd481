"""What a knob's value means for these models and this data."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recsys_core.contract.abilities import as_used, layer_count, layer_name, pretraining
from recsys_core.contract.model import Model
from recsys_core.data.feature_choice import column_of
from recsys_core.data.schema import FieldType
from recsys_core.experiments.leaderboard import best_rule
from recsys_core.knobs.changes import effect_of, value_text
from recsys_core.knobs.positions import Knob
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class
from recsys_core.settings import MAX_LAYERS, Settings
from recsys_core.splits.hashing import buckets, fingerprints
from recsys_core.splits.protocol import Protocol
from recsys_core.store.datasets import DatasetStore
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.text.nouns import Nouns, nouns_for
from recsys_core.text.phrases import counted
from recsys_core.training.optimizers import learning_rates

BUCKETS_SHOWN, TITLES_SHOWN = 5, 3
PLAIN_WORDS = {
    "factors": "Detail per {}",
    "layers": "Size of the neural network",
    "learning_rate": "Size of each learning step",
    "bucket_size": "Less memory, by sharing it",
}


class Note(NamedTuple):
    text: str = ""  # short enough to stand under the knob
    details: tuple[str, ...] = ()  # for its help


def plain_words(knob: Knob) -> str:
    data = knob.request.data
    each = nouns_for(data.name) if data.schema.has(FieldType.ID) else None
    return PLAIN_WORDS[knob.name].format(f"{each.user} and {each.item}" if each else "category")


def note_on(knob: Knob, store: Store, runs: Mapping[str, Run]) -> Note:
    if not knob.values:
        return Note("No effect on any chosen model.")
    own = NOTES[knob.name](knob, store, runs) if knob.name in NOTES else Note()
    idle = [_title(model) for model in knob.request.models if model not in knob.values]
    parts = [own.text, f"No effect on {', '.join(idle)}." if idle else ""]
    each = [
        f"{_title(model)} {value_text(value)}"
        for model, value in knob.values.items()
        if not (knob.name == "layers" and layer_name(model_class(model)))  # `own` has those
    ]
    if each and len(set(knob.values.values())) > 1:
        parts.insert(0, f"{', '.join(each)}.")
    return own._replace(text=" ".join(filter(None, parts)))


def _layers(knob: Knob, store: Store, runs: Mapping[str, Run]) -> Note:
    """Layers that have no widths are counted, and the details say how."""
    counted = {
        kind: layer_count(value)
        for model, value in knob.values.items()
        if layer_name(kind := model_class(model))
    }
    parts = [f"{kind.title} has {_count(n, layer_name(kind))}." for kind, n in counted.items()]
    details = [
        f"{kind.title}: one number up to {MAX_LAYERS} counts its {layer_name(kind)}s. Widths "
        f"count as one each, so 64-32 is {_count(2, layer_name(kind))}, as wide as the factors."
        for kind in counted
    ]
    return Note(" ".join(parts), (*details, *_whether_layers_help(knob, store, runs)))


def _count(number: int, name: str) -> str:
    return counted(number, name) if number else f"no {name}s"


def _whether_layers_help(knob: Knob, store: Store, runs: Mapping[str, Run]) -> list[str]:
    """Of the layers tried so far, against none."""
    metric, found = knob.request.protocol.task.metric, dict[str, list[str]]()
    sign = direction(metric)
    for model, scores in knob.scores(runs).items():
        if () not in scores or len(scores) < 2:
            continue
        distinct = {as_used(model_class(model), knob.name, stop): stop for stop in scores}
        without, *tried = (knob.seeds(model, stop, runs) for stop in distinct.values())
        effects = [effect_of(store, without, seeds, len(tried)) for seeds in tried]
        gains = [sign * each.now for each in effects if each and each.gain > 0]
        baseline = best_rule(store.runs(plan.id for plan in knob.request.baselines()))
        if not gains:
            sentence = "No layers tried so far help {} here."
        elif baseline and max(gains) < sign * baseline.result["valid"][metric]:
            sentence = "Layers help {}, but not enough to beat the baseline."
        else:
            sentence = "Layers help {} here."
        if all(effects):
            found.setdefault(sentence, []).append(_title(model))
    return [sentence.format(", ".join(titles)) for sentence, titles in found.items()]


def _rates(knob: Knob, store: Store, runs: Mapping[str, Run]) -> Note:
    """The knob is the highest rate. Some models train a part, or a phase, at a share of it."""
    lines = {}
    for plan in knob.plans:
        model, settings = model_class(plan.model), Settings.of(plan.settings)
        earlier = (_phase(kind, settings) for kind in pretraining(model, settings))
        start = " and ".join(dict.fromkeys(earlier))
        rates = _phase(model, settings)
        if start:
            lines[plan.model] = f"{model.title} pre-trains at {start}, then {rates}."
        elif rates != value_text(settings.learning_rate):
            lines[plan.model] = f"{model.title}: {rates}."
    return Note(details=tuple(lines.values()))


def _phase(model: type[Model], settings: Settings) -> str:
    embeddings, others = map(value_text, learning_rates(model, settings))
    name = "layers" if model.takes("layers") and settings.layers else "other weights"
    return embeddings if embeddings == others else f"embeddings {embeddings}, {name} {others}"


def _buckets(knob: Knob, store: Store, runs: Mapping[str, Run]) -> Note:
    request, size = knob.request, knob.stops[knob.position]
    if not request.data.schema.has(FieldType.ID):
        return _hashed_fields(knob, store, size)
    if not size:
        return Note(details=("Every user and item has an embedding of its own.",))
    nouns = nouns_for(request.data.name)
    return collisions(store.datasets, request.data.key, request.protocol, size, nouns)


def _hashed_fields(knob: Knob, store: Store, size: int | None) -> Note:
    if not size:
        return Note(details=("Every category has an embedding of its own.",))
    counts = _trained_values(store.datasets, knob.request.data.key, knob.request.protocol)
    used = knob.plans[0].settings["features"]
    hashed = {name: count for name, count in counts.items() if count > size and name in used}
    if not hashed:
        return Note(f"No field has more than {size:,} categories, so none is hashed.")
    lines = tuple(f"{column_of(name)}: {count:,} values" for name, count in hashed.items())
    fields = f"{len(hashed)} fields have" if len(hashed) > 1 else "1 field has"
    return Note(f"{fields} more than {size:,} categories, which share buckets.", lines)


@lru_cache(maxsize=4)
def _trained_values(datasets: DatasetStore, dataset: str, protocol: Protocol) -> dict[str, int]:
    split = datasets.split(dataset, protocol)
    return {
        f.name: len(np.unique(split.train.keys[:, split.catalogue.key_column(f)]))
        for f in split.catalogue.features
        if not f.is_number
    }


@lru_cache(maxsize=64)
def collisions(
    datasets: DatasetStore, dataset: str, protocol: Protocol, size: int, nouns: Nouns
) -> Note:
    """The details are the best-known titles that share a bucket."""
    split = datasets.split(dataset, protocol)
    users, items = (buckets(prints, size) for prints in _fingerprints(datasets, dataset))
    lines: list[str] = []
    by_popularity = np.argsort(-split.item_counts, kind="stable")
    in_order = items[by_popularity]
    _, firsts, counts = np.unique(in_order, return_index=True, return_counts=True)
    for first in np.sort(firsts[counts > 1])[:BUCKETS_SHOWN]:
        shared = by_popularity[in_order == in_order[first]]
        rest = f" + {len(shared) - TITLES_SHOWN:,} more" if len(shared) > TITLES_SHOWN else ""
        lines.append(" + ".join(split.catalogue.titles[n] for n in shared[:TITLES_SHOWN]) + rest)
    each = [len(codes) / len(np.unique(codes)) for codes in (items, users)]
    many = [f"{count:,.{0 if count >= 10 else 1}f}" for count in each]
    both = f"About {many[0]} {nouns.item}s or {many[1]} {nouns.user}s share a bucket."
    return Note(f"{many[0]} {nouns.item}s to a bucket.", (both, *(f"In one: {x}" for x in lines)))


@lru_cache(maxsize=2)
def _fingerprints(datasets: DatasetStore, dataset: str) -> list[np.ndarray]:
    catalogue = datasets.catalogue(dataset)
    return [fingerprints(ids) for ids in (catalogue.user_ids, catalogue.item_ids)]


def _title(model: str) -> str:
    return model_class(model).title


NOTES: dict[str, Callable[[Knob, Store, Mapping[str, Run]], Note]] = {
    "layers": _layers,
    "learning_rate": _rates,
    "bucket_size": _buckets,
}
