"""A factorization machine with no factors."""

from recsys_core.contract.model import Card
from recsys_core.models.fm import FactorizationMachine
from recsys_core.settings import Settings


class LogisticRegression(FactorizationMachine):
    title = "Logistic regression"
    summary = "One weight for each value of each field, added up. The baseline on a click table."
    equation = r"\hat y = w_0 + \sum_i w_i x_i"
    page_card = Card(
        family="Simple rules",
        plainly="adds up one weight for each clue",
        worth_trying=(
            "On a click table: a model that cannot beat it has found no pair that matters."
        ),
        diagram=(("biases",),),
    )
    tasks = ("like",)
    uses = FactorizationMachine.uses - {"factors", "negatives", "loss"}
    defaults = {"learning_rate": 0.01, "l2": 0.01}
    task_defaults = {}

    @classmethod
    def width(cls, settings: Settings) -> int:
        return 0
