"""The typed fields of a data set. Whatever needs users, a time or an order asks here.

A click table is data whose schema has no ids. Most code need not know: it goes through the ids
that there are, or does what the task declares.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

# The side of a feature that belongs to no user, item or context, as each of a click table's does.
FIELD = "field"


class FieldType(StrEnum):
    ID = "id"
    CATEGORY = "categorical"
    LIST = "multi-valued"  # of categories, joined by "|"
    NUMBER = "numeric"
    TEXT = "text"
    TIME = "time"
    ORDER = "order"  # of each user's rows
    AMOUNT = "amount"  # a rating or a count
    PURCHASE = "purchase"  # a price, a quantity, a line's total or an order id. No model sees it
    LABEL = "label"  # a yes or a no


USERS_IN_ORDER, USERS_IN_TIME = (FieldType.ID, FieldType.ORDER), (FieldType.ID, FieldType.TIME)


@dataclass(frozen=True)
class Field:
    name: str  # among the coded columns, or the features
    type: FieldType
    heading: str  # in a table that is made for the user
    side: str = ""  # of a feature: user, item, context or field


@dataclass(frozen=True)
class Schema:
    fields: tuple[Field, ...]

    @classmethod
    def of(cls, features: Mapping[str, str], others: Iterable[Field] = ()) -> "Schema":
        """`features` gives the type of each by its name."""
        typed = []
        for name, kind in features.items():
            side, _, column = name.partition(".")
            typed.append(Field(name, FieldType(kind), column if side == FIELD else name, side))
        has_ids = all(field.side != FIELD for field in typed)
        ids = [Field(name, FieldType.ID, name) for name in ("user", "item") if has_ids]
        return cls((*ids, *others, *typed))

    def has(self, needed: FieldType) -> bool:
        return any(field.type == needed for field in self.fields)

    def lack(self, needs: Iterable[FieldType]) -> str:
        """Which of ids, times and an order it does not have, in words. Empty if it has them all."""
        lacking = [need for need in needs if not self.has(need)]
        return "users" if FieldType.ID in lacking else "a time column" if lacking else ""

    @property
    def ids(self) -> list[str]:
        return [field.name for field in self.fields if field.type == FieldType.ID]

    @property
    def identifiers(self) -> list[str]:
        """What rows are told apart by, and the bucket size applies to: ids, or categories."""
        own = (f.name for f in self.fields if f.side == FIELD and f.type != FieldType.NUMBER)
        return [*self.ids, *own]
