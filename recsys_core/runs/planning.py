"""From what someone chose to checked plans. Whatever is refused is refused here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from recsys_core.data.dataset import Summary
from recsys_core.data.problem import PROBLEM_SPECS, Problem, pose
from recsys_core.errors import InputError, TrainingError
from recsys_core.models import BASELINES, DEFAULT_LINE_UPS, MODELS, check_model
from recsys_core.models.base import Model
from recsys_core.models.variants import VARIANTS
from recsys_core.models.versions import version_of
from recsys_core.runs.options import TRAINING_SPECS
from recsys_core.runs.plan import Plan
from recsys_core.settings import SPECS, as_text, parse_settings
from recsys_core.training.job import Job, check_memory, resolve

PHRASES = {
    "factors": "{} factors",
    "learning_rate": "rate {}",
    "bucket_size": "{} buckets",
    "features": "with {}",
    "epochs": "{} epochs",
    "batch_size": "batch {}",
    "l2": "L2 {}",
    "negatives": "{} negatives",
    "activation": "{}",
    "optimizer": "{}",
    "loss": "{} loss",
}


def model_class(key: str) -> type[Model]:
    return MODELS.get(key) or VARIANTS[key]


def is_current(plan: Plan) -> bool:
    """Whether the model's code is still what this run was planned with."""
    return plan.version == version_of(model_class(plan.model))


def job_of(plan: Plan) -> Job:
    if not is_current(plan):
        raise TrainingError(
            f"The code of {plan.model} has changed since this run was asked for. Restart Recsys "
            "Arena if it was running then, and train the model again."
        )
    return Job.of(model_class(plan.model), plan.settings, plan.problem, plan.device)


@dataclass(frozen=True)
class Request:
    """Models to train on one problem, with the settings that are not left on Auto."""

    data: Summary
    problem: Problem
    models: tuple[str, ...]
    chosen: dict[str, Any] = field(default_factory=dict)
    seeds: int = 1
    device: str = "cpu"
    ignored: tuple[str, ...] = ()  # options that this task or split has no use for

    @classmethod
    def of(cls, data: Summary, options: Mapping[str, Any]) -> "Request":
        """Options are values or typed text, named as in `rc.compare`."""
        given = parse_settings(options, TRAINING_SPECS)
        problem = pose(data, {name: given[name] for name in given.keys() & PROBLEM_SPECS})
        names = given.get("models", DEFAULT_LINE_UPS[problem.task])
        if not names:
            raise InputError("Choose at least one model.")
        models = tuple(dict.fromkeys(check_model(name, problem.task) for name in names))
        chosen = {name: given[name] for name in SPECS if name in given}
        device = _device(given.get("device", "auto"))
        ignored = tuple(name for name in given if name in problem.unused_options)
        return cls(data, problem, models, chosen, given.get("seeds", 1), device, ignored)

    def varied(self, model: str, settings: Mapping[str, Any]) -> "Request":
        return replace(self, models=(model,), chosen=self.chosen | dict(settings))

    def plan(self, model: str, **overrides: Any) -> Plan:
        kind, changed = model_class(model), self.chosen | overrides
        settings = resolve(kind, self.data, self.problem, changed)
        for name in list(changed):
            others = {other: value for other, value in changed.items() if other != name}
            if resolve(kind, self.data, self.problem, others) == settings:
                changed = others
        changed = {name: settings[name] for name in settings if name in changed}
        label = ", ".join([kind.title, *_phrases(changed, self.data)])
        is_baseline = model == BASELINES[self.problem.task] and label == kind.title
        # So that one baseline serves every comparison on this problem.
        device = "cpu" if is_baseline else self.device
        plan = Plan(
            *(self.data.key, self.problem, model, settings, changed, label, device, is_baseline),
            version=version_of(kind),
        )
        check_memory(kind, self.data, job_of(plan).settings)
        return plan

    def plans(self) -> list[Plan]:
        """Every model's first seed comes before any second one."""
        first = self.chosen.get("seed", 0)
        plans = [self.plan(m, seed=first + n) for n in range(self.seeds) for m in self.models]
        return list({plan.id: plan for plan in plans}.values())

    def baseline(self) -> Plan:
        return replace(self, chosen={}).plan(BASELINES[self.problem.task])

    def with_baseline(self) -> list[Plan]:
        """The baseline is always trained, as every verdict is measured from it."""
        return list({plan.id: plan for plan in (self.baseline(), *self.plans())}.values())

    def unaffected_by(self, name: str) -> list[str]:
        """The models that would not notice this setting, or would put another value for it."""

        def ignores(model: str) -> bool:
            settings = resolve(model_class(model), self.data, self.problem, self.chosen)
            replaced = name == "loss" and settings.get(name) != self.chosen.get(name)
            return name not in settings or (replaced and name in self.chosen)

        return [model for model in self.models if ignores(model)]

    def warnings(self, spell: Callable[[str], str] = str) -> list[str]:
        """Choices that will have no effect. `spell` names them as the interface does."""
        found = [f"{spell(name)} has no effect on this task and split." for name in self.ignored]
        for name in [*self.chosen, *["seeds"] * (self.seeds > 1)]:
            models = self.unaffected_by("seed" if name == "seeds" else name)
            # A loss that a model swaps for another could be taken for a like-for-like race.
            swapped = name == "loss" and any("loss" in model_class(m).uses for m in models)
            if len(models) == len(self.models) or swapped:
                found.append(f"{spell(name)} has no effect on {', '.join(models)}.")
        return found


def _device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device here.", "device", ["auto", "cpu"])
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"


def _phrases(changed: Mapping[str, Any], data: Summary) -> list[str]:
    return [_phrase(name, value, data) for name, value in changed.items() if name != "seed"]


def _phrase(name: str, value: Any, data: Summary) -> str:
    text = as_text(value)
    if name == "layers":
        return f"layers {text.replace(',', '-')}" if value else "no layers"
    if name == "features":
        text = _feature_list(value, data)
    elif name == "bucket_size":
        text = f"{value:,}"
    phrase = PHRASES.get(name, SPECS[name].label.lower() + " {}")
    return (phrase.removesuffix("s") if value == 1 else phrase).format(text)


def _feature_list(names: Sequence[str], data: Summary) -> str:
    if len(names) == len(data.features) > 1:
        return "all features"
    return " + ".join(name.partition(".")[2] for name in names)
