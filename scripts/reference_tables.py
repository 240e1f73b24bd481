"""Write the tables of docs/reference/options.md from the options' declarations.

python -m scripts.reference_tables

A table stands between the comments `<!-- table: NAME -->` and `<!-- end of table -->`.
"""

from collections.abc import Mapping
from pathlib import Path

from recsys_core.data.read_options import READ_SPECS
from recsys_core.experiments.options import AUTO_SECONDS, BUDGET, FOLDS, RUN_SPECS
from recsys_core.registry.models import setting_specs
from recsys_core.settings import SPECS, Spec, as_text
from recsys_core.splits.protocol import PROTOCOL_SPECS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "options.md"


def table(specs: Mapping[str, Spec]) -> str:
    names = ["Name", "Meaning", "Values"]
    if any(spec.search for spec in specs.values()):
        names.append("Tuning tries")
    rows = [names, ["---"] * len(names)]
    rows += [[f"`{name}`", spec.help, values(spec), tried(spec)] for name, spec in specs.items()]
    return "\n".join(f"| {' | '.join(row[: len(names)])} |" for row in rows)


def values(spec: Spec) -> str:
    """Empty for text and names, whose meaning says what they take."""
    if spec.choices:
        return ", ".join(f"`{choice}`" for choice in spec.choices)
    if spec.kind in ("text", "names"):
        return ""
    if spec.kind in ("switch", "widths"):
        return spec.allowed
    allowed = span(spec.low, spec.high)
    return f"{allowed}, or off" if spec.can_be_off else allowed


def tried(spec: Spec) -> str:
    if spec.search and spec.kind in ("whole", "number"):
        return span(*spec.search)
    return ", ".join(f"`{as_text(choice)}`" for choice in spec.search)


def span(least: float, most: float) -> str:
    return f"{least:,.10g} to {most:,.10g}"


def shared_tables() -> dict[str, str]:
    """Those that no new model, file format or metric changes."""
    lengths = {"folds": FOLDS, "auto(seconds=)": AUTO_SECONDS, "tune(seconds=)": BUDGET}
    return {
        "reading": table(READ_SPECS),
        "protocol": table(PROTOCOL_SPECS),
        "comparison": table(RUN_SPECS | lengths),
        "shared settings": table(SPECS),
    }


def own_settings_table() -> dict[str, str]:
    own = {name: spec for name, spec in setting_specs().items() if name not in SPECS}
    return {"own settings": table(own)}


def with_tables(page: str, tables: Mapping[str, str]) -> str:
    for name, rows in tables.items():
        start, end = f"<!-- table: {name} -->", "<!-- end of table -->"
        before, rest = page.split(start)
        page = f"{before}{start}\n\n{rows}\n\n{end}{rest.split(end, 1)[1]}"
    return page


if __name__ == "__main__":
    every_table = shared_tables() | own_settings_table()
    PAGE.write_text(with_tables(PAGE.read_text("utf-8"), every_table), "utf-8")
