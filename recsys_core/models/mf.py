"""Koren, Bell and Volinsky 2009: a factorization machine over the two ids alone."""

from typing import ClassVar

from recsys_core.models.base import Diagram
from recsys_core.models.fm import FactorizationMachine


class MatrixFactorization(FactorizationMachine):
    title = "MF"
    summary = "Matrix factorization: biases plus the dot product of a user and an item vector."
    family = "Factorization"
    worth_trying = "First, on any data. It is quick, and hard to beat on ids alone."
    equation = r"\hat y = \mu + b_u + b_i + p_u \cdot q_i"
    diagram: ClassVar[Diagram] = (("biases",), ("vectors", "dot"))
    uses = FactorizationMachine.uses - {"features"}
