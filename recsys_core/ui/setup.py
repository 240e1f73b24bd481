"""Everything that someone has chosen. It lives in the URL, so a link reproduces it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.evaluation.ab_size import LARGEST_LIFT, MEASURE
from recsys_core.experiments.options import AUTO_SECONDS, BUDGET, FOLDS, RUN_SPECS, TRAINING_SPECS
from recsys_core.experiments.request import Request
from recsys_core.knobs.presets import OPENING, opening_data
from recsys_core.lessons.registry import LESSONS
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS, models_for, setting_specs
from recsys_core.settings import Spec, as_text, with_labels
from recsys_core.splits.protocol import EXCLUSIONS, PROTOCOL_SPECS
from recsys_core.tasks import Task


def _choice(label: str, help: str, *choices: str) -> Spec:
    return Spec(label, help, "choice", choices=choices)


# A text encoder is downloaded or read from a folder, which no link or visitor may bring about.
REQUEST_SPECS = {n: s for n, s in (TRAINING_SPECS | setting_specs()).items() if n != "text_encoder"}
SETTING_SPECS = {name: spec for name, spec in setting_specs().items() if name in REQUEST_SPECS}
SWEEPABLE = tuple(name for name in SETTING_SPECS if name not in ("features", "seed"))
VALUES_HELP = "Separate values with commas, and write layers as 128-64."
EXCLUDE_HELP = (
    "For the lists on this page and for their downloads alike. With training items left out, a "
    "list may hold held-out items, which are marked. A refitted model has trained on all of them."
)
LINK_SPECS = REQUEST_SPECS | {
    "data": Spec("Data", "The data set to train on. Add your own on the Data page.", "text"),
    "x": _choice("Horizontal axis", "Race by epoch, or by training time.", "epoch", "seconds"),
    "live": Spec("Train as I move", "Retrain whenever a control is released.", "switch"),
    "metric": Spec("Metric", "What the accuracy chart shows.", "text"),
    "before": Spec("Before", "The settings that the knobs were moved from.", "text"),
    "pinned": Spec("Pinned", "The ids of runs that stay on the charts.", "names"),
    "folds": FOLDS,
    "lift_percent": Spec(
        "Lift to see, in %", "The rise that the test should see.", "number", 0.1, 100 * LARGEST_LIFT
    ),
    "lift_in": MEASURE,
    "seconds": AUTO_SECONDS,
    "present": Spec("Present", "Hide the sidebar and enlarge the result.", "switch"),
    "view": _choice("View", "What to look at.", "user", "try", "items", "wins", "use"),
    "exclude": _choice("Leave out", EXCLUDE_HELP, *EXCLUSIONS),
    "filter": Spec("Filter", "The items that lists may hold, and their caps, as JSON.", "text"),
    "user": Spec("User", "A user's id, as it is in your data.", "text"),
    "run": Spec("Run", "The run whose model is downloaded, or scores new rows.", "text"),
    "version": _choice(
        "Model", "The run's refit, or the model that was tested.", "refit", "tested"
    ),
    "mode": _choice("Kind of sweep", "Try every combination, or search.", "grid", "tune"),
    "sweep_models": RUN_SPECS["models"],
    "vary": _choice("Vary", "The setting to sweep.", *SWEEPABLE),
    "values": Spec("Values", VALUES_HELP, "text"),
    "against": _choice("Against", "A second setting, for a heat map.", "nothing", *SWEEPABLE),
    "against_values": Spec("Its values", VALUES_HELP, "text"),
    "budget": BUDGET,
    "lesson": _choice("Lesson", "A question that real runs answer.", *LESSONS),
    "own_data": Spec("On my data", "Run the lesson on the data set that Compare has.", "switch"),
}
TIED_TO_DATA = (*PROTOCOL_SPECS, "features", "loss", "values", "against_values", "folds")
TIED_TO_DATA += ("user", "exclude", "filter", "run", "version")
TRAINING_OPTIONS = (*SETTING_SPECS, "models", "seeds", "device")


def opening_link() -> dict[str, str]:
    return {"data": opening_data()} | {name: as_text(value) for name, value in OPENING.items()}


class Setup:
    """What is absent from `values` is at its default."""

    def __init__(self, link: Mapping[str, str]) -> None:
        self.values: dict[str, Any] = {}
        self.notices: list[str] = []  # to be shown once
        for name, text in link.items():
            if name in LINK_SPECS:
                self.choose(name, text)
            else:
                self.refuse(name, f"There is no setting called {name!r}.")
        for name in ("models", "sweep_models"):
            if unknown := [model for model in self.values.get(name, ()) if model not in MODELS]:
                self.refuse(name, f"There is no model called {unknown[0]!r}.")

    def choose(self, name: str, value: Any) -> None:
        if reason := self.try_to_choose(name, value):
            self.refuse(name, reason)

    def try_to_choose(self, name: str, value: Any) -> str | None:
        """Returns why the value is refused, if it is. The earlier one then stays."""
        spec = LINK_SPECS[name]
        try:
            if value in (None, "") or (spec.kind != "text" and str(value).lower() == "auto"):
                self.values.pop(name, None)
            else:
                self.values[name] = spec.parse(name, value)
        except InputError as error:
            return with_labels(error.reason, LINK_SPECS)
        return None

    def refuse(self, name: str, reason: str) -> None:
        self.values.pop(name, None)
        self.notices.append(f"{reason[:300]} The default is used instead.")

    def forget(self, *names: str) -> None:
        self.values = {name: value for name, value in self.values.items() if name not in names}

    def leave_opening(self) -> None:
        """Its settings were chosen for its data and task, so those left untouched stay behind."""
        opening = Setup(opening_link()).values
        if all(self.values.get(name) == opening[name] for name in ("data", "task")):
            untouched = (name for name in opening if self.values.get(name) == opening[name])
            self.forget(*(name for name in untouched if name in TRAINING_OPTIONS))

    def link(self) -> dict[str, str]:
        return {name: as_text(self.values[name]) for name in LINK_SPECS if name in self.values}

    def request(self, data: Summary) -> Request:
        """Whatever does not suit the data is dropped, with a word about it."""
        kept: dict[str, Any] = {}
        request = Request.of(data, kept)
        for name in [name for name in REQUEST_SPECS if name in self.values and name != "models"]:
            try:
                trial = Request.of(data, kept | {name: self.values[name]})
                resolve(MODELS["fm"], data, trial.protocol.task, trial.chosen)
                request, kept[name] = trial, self.values[name]
            except InputError as error:
                self.refuse(name, with_labels(error.reason, LINK_SPECS))
        task = request.protocol.task
        return replace(request, models=self.models("models", task.first_race, task))

    def models(self, name: str, default: tuple[str, ...], task: Task) -> tuple[str, ...]:
        chosen = dict.fromkeys(self.values.get(name, default))
        suited = tuple(model for model in chosen if model in models_for(task))
        # A task that learns from features alone comes with the data, so nobody chose it.
        return default if chosen and not suited and "features" in task.defaults else suited
