"""Matrix factorization with no factors."""

from recsys_core.contract.model import Card
from recsys_core.models.mf import MatrixFactorization
from recsys_core.settings import Settings


class Biases(MatrixFactorization):
    title = "Biases"
    summary = "The average, plus how generous the user is and how good the item is. The baseline."
    equation = r"\hat y = \mu + b_u + b_i"
    page_card = Card(
        family="Simple rules",
        plainly="goes by each user's and item's average",
        worth_trying="Always: a model that cannot beat it has learned no tastes.",
        diagram=(("biases",),),
    )
    uses = MatrixFactorization.uses - {"factors"}
    defaults = {"learning_rate": 0.003}
    task_defaults = {}

    @classmethod
    def width(cls, settings: Settings) -> int:
        return 0
