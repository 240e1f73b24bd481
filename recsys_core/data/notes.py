"""What was understood, assumed and left out while a data set was read."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Notes:
    columns: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    matched: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    credit: str = ""
    spelling: dict[str, Any] = field(default_factory=dict)  # reading options that the cells settled

    def drop(self, reason: str, count: int, examples: list[str]) -> None:
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)
            self.examples[reason] = (self.examples.get(reason, []) + examples)[:3]

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def to_dict(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Notes":
        return cls(**stored)
