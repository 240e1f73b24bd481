"""From what someone chose to checked plans. Whatever is refused is refused here."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from recsys_core.contract.abilities import layer_name
from recsys_core.contract.custom_model import ResumableModel
from recsys_core.contract.model import Model
from recsys_core.contract.module_model import ModuleModel
from recsys_core.contract.versions import version_of
from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import (
    ALL,
    column_of,
    feature_names,
    leaks_left_out,
    means_all,
)
from recsys_core.errors import InputError, UnavailableError
from recsys_core.experiments.options import TRAINING_SPECS
from recsys_core.registry.defaults import bytes_needed, check_available, resolve
from recsys_core.registry.models import model_class, model_key, models_for, register, setting_specs
from recsys_core.settings import Settings, Spec, as_text, parse_settings
from recsys_core.splits.protocol import PROTOCOL_SPECS, Protocol
from recsys_core.store.runs import Plan
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import counted, listed
from recsys_core.text.runs import OptionNote
from recsys_core.workers import gpu


@dataclass(frozen=True)
class Request:
    """Models to train on one protocol, with the settings that are not left on Auto."""

    data: Summary
    protocol: Protocol
    models: tuple[str, ...]
    chosen: dict[str, Any] = field(default_factory=dict)
    seeds: int = 1
    device: str = "cpu"
    asked: dict[str, Any] = field(default_factory=dict)  # the options that gave the protocol
    per_model: dict[str, dict[str, Any]] = field(default_factory=dict)  # these outrank `chosen`
    may_leave_gpu: bool = False  # nobody asked for it by name

    @classmethod
    def of(cls, data: Summary, options: Mapping[str, Any], every_model: bool = False) -> "Request":
        """Options are values or typed text, named as in `rc.compare`.

        With no models named it has the task's line-up, or `every_model` that suits.
        """
        named = _listed_models(options.get("models"))
        options = {**options, "models": None if named is None else list(named)}
        given = parse_settings(options, TRAINING_SPECS | setting_specs())
        asked = {name: given[name] for name in PROTOCOL_SPECS if name in given}
        protocol = Protocol.from_options(data, asked)
        usual = (*protocol.baselines(data), *protocol.task.line_up)
        names = given.get("models", suitable_models(data, protocol) if every_model else usual)
        if not names:
            raise InputError("Choose at least one model.")
        models = tuple(dict.fromkeys(model_key(name, protocol.task) for name in names))
        chosen = {name: given[name] for name in setting_specs() if name in given}
        device = given.get("device", "auto")
        per_model = {
            model_key(name, protocol.task): parse_settings(own, setting_specs())
            for name, own in (named or {}).items()
        }
        seeds, is_auto = given.get("seeds", 1), device == "auto"
        device = gpu.chosen_device(device)
        return cls(data, protocol, models, chosen, seeds, device, asked, per_model, is_auto)

    def chosen_for(self, model: str) -> dict[str, Any]:
        return self.chosen | self.per_model.get(model, {})

    def varied(self, model: str, settings: Mapping[str, Any]) -> "Request":
        chosen = self.chosen_for(model) | dict(settings)
        return replace(self, models=(model,), chosen=chosen, per_model={})

    def plan(self, model: str, **overrides: Any) -> Plan:
        kind, changed = model_class(model), self.chosen_for(model) | overrides
        settings = resolve(kind, self.data, self.protocol.task, changed)
        if self._has_only_leaks and not settings.get("features"):
            fields = listed([column_of(name) for name in self.data.features])
            raise InputError(
                f"Every field gives away the label: {fields}. Add columns that are known "
                "beforehand or, if one of these is, name it in features."
            )
        for name in list(changed):
            others = {other: value for other, value in changed.items() if other != name}
            if resolve(kind, self.data, self.protocol.task, others) == settings:
                changed = others
        changed = {name: settings[name] for name in settings if name in changed}
        label = self.label(model, changed)
        is_baseline = model in self.protocol.baselines(self.data) and label == kind.title
        # So that one baseline serves every comparison on this protocol.
        device = "cpu" if is_baseline or self._outgrows_gpu(kind, settings) else self.device
        check_available(kind, self.data, Settings.of(settings))
        return Plan(
            *(self.data.key, self.protocol, model, settings, changed, label, device, is_baseline),
            version=version_of(kind),
            has_own_loss=issubclass(kind, ModuleModel | ResumableModel),
        )

    def label(self, model: str, settings: Mapping[str, Any]) -> str:
        kind, specs = model_class(model), setting_specs([model])
        named = (name for name in settings if name != "seed")
        phrases = (_phrase(name, settings[name], specs[name], self.data, kind) for name in named)
        return ", ".join([kind.title, *phrases])

    @property
    def _has_only_leaks(self) -> bool:
        usual = self.protocol.task.defaults.get("features", ())
        return bool(usual) and not feature_names(self.data, usual)

    def _outgrows_gpu(self, kind: type[Model], settings: Mapping[str, Any]) -> bool:
        if self.device != "cuda" or not self.may_leave_gpu or not kind.uses_gpu:
            return False
        found, needed = gpu.for_training(), bytes_needed(kind, self.data, Settings.of(settings))
        return needed > (found.usable_bytes if found else 0)

    @property
    def device_notes(self) -> list[Finding]:
        """Where `auto` passes over a GPU, and why."""
        if self.device == "cpu":
            found = gpu.for_training() if self.may_leave_gpu else None
            return [OptionNote.GPU_FAULT(fault=found.fault)] if found and found.fault else []
        kinds, task = map(model_class, self.models), self.protocol.task
        return [
            OptionNote.OUTGROWS_GPU(model=kind.title)
            for model, kind in zip(self.models, kinds, strict=True)
            if self._outgrows_gpu(kind, resolve(kind, self.data, task, self.chosen_for(model)))
        ]

    @cached_property
    def unavailable(self) -> dict[str, str]:
        """By model, why it cannot be trained on this machine."""
        found = {}
        for model in self.models:
            try:
                self.plan(model)
            except UnavailableError as error:
                found[model] = error.reason
        return found

    def plans(self) -> list[Plan]:
        """Every model's first seed comes before any second one. Unavailable ones are skipped."""
        models = [model for model in self.models if model not in self.unavailable] or self.models
        first = {model: self.chosen_for(model).get("seed", 0) for model in models}
        plans = [self.plan(m, seed=first[m] + n) for n in range(self.seeds) for m in models]
        return list({plan.id: plan for plan in plans}.values())

    def baselines(self) -> list[Plan]:
        if self._has_only_leaks:
            return []
        plain = replace(self, chosen={}, per_model={})
        return [plain.plan(rule) for rule in self.protocol.baselines(self.data)]

    def with_baselines(self) -> list[Plan]:
        """The simple rules are always trained, as every verdict is measured from the best."""
        return list({plan.id: plan for plan in (*self.baselines(), *self.plans())}.values())

    @property
    def skipped(self) -> list[Finding]:
        return [OptionNote.SKIPPED(reason=reason) for reason in self.unavailable.values()]

    def wanted_features(self, model: str) -> tuple[str, ...]:
        """As they were written, or the default. Empty for a model that takes none."""
        if "features" not in model_class(model).uses:
            return ()
        return tuple({**self.protocol.task.defaults, **self.chosen_for(model)}.get("features", ()))

    def leak_notes(self) -> list[Finding]:
        """What the default or `all` leaves out for giving away the label."""
        asked = [wanted for wanted in map(self.wanted_features, self.models) if wanted]
        used = [feature_names(self.data, wanted) for wanted in asked if means_all(wanted)]
        if self._has_only_leaks:  # with none named, `plan` refuses
            is_named = any(feature_names(self.data, wanted) for wanted in asked)
            return [OptionNote.ONLY_LEAKS()] if is_named else []
        left = [name for name in self.data.telltale_features if any(name not in u for u in used)]
        return leaks_left_out(left)

    def unaffected_by(self, name: str) -> list[str]:
        """The models that would not notice this setting, or would put another value for it."""

        def ignores(model: str) -> bool:
            settings = resolve(model_class(model), self.data, self.protocol.task, self.chosen)
            replaced = name == "loss" and settings.get(name) != self.chosen.get(name)
            return name not in settings or (replaced and name in self.chosen)

        return [model for model in self.models if ignores(model)]

    def warnings(self) -> list[Finding]:
        """Choices that will have no effect."""
        found = self.protocol.warnings(self.data, self.asked) + self.device_notes
        found += self.leak_notes()
        for name in [*self.chosen, "seeds"] if self.seeds > 1 else self.chosen:
            models = self.unaffected_by("seed" if name == "seeds" else name)
            # A loss that a model swaps for another could be taken for a like-for-like race.
            swapped = name == "loss" and any("loss" in model_class(m).uses for m in models)
            if len(models) == len(self.models) or swapped:
                found.append(OptionNote.NO_EFFECT(option=name, models=", ".join(models)))
        for model, own in self.per_model.items():
            idle = (name for name in own if self.varied(model, {}).unaffected_by(name))
            found += [OptionNote.NO_EFFECT(option=name, models=model) for name in idle]
        return found


