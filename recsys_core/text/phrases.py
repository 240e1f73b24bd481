"""Counts and lists, as they stand in a sentence."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 12, joint: str = ", ") -> str:
    """Those that are not named are counted."""
    text, more = joint.join(names[:most]), len(names) - most
    return f"{text} and {more:,} more" if more > 0 else text


def with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def told_apart(one: float, other: float, style: str, digits: int) -> tuple[str, str]:
    """Both numbers, with the digits that it takes to show that they differ."""
    for shown in range(digits, digits + 3):
        texts = f"{one:,.{shown}{style}}", f"{other:,.{shown}{style}}"
        if one == other or texts[0] != texts[1]:
            break
    return texts


def amount(number: float, currency: str = "") -> str:
    """To three figures, as no estimate here is more precise. A code follows, and a sign leads."""
    size = float(f"{abs(number):.3g}")
    digits = f"{size:,.0f}" if size >= 10 or size.is_integer() else f"{size:.2f}"
    text = f"{digits} {currency}" if currency.isalpha() else currency + digits
    return f"−{text}" if number < 0 else text


def percent(share: float) -> str:
    """To two figures."""
    return f"{round(share * 100, 3):.2g}%" if share < 0.995 else f"{share:.0%}"
