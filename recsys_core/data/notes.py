"""What was understood, assumed and left out while a data set was read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recsys_core.text.finding import Finding, Kind
from recsys_core.text.reading import Dropped, ValueNote
from recsys_core.text.runs import BoardNote

# Data set versions 1 to 3 kept sentences. These two are found anew when such a set is upgraded.
FOUND_ANEW = r"(?s)The feature .* gives away the label|The users? .* far more than anyone else"


@dataclass
class Notes:
    columns: dict[str, str] = field(default_factory=dict)
    dropped: dict[Finding, int] = field(default_factory=dict)
    examples: dict[Finding, list[str]] = field(default_factory=dict)
    matched: dict[str, float] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)
    credit: str = ""
    spelling: dict[str, Any] = field(default_factory=dict)  # reading options that the cells settled

    def drop(self, reason: Finding, count: int, examples: list[str]) -> None:
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)
            self.examples[reason] = (self.examples.get(reason, []) + examples)[:3]

    def warn(self, finding: Finding) -> None:
        if finding not in self.warnings:
            self.warnings.append(finding)

    def left_out(self, kind: Kind) -> list[Finding]:
        """A finding of this kind for each reason to drop rows, with their count and an example."""
        return [
            kind(rows=rows, reason=reason, example="".join(self.examples[reason][:1]))
            for reason, rows in self.dropped.items()
        ]

    def of_first_release(self) -> list[Finding]:
        """What a data set that release 1.0.0 stored lacks."""
        merged = self.dropped.get(Dropped.REPEAT_MERGED())
        return [ValueNote.REPEATS_MERGED(rows=merged)] if merged else []

    def to_dict(self) -> dict[str, Any]:
        """In sentences."""
        return vars(self) | {
            "dropped": {str(reason): rows for reason, rows in self.dropped.items()},
            "examples": {str(reason): rows for reason, rows in self.examples.items()},
            "warnings": [str(warning) for warning in self.warnings],
        }

    def to_stored(self) -> dict[str, Any]:
        reasons = {str(reason): reason.to_stored() for reason in self.dropped}
        warnings = [warning.to_stored() for warning in self.warnings]
        return self.to_dict() | {"reasons": reasons, "warnings": warnings}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Notes":
        own = dict(stored)
        reasons = own.pop("reasons", {})
        for name in "dropped", "examples":
            own[name] = {Finding.from_stored(reasons.get(k, k)): v for k, v in own[name].items()}
        own["warnings"] = [
            Finding.from_stored(warning)
            for warning in own["warnings"]
            if not (isinstance(warning, str) and re.match(FOUND_ANEW, warning))
        ]
        return cls(**own)


def left_out_text(left_out: Mapping[Any, int], kind: BoardNote = BoardNote.SPLIT_LEAVES_OUT) -> str:
    reasons = [f"{count:,} ({reason})" for reason, count in left_out.items()]
    return str(kind(reasons=reasons)) if reasons else ""
