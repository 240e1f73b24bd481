"""Delimited text to a grid of text cells."""

import codecs
import gzip
import io
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import charset_normalizer
import duckdb
import pyarrow as pa

from recsys_core.data.dataset import Notes
from recsys_core.data.reading import limits
from recsys_core.data.reading.options import ReadOptions
from recsys_core.errors import InputError

DETECTION_BYTES = 16_000_000
BLOCK_CHARACTERS = 4_000_000
SAMPLE_LINES = 2000
MAX_MALFORMED_SHARE = 0.05


def connect() -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**offline})
    database.execute("SET enable_progress_bar = false")
    return database


def open_bytes(path: Path) -> IO[bytes] | Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def read_grid(path: Path, options: ReadOptions, notes: Notes) -> pa.Table:
    """Every row as it stands, titles and header included."""
    encoding = options.encoding or _detect_encoding(path, notes)
    with TemporaryDirectory() as folder, connect() as database:
        copy, sample = Path(folder, "table.csv"), Path(folder, "sample.csv")
        with _open_text(path, encoding) as text:
            head = _decode(text, path, encoding)
        lines = [line for line in head.split("\n") if line.strip()][:SAMPLE_LINES]
        if not lines:
            raise InputError(f"{path.name} is empty.")
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(
            options.separator or "", options.separator
        ) or _detect_separator(database, lines, sample)
        quoted = _copy_as_utf8(path, encoding, copy, aligned=separator == " ")
        cells = (len(line.split(None if separator == " " else separator)) for line in lines[:50])
        width = max(cells)
        limits.check_shape(path.name, 0, width)
        # MovieLens's layouts never quote, and some of their titles start with a quotation mark.
        quote = "" if separator == "::" or path.name.startswith("u.") else '"'
        grid = database.sql(
            """FROM read_csv($path, auto_detect = false, header = false, delim = $separator,
                quote = $quote, escape = $quote, columns = $columns, null_padding = true,
                parallel = $parallel, store_rejects = true)""",
            params={
                "path": str(copy),
                "separator": separator,
                "quote": quote,
                "columns": {f"column {n + 1}": "VARCHAR" for n in range(width)},
                "parallel": not quoted,  # padding and quoted line breaks need one pass
            },
        ).to_arrow_table()
        _count_malformed(database, path.name, len(grid), notes)
    return grid


def _detect_encoding(path: Path, notes: Notes) -> str:
    with open_bytes(path) as file:
        head = file.read(DETECTION_BYTES) + file.readline(DETECTION_BYTES)
    match = charset_normalizer.from_bytes(head).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path.name} is not a table: it holds binary data, not text.")
    if match.encoding in ("ascii", "utf_8"):
        return "utf-8-sig"
    if not match.encoding.startswith("utf"):
        notes.warn(
            f"{path.name} was read as {match.encoding}. If names look wrong, set the encoding."
        )
    return match.encoding


def _open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    try:
        codecs.lookup(encoding)
        return io.TextIOWrapper(open_bytes(path), encoding)
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.", "encoding") from None


def _decode(text: io.TextIOWrapper, path: Path, encoding: str) -> str:
    """The next block of whole lines."""
    try:
        return (text.read(BLOCK_CHARACTERS) + text.readline(BLOCK_CHARACTERS)).replace("\ufeff", "")
    except UnicodeError:
        raise InputError(f"{path.name} is not all {encoding} text.", "encoding") from None


def _detect_separator(database: duckdb.DuckDBPyConnection, lines: list[str], sample: Path) -> str:
    # Titles and footers mislead the sniffer, so it sees the body alone.
    body = lines[min(10, len(lines) // 2) : -min(5, len(lines) // 4) or None]
    if all("::" in line for line in body):
        return "::"
    sample.write_text("\n".join(body) + "\n", "utf-8")
    query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true)"
    (separator,) = database.execute(query, [str(sample)]).fetchall()[0]
    if sum(separator in line for line in body) > len(body) / 2:
        return str(separator)
    return " "


def _copy_as_utf8(path: Path, encoding: str, copy: Path, aligned: bool) -> bool:
    """Write the text with one kind of line end, and say whether it has quotation marks."""
    rows, quoted = 0, False
    with _open_text(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
        while block := _decode(text, path, encoding):
            if aligned:
                block = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", block))
            out.write(block)
            rows, quoted = rows + block.count("\n"), quoted or '"' in block
            limits.check_shape(path.name, rows - 1)
            limits.check_size(path.name, out.tell())
    return quoted


def _count_malformed(
    database: duckdb.DuckDBPyConnection, name: str, good_rows: int, notes: Notes
) -> None:
    rejects = database.execute(
        "SELECT line, any_value(csv_line), any_value(error_type) FROM reject_errors "
        "GROUP BY line ORDER BY line"
    ).fetchall()
    for line, text, kind in rejects:
        # An open quotation mark swallows the lines after it, so their number is unknown.
        if kind == "UNQUOTED VALUE":
            raise InputError(
                f"Line {line} of {name} has a stray quotation mark: {text.strip()[:80]!r}. "
                'Put the value in quotation marks and double the one inside it ("").'
            )
    examples = [f"line {line}: {text.strip()[:80]}" for line, text, _ in rejects[:3]]
    if len(rejects) > MAX_MALFORMED_SHARE * good_rows:
        raise InputError(
            f"{len(rejects):,} lines of {name} have more values than the others, such as "
            f"{examples[0]}.",
            "separator",
        )
    notes.drop("malformed line", len(rejects), examples)
