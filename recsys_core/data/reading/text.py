"""A text file in any encoding, gzipped or not, to text with one kind of line end."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import limits
from recsys_core.errors import InputError

DETECTION_BYTES = 8_000_000
BLOCK_CHARACTERS = 1_000_000
# Offered every code page, the detector takes French for Czech.
NARROW = ["utf-8", "cp1252", "cp932", "euc-jp", "gb18030", "cp949", "cp1251"]
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]
OFFERED = [*NARROW, "big5", "cp1250", "mac-roman", "utf-16"]
MOST_CHAOS = 0.2


def read_text_blocks(path: Path, encoding: str | None, notes: Notes) -> Iterator[str]:
    encoding = encoding or _detect_encoding(path, notes)
    size = 0
    try:
        with _open_bytes(path) as file, io.TextIOWrapper(file, encoding) as text:
            while block := text.read(BLOCK_CHARACTERS) + text.readline(BLOCK_CHARACTERS):
                limits.check_size(path.name, size := size + len(block))
                yield block.replace("\ufeff", "")
    except LookupError:
        reason = f"There is no text encoding called {encoding!r}."
        raise InputError(reason, "encoding", OFFERED) from None
    except UnicodeError:
        reason = f"{path.name} is not all {encoding} text. Which encoding is it in?"
        raise InputError(reason, "encoding", OFFERED) from None


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _detect_encoding(path: Path, notes: Notes) -> str:
    """The detector's choice, among the code pages that exports are saved in."""
    with _open_bytes(path) as file:
        head = file.read(DETECTION_BYTES)
        wide = b"\0" in head
        head += b"" if wide else file.readline(DETECTION_BYTES)  # to end on a whole character
    # Bytes are not valid UTF-8 by chance, however odd their text looks, so it ranks first.
    matches = charset_normalizer.from_bytes(
        head, threshold=100, cp_isolation=WIDE if wide else NARROW
    )
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if wide and (match is None or "\0" in str(match) or "\n" not in str(match).replace("\r", "\n")):
        raise InputError(
            f"{path.name} is not a table: it holds binary data, not text. If it is a workbook or "
            "an archive, its name must end as theirs do, such as .xlsx or .zip."
        )
    if match is None or (match.chaos > MOST_CHAOS and not match.encoding.startswith("utf")):
        reason = f"{path.name} is not text in a common encoding. Which encoding is it in?"
        raise InputError(reason, "encoding", OFFERED)
    if not match.encoding.startswith("utf"):
        notes.warn(
            f"{path.name} was read as {match.encoding}. If names look wrong, set the encoding."
        )
    return match.encoding
