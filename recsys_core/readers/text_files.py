"""A text file in any encoding, gzipped or not, to text with one kind of line end."""

import codecs
import gzip
import io
import re
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from chardetng_py import EncodingDetector

from recsys_core.cells import limits
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.reader import File, file_errors
from recsys_core.text.reading import FileNote

DETECTION_BYTES = 8_000_000
BLOCK_CHARACTERS = 1_000_000
FIRST_LINES = 200
UTF8, UTF16, UTF32 = UNICODE = "utf-8", "utf-16", "utf-32"
BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: UTF16, codecs.BOM_UTF16_BE: UTF16}
BYTE_ORDER_MARKS |= {codecs.BOM_UTF32_LE: UTF32, codecs.BOM_UTF32_BE: UTF32}
# The detector gives the web's names, and Python's codecs of these names lack Windows's letters.
CODECS = {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}
OFFERED = [UTF8, "cp1252", "cp932", "euc-jp", "gb18030", "big5", "cp949", "cp1250", "cp1251"]
OFFERED += ["mac-roman", "utf-16-le", "utf-16-be"]


def read_text_blocks(file: File, in_lines: bool = True) -> Generator[str, None, None]:
    path, notes = file.path, file.notes
    encoding = file.options.encoding or guess_encoding(path)
    is_doubtful, size, line = not file.options.encoding and encoding not in UNICODE, 0, 0
    try:
        with file_errors(path), _open_bytes(path) as raw, io.TextIOWrapper(raw, encoding) as text:
            while block := text.read(BLOCK_CHARACTERS) + text.readline(BLOCK_CHARACTERS):
                if not size and "\0" in block:
                    raise UnicodeError
                limits.check_size(path.name, size := size + len(block))
                line = len(block.rpartition("\n")[2]) if "\n" in block else line + len(block)
                if in_lines:
                    limits.check_line(path.name, line)
                if is_doubtful and not block.isascii():
                    cells = (c[:40] for c in re.split(r'[,;\t\n"]', block) if not c.isascii())
                    words = [*dict.fromkeys(cells)][:3]
                    notes.warn(FileNote.ENCODING(file=path.name, encoding=encoding, words=words))
                    is_doubtful = False
                yield block.replace("\ufeff", "")
    except LookupError:
        reason = f"There is no text encoding called {encoding!r}."
        raise InputError(reason, "encoding", OFFERED) from None
    except UnicodeError:
        raise InputError(
            f"{path.name} holds binary data, or text that is not all {encoding}. If it is a "
            "workbook or an archive, its name must end as theirs do, such as .xlsx or .zip. If it "
            "is text, which encoding is it in?",
            "encoding",
            OFFERED,
        ) from None


def guess_encoding(path: Path) -> str:
    with file_errors(path), _open_bytes(path) as raw:
        head = raw.read(DETECTION_BYTES)
    if declared := BYTE_ORDER_MARKS.get(head[:4]) or BYTE_ORDER_MARKS.get(head[:2]):
        return declared
    return _detect(head, len(head) < DETECTION_BYTES)


@lru_cache(maxsize=1)  # a file is opened for its layout, and again for its rows
def _detect(head: bytes, is_whole: bool) -> str:
    detector = EncodingDetector()
    detector.feed(head, last=is_whole)
    name = codecs.lookup(detector.guess(tld=None, allow_utf8=True).replace("windows-", "cp")).name
    return CODECS.get(name, name).replace("_", "-")


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def first_lines(path: Path, options: ReadOptions) -> list[str]:
    with closing(read_text_blocks(File(path, options))) as blocks:
        return next(blocks, "").split("\n", FIRST_LINES)[:FIRST_LINES]
