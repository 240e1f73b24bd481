"""The words of titles, in any script."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

# Scripts without spaces. A change between Japanese ones mostly ends a word.
_KANA = "\u3040-\u309f"
_UNSPACED = ("\u3005\u3400-\u9fff", "\u30a0-\u30ff", "\uac00-\ud7af", "\u0e00-\u109f\u1780-\u17ff")
_RUNS = re.compile(
    "(" + "|".join(f"[{script}]+" for script in _UNSPACED) + f"|[{_KANA}]{{2,}})"
    f"|([^ {_KANA}{''.join(_UNSPACED)}]{{2,}})"
)
# In a small catalogue these may be rare, and they still say nothing.
SMALL_WORD = re.compile(
    "the|an|of|and|in|on|to|for|with|der|die|das|ein|und|mit|für|von|le|la|les|un|une|de|du|des|et|"
    "en|el|los|las|del|con|il|di|da"
)


def letters_of(texts: Sequence[str | None]) -> list[str]:
    """In lower case, with one space in place of whatever is no letter."""
    plain = pc.utf8_normalize(pa.array(texts, pa.large_string()).fill_null(""), "NFKC")
    plain = pc.replace_substring_regex(pc.utf8_lower(plain), r"[^\p{L}\p{M}]+", " ")
    return pc.utf8_trim_whitespace(plain).to_pylist()


def words_of(texts: Sequence[str | None]) -> list[set[str]]:
    """Without numbers or a plural's s. Where a script has no spaces, its pairs of characters."""
    return [_words(letters) for letters in letters_of(texts)]


def _words(letters: str) -> set[str]:
    found: set[str] = set()
    for unspaced, word in _RUNS.findall(letters):
        if unspaced:
            found.update(unspaced[n : n + 2] for n in range(max(1, len(unspaced) - 1)))
        elif not SMALL_WORD.fullmatch(word):
            found.add(word.removesuffix("s") if len(word) > 3 else word)
    return found