def suitable_models(data: Summary, protocol: Protocol) -> tuple[str, ...]:
    """Without the simple rules that the protocol has no use for."""
    idle = set(protocol.task.rules) - set(protocol.baselines(data))
    return tuple(key for key in models_for(protocol.task) if key not in idle)


def _listed_models(models: Any) -> dict[str, Mapping[str, Any]] | None:
    """By name, each with its own settings. Classes among them are registered."""
    if models is None or isinstance(models, str):
        names = parse_settings({"models": models}, TRAINING_SPECS).get("models")
        return None if names is None else {name: {} for name in names}
    if not isinstance(models, Mapping):
        given = models if np.iterable(models) else [models]
        models = dict.fromkeys(each if isinstance(each, Hashable) else str(each) for each in given)
    keys = iter(register(model for model in models if not isinstance(model, str)))
    named = {m if isinstance(m, str) else next(keys): own or {} for m, own in models.items()}
    for name, own in named.items():
        if not isinstance(own, Mapping):
            raise InputError(f"Give the settings of {name} as a dict; got {own!r}.")
    return named


def _phrase(name: str, value: Any, spec: Spec, data: Summary, model: type[Model]) -> str:
    text = as_text(value)
    if name == "layers" and (noun := layer_name(model)):
        return counted(value[0], noun) if value else f"no {noun}s"
    if name == "layers":
        return f"layers {text.replace(',', '-')}" if value else "no layers"
    if name == "features":
        text = _feature_list(value, data)
    elif name == "text_encoder":
        text = PurePath(value).name
    elif name == "bucket_size":
        text = f"{value:,}"
    phrase = spec.phrase or spec.label.lower() + " {}"
    return (phrase.removesuffix("s") if value == 1 else phrase).format(text)


def _feature_list(names: Sequence[str], data: Summary) -> str:
    if len(names) == len(data.features) > 1:
        return "all features"
    if len(names) > 2 and tuple(names) == feature_names(data, [ALL]):
        return f"all features but {listed([column_of(n) for n in data.telltale_features], 3)}"
    return " + ".join(map(column_of, names))
