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


def rounded(number: float) -> str:
    """To three figures, as more would claim a precision that no estimate here has."""
    if abs(number) < 100:
        return f"{number:.3g}" if abs(number) >= 0.01 else "0"
    return f"{float(f'{number:.3g}'):,.0f}"


def amount(number: float, currency: str = "") -> str:
    """A currency's sign goes before it, and a code after."""
    digits = f"{abs(number):.2f}" if currency and abs(number) < 10 else rounded(abs(number))
    if currency and 10 <= abs(number) < 100:
        digits = f"{abs(number):.0f}"
    text = f"{digits} {currency}" if currency.isalpha() else currency + digits
    return f"−{text}" if number < 0 else text
