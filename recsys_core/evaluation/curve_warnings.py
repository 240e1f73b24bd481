"""What a finished run's curve says about it, in a few plain words."""

from collections.abc import Mapping, Sequence
from statistics import median_high
from typing import Any

from recsys_core.metrics import direction
from recsys_core.text.finding import Finding
from recsys_core.text.runs import Flag

# Shares of the best validation score. Changes below these are within a curve's usual wobble.
CLEAR_DECLINE = 0.005
CLEAR_GAIN = 0.001
RECENT_EPOCHS = 3
BLOWN_UP = 3  # times the lowest training loss before it


def has_blown_up(curve: Sequence[Mapping[str, Any]]) -> bool:
    """For a run that went wild without reaching the loss at which training gives up."""
    last_phase = [point for point in curve if point["phase"] == curve[-1]["phase"]]
    losses = [point["train_loss"] for point in last_phase if point["train_loss"]]
    return len(losses) > 1 and losses[-1] > max(BLOWN_UP * min(losses), losses[0]) > 0


def flags(
    curve: Sequence[Mapping[str, Any]],
    best_epoch: int | None,
    settings: Mapping[str, Any],
    metric: str,
    seed_noise: float = 0.0,
) -> list[Finding]:
    """Only whole epochs of the last phase count. They are numbered as on the curve.

    A fall is no sign of anything while another seed would move the score as much.
    """
    if not curve or "epochs" not in settings:
        return []
    points = {
        int(point["epoch"]): point
        for point in curve
        if point.get("phase") == curve[-1].get("phase")
        and float(point["epoch"]).is_integer()
        and point.get(metric) is not None
    }
    if best_epoch not in points:
        return []
    scores = {epoch: direction(metric) * point[metric] for epoch, point in points.items()}
    best, last = scores[best_epoch], max(points)
    # The median, so that one bad epoch is not taken for a trend.
    later = [score for epoch, score in scores.items() if epoch > best_epoch][-RECENT_EPOCHS:]
    if later and best - median_high(later) > max(CLEAR_DECLINE, seed_noise) * abs(best):
        then, now = (points[epoch].get("train_loss") for epoch in (best_epoch, last))
        if then is not None and now is not None and now < then:
            return [Flag.OVERFITS(epoch=best_epoch)]
        return [Flag.GETS_WORSE(epoch=best_epoch)]
    ran_out = len(points) >= settings["epochs"]
    if ran_out and best_epoch >= last - (len(points) > RECENT_EPOCHS):
        earlier = [score for epoch, score in scores.items() if epoch <= last - RECENT_EPOCHS]
        before = max(earlier, default=scores[min(points)])
        lately = median_high(
            score for epoch, score in scores.items() if epoch > last - RECENT_EPOCHS
        )
        if (lately if earlier else best) - before > CLEAR_GAIN * abs(best):
            return [Flag.IMPROVING()]
    return []
