"""The signs that a new export is broken."""

from recsys_core.retraining.checks import ids, periods, values
from recsys_core.retraining.export import Export
from recsys_core.text.finding import Finding


def faults_of(export: Export) -> list[Finding]:
    return [*periods.faults(export), *ids.faults(export), *values.faults(export)]
