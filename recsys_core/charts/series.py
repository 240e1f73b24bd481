"""One line of a leaderboard as a curve: its points, its look and its name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from recsys_core.charts.colours import run_colours
from recsys_core.experiments.curve_metrics import with_common_loss
from recsys_core.experiments.leaderboard import Entry
from recsys_core.metrics import direction
from recsys_core.registry.models import MODELS
from recsys_core.store.runs import Plan
from recsys_core.store.store import Curve
from recsys_core.training.losses import LOSS_LABELS

# Colour is the model's, so further runs of one model are told apart by these.
DASHES = ("solid", "dashdot", "dot", "longdash", "longdashdot")


@dataclass(frozen=True)
class Series:
    key: str
    label: str
    name: str  # short, for the end of its line
    colour: str
    role: str
    dash: str
    loss: str  # of training. Only runs with the same one share an axis
    ranks: bool
    points: Curve  # over several seeds: means, each with a `NAME_range`
    best_epoch: float | None
    diverged: bool
    active: bool  # so more points may come


def series_of(entries: Sequence[Entry], colour_by_run: bool = False) -> list[Series]:
    """`colour_by_run` is for where runs of one model are what is compared, as in a lesson."""
    found, drawn = [], Counter[str]()
    colours = run_colours([entry.model for entry in entries], colour_by_run)
    for entry, colour in zip(entries, colours, strict=True):
        if entry.role == "before":
            dash = "dash"
        else:
            turn = max(drawn[entry.model], 1 if entry.role == "pinned" else 0)
            dash, drawn[entry.model] = DASHES[turn % len(DASHES)], turn + 1
        name = _name(entry, [other for other in entries if other.model == entry.model])
        plan = entry.runs[0].plan
        look = colour, entry.role, dash, loss_kind(plan), plan.protocol.task.ranks
        state = entry.diverged, any(run.active for run in entry.runs)
        found.append(Series(entry.key, entry.label, name, *look, *_points(entry), *state))
    return found


def loss_kind(plan: Plan) -> str:
    settings = plan.settings
    if plan.has_own_loss:
        return f"{plan.label_parts[0]}'s own loss"
    name = settings.get("loss", plan.protocol.task.losses[0])
    if name == "softmax":
        size, block = settings["batch_size"], getattr(MODELS.get(plan.model), "softmax_rows", None)
        return f"{LOSS_LABELS[name]}, {min(size, block or size):,} items"
    if name == "cross-entropy" and "negatives" in settings:
        return f"{LOSS_LABELS[name]}, {settings['negatives']} negatives"
    return LOSS_LABELS[name]


def _name(entry: Entry, same_model: Sequence[Entry]) -> str:
    """The model, and only what tells this run from its others."""
    plan = entry.runs[0].plan
    title, *phrases = plan.label_parts
    if plan.is_imported or any(run.name for run in entry.runs):
        return entry.label
    if len(same_model) == 1 and entry.role != "before":
        return title
    if entry.role in ("now", "before"):
        return f"{title} {entry.role}"
    shared = set.intersection(*(set(other.runs[0].plan.label_parts) for other in same_model))
    own = [phrase for phrase in phrases if phrase not in shared]
    return ", ".join([title, *own]) if own else f"{title} {entry.role}".strip()


def _points(entry: Entry) -> tuple[Curve, float | None]:
    """And the best epoch."""
    curves = [with_common_loss(entry.runs[0].plan, curve) for curve in entry.curves]
    seeds = list(zip(entry.runs, curves, strict=True))
    done = [curve for run, curve in seeds if run.finished]
    if len(done) < 2:
        run, points = max(seeds, key=lambda seed: (seed[0].finished, len(seed[1])))
        return points, run.result.get("best_epoch")
    points, metric = _over_seeds(done), entry.runs[0].plan.protocol.task.metric
    return points, max(points, key=lambda point: direction(metric) * point[metric])["epoch"]


def _over_seeds(curves: Sequence[Curve]) -> Curve:
    """Up to the last epoch that every seed reached, so that the mean is always of the same runs."""
    whole = [[point for point in curve if float(point["epoch"]).is_integer()] for curve in curves]
    merged = []
    for points in zip(*whole, strict=False):
        mean = {"phase": points[0]["phase"], "epoch": points[0]["epoch"]}
        for name in points[0].keys() - mean.keys():
            values = [point[name] for point in points if point.get(name) is not None]
            if values:
                mean |= {name: fmean(values), f"{name}_range": (min(values), max(values))}
        merged.append(mean)
    return merged
