"""The metrics. Every file here is read, so a new one needs only its name in a task's `metrics`."""

from importlib import import_module
from pkgutil import iter_modules

from recsys_core.metrics.metric import Estimate, Metric, describe, direction, mean_of, measure

__all__ = ["Estimate", "Metric", "describe", "direction", "mean_of", "measure"]

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
