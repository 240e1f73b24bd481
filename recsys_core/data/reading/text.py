"""A text file in any encoding, gzipped or not, to text with one kind of line end."""

import gzip
import io
import re
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import chardetng_py
import charset_normalizer

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import limits
from recsys_core.errors import InputError

DETECTION_BYTES = 8_000_000
BLOCK_CHARACTERS = 1_000_000
# The detector's names for the code pages that exports are saved in.
CODE_PAGES = {
    "windows-1252": "cp1252",
    "windows-1250": "cp1252",  # its name for text with little but Š or œ
    "shift_jis": "cp932",
    "iso-8859-5": "cp932",  # its name for text that is all half-width katakana
    "euc-jp": "euc-jp",
    "gb18030": "gb18030",
    "euc-kr": "cp949",
    "windows-1251": "cp1251",
}
HIRAGANA = rb"(\x82[\x9f-\xf1]){2}"  # in Shift-JIS
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]
OFFERED = ["utf-8", *dict.fromkeys(CODE_PAGES.values()), "big5", "cp1250", "mac-roman", "utf-16"]


def read_text_blocks(
    path: Path, encoding: str | None, notes: Notes, in_lines: bool = True
) -> Generator[str, None, None]:
    encoding = encoding or _detect_encoding(path, notes)
    size = line = 0
    try:
        with _open_bytes(path) as file, io.TextIOWrapper(file, encoding) as text:
            while block := text.read(BLOCK_CHARACTERS) + text.readline(BLOCK_CHARACTERS):
                limits.check_size(path.name, size := size + len(block))
                line = len(block.rpartition("\n")[2]) + line * ("\n" not in block)
                limits.check_line(path.name, line * in_lines)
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
    with _open_bytes(path) as file:
        head = file.read(DETECTION_BYTES)
        if b"\0" in head:
            return _wide_encoding(path, head)
        head += file.readline(DETECTION_BYTES)  # to end on a whole character
    with suppress(UnicodeDecodeError):  # no text is UTF-8 by chance, and the detector is slow
        head.decode()
        return "utf-8"
    hint = b"jp" if re.search(HIRAGANA, head) else None  # alone, it passes for accented letters
    guess = "windows-1252" if _is_western(head) else chardetng_py.detect(head, tld=hint)
    encoding = CODE_PAGES.get(guess.lower())
    if encoding is None:
        reason = f"{path.name} is not text in a common encoding. Which encoding is it in?"
        raise InputError(reason, "encoding", OFFERED)
    notes.warn(f"{path.name} was read as {encoding}. If names look wrong, set the encoding.")
    return encoding


def _is_western(head: bytes) -> bool:
    """Its special bytes mostly stand alone, as in £5. Detectors take many such for katakana."""
    runs = re.findall(rb"[\x80-\xff]+", head)
    return sum(len(run) == 1 and run >= b"\xa0" for run in runs) > sum(map(len, runs)) / 2


def _wide_encoding(path: Path, head: bytes) -> str:
    match = charset_normalizer.from_bytes(head, threshold=100, cp_isolation=WIDE).best()
    if match is None or "\0" in str(match) or "\n" not in str(match).replace("\r", "\n"):
        raise InputError(
            f"{path.name} is not a table: it holds binary data, not text. If it is a workbook or "
            "an archive, its name must end as theirs do, such as .xlsx or .zip."
        )
    return match.encoding
