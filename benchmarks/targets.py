"""Figures beside the project's targets for them. The docs give the figures alone."""

import json
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    work: str
    figure: float
    most: float
    unit: str


def marked(target: str, is_met: bool) -> str:
    return target if is_met else f"{target} (missed)"


def with_targets(figures: object, targets: Iterable[Target]) -> str:
    lines = [json.dumps(figures, indent=2), "", "| Measure | Figure | At most |", "|---|---|---|"]
    for each in targets:
        most = marked(f"{each.most:g}{each.unit}", each.figure <= each.most)
        lines.append(f"| {each.work} | {each.figure:.3g}{each.unit} | {most} |")
    return "\n".join(lines)
