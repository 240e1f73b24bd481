from recsys_core.metrics import Estimate, Metric, describe, direction, mean_of  # noqa: F401
