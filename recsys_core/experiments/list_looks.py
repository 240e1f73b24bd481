"""How the test lists of some runs look: what their figures went by, and what is no product."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from recsys_core.evaluation.figures import PURCHASES
from recsys_core.evaluation.looks import LOOKS, NON_PRODUCTS
from recsys_core.store.runs import Run
from recsys_core.text.finding import Finding
from recsys_core.text.lists import Looks, NoProduct


class NonProduct(NamedTuple):
    item: str
    title: str
    lists: float  # the share that hold it, in the run that lists it most


@dataclass(frozen=True, eq=False)
class ListLooks:
    """Runs of earlier releases, and those of other tasks, have recorded none of this."""

    runs: Sequence[tuple[str, Run]]  # with their labels

    @cached_property
    def _about(self) -> dict[str, Any]:
        """It is the same for every run under one protocol."""
        return next((run.result[LOOKS] for _, run in self.runs if LOOKS in run.result), {})

    @property
    def column(self) -> str | None:
        """The one that look-alikes went by. None if nothing describes items."""
        return self._about.get("column")

    @property
    def best_sellers(self) -> int | None:
        """How many items are."""
        return self._about.get("best_sellers")

    @cached_property
    def non_products(self) -> list[NonProduct]:
        """The most often listed come first."""
        found = (each for _, run in self.runs for each in run.result.get(NON_PRODUCTS, ()))
        most: dict[str, NonProduct] = {}
        for each in sorted(found, key=lambda each: -each["lists"]):
            most.setdefault(each["item"], NonProduct(each["item"], each["title"], each["lists"]))
        return list(most.values())

    def terms(self) -> Iterator[Finding]:
        """What the figures mean on this data."""
        if self.column:
            yield Looks.BY_COLUMN(column=self.column)
        if self.best_sellers:
            yield Looks.BEST_SELLERS(items=self.best_sellers)

    @property
    def notes(self) -> list[str]:
        """For the leaderboard."""
        some, users = self._about.get("compared_users"), self._about.get("users")
        sampled = [str(Looks.SAMPLED(some=some, of=users))] if some and some != users else []
        return [*sampled, " ".join(map(str, self.on_non_products()))]

    def on_non_products(self) -> Iterator[Finding]:
        if not (found := self.non_products):
            return
        named = [NoProduct.ITEM(title=e.title, share=_percent(e.lists)) for e in found]
        yield NoProduct.ON_TEST(items=named)
        ids = [each.item for each in found]
        share, label = max((_share_of_value(run), label) for label, run in self.runs)
        if share > 0:
            yield NoProduct.VALUE(items=ids, share=_percent(share), run=label)
        yield NoProduct.REMEDY(items=ids, python=str(ids), words=shlex.quote(",".join(ids)))


def _share_of_value(run: Run) -> float:
    theirs = sum(each.get("value", 0) for each in run.result.get(NON_PRODUCTS, ()))
    if theirs <= 0:
        return 0.0
    mean = run.result["test"][f"value@{run.plan.protocol.task.k}"]
    return theirs / (mean * run.result[PURCHASES]["users"])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"
