"""Delimited text to a grid of text cells."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from statistics import mode

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_core.cells import limits
from recsys_core.cells.columns import describe_rows, holds
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.files import readable_size
from recsys_core.readers.headers import ROWS_SEARCHED, drop_malformed, find_table, is_role_header
from recsys_core.readers.reader import File, Reader
from recsys_core.readers.text_files import BLOCK_CHARACTERS, read_text_blocks
from recsys_core.temporary import TemporaryFolder
from recsys_core.text.reading import Dropped, FileNote

SAMPLE_LINES = 2000
MOST_COLUMNS_PACKED = 100
MOST_COLUMNS_SNIFFED = 500
QUOTING = {"doubled": ('"', '"'), "backslash": ('"', "\\"), "none": ("", "")}
END = "END-OF-THE-COPY"  # DuckDB drops in silence what follows a quotation mark left open
CELLS_PER_BATCH = 4_000_000
SEPARATOR_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
SPACED = r' *("[^"]*"|[^\s,;|"]+)( +("[^"]*"|[^\s,;|"]+|-?\d+,\d+))+ *$'
SEPARATORS = ["comma", "semicolon", "tab", "space", "|", "::"]


class StrayQuoteError(InputError):
    def __init__(self, place: str) -> None:
        self.fault = f"{place} has a stray quotation mark."
        advice = "Mend it, or say how the file quotes its values."
        super().__init__(f"{self.fault} {advice}", "quoting", ["none", "backslash"])


def read_delimited(file: File) -> pa.Table:
    return find_table(read_grid(file), file.path.name, file.options.header_row, file.notes)


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**offline, "temp_directory": str(scratch / "spill")})
    database.execute("SET enable_progress_bar = false")
    database.execute("SET streaming_buffer_size = '64MB'")  # so that parsing can run ahead
    return database


def read_grid(file: File) -> pa.Table:
    """Every row as it stands, titles and header included. Cells past a row's end are null."""
    path, options, notes = file.path, file.options, file.notes
    blocks = read_text_blocks(file)
    head = next(blocks, "")
    lines = [line for line in head.split("\n") if line.strip()][:SAMPLE_LINES]
    if not lines:
        raise InputError(f"{path.name} is empty.")
    with TemporaryFolder() as folder, connect(folder) as database:
        copy = folder / "table.csv"
        separator = given_separator(options) or _detect_separator(database, lines, copy)
        aligned = separator == " "
        if not aligned:
            notes.spelling["separator"] = separator
        widths = [len(line.split(None if aligned else separator)) for line in lines[:ROWS_SEARCHED]]
        width = max(widths)
        limits.check_shape(path.name, 0, width)
        one_pass = _write_copy(chain([head], blocks, [f"\n{END}\n"]), copy, aligned)
        # MovieLens's layouts never quote, and some of their titles start with a quotation mark.
        bare = separator == "::" or path.name.startswith("u.")
        quote, escape = QUOTING[options.quoting or ("none" if bare else "doubled")]
        # Left to detect the table, DuckDB would skip titles and odd rows without counting them.
        rows = database.sql(
            """FROM read_csv($path, auto_detect = false, header = false, delim = $separator,
                quote = $quote, escape = $escape, columns = $columns, null_padding = true,
                nullstr = chr(0), parallel = $parallel, max_line_size = $longest,
                store_rejects = true, hive_partitioning = false)""",
            params={
                "path": str(copy),
                "separator": separator,
                "quote": quote,
                "escape": escape,
                "columns": {f"column {n + 1}": "VARCHAR" for n in range(width)},
                "parallel": not one_pass,
                "longest": limits.MAX_ROW_BYTES,
            },
        )
        grid = _collect(path.name, rows.to_arrow_reader(max(2048, CELLS_PER_BATCH // width)))
        _count_rejects(database, file, len(grid))
    if not len(grid) or grid[0][-1].as_py() != END:
        place = "".join(describe_rows(grid, np.arange(len(grid))[-1:]))
        raise StrayQuoteError(f"{path.name}, at or just after the row {place!r},")
    if one_pass and any(_holds_rows(column, separator, mode(widths)) for column in grid.columns):
        notes.warn(FileNote.JOINED_IN_CELL(file=path.name))
    return grid.slice(0, len(grid) - 1)


def has_joined_rows(notes: Notes) -> bool:
    return any(w.kind in (FileNote.JOINED_IN_CELL, FileNote.JOINED_IN_ROW) for w in notes.warnings)


def given_separator(options: ReadOptions) -> str | None:
    separator = SEPARATOR_WORDS.get((options.separator or "").lower(), options.separator)
    if separator and (len(separator.encode()) > 4 or re.search(r'["\r\n\0]', separator)):
        raise InputError(f"{separator!r} cannot be a separator.", "separator", SEPARATORS)
    return separator


def _detect_separator(database: duckdb.DuckDBPyConnection, lines: list[str], sample: Path) -> str:
    # Titles and footers mislead the sniffer, so it sees the header and the body alone.
    header = [line for line in lines[:10] if is_role_header(re.split(r"[,;\t|]", line))][-1:]
    body = lines[min(10, len(lines) // 2) : -min(5, len(lines) // 4) or None]

    def mostly(pattern: str) -> bool:
        return sum(bool(re.match(pattern, line)) for line in body) >= 0.9 * len(body)

    # The two layouts that the sniffer does not know: MovieLens's, and columns set off by spaces.
    if not header and mostly(r"[^,;\t]*::"):
        return "::"
    if not header and mostly(SPACED) and mostly(r".*\d"):
        return " "
    # It is slow on thousands of columns, where a mark that each line has as often is sure enough.
    for mark in ";\t,|":
        counts = [line.count(mark) for line in body]
        if counts.count(usual := mode(counts)) >= 0.9 * len(body) and usual > MOST_COLUMNS_SNIFFED:
            return mark
    # With no header to go by, it takes a list such as Action|Comedy for columns.
    if not header and mostly(r"([^,;\t|]*[,;\t]){2}"):
        body = [line.replace("|", "_") for line in body]
    sample.write_text("\n".join([*header, *body, ""]), "utf-8")
    query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true)"
    return str(database.execute(query, [str(sample)]).fetchall()[0][0])


def _write_copy(blocks: Iterable[str], copy: Path, aligned: bool) -> bool:
    """Write the text for DuckDB to read, and say whether it must be read in one pass."""
    one_pass = False
    with copy.open("w", encoding="utf-8", newline="") as out:
        for block in blocks:
            # In parallel, DuckDB cannot pad quoted rows, and loses a row longer than its buffer.
            one_pass = one_pass or '"' in block or len(block) >= 2 * BLOCK_CHARACTERS
            if aligned:
                block = re.sub(r" {2,}", " ", block.replace("\t", " "))
                block = block.strip(" ").replace("\n ", "\n").replace(" \n", "\n")
            out.write(block)
    return one_pass


def _collect(name: str, batches: pa.RecordBatchReader) -> pa.Table:
    """Columns that repeat their values become dictionaries as they arrive, to save memory."""
    repeating: list[bool] = []
    tables, rows = [], 0
    for batch in _one_ahead(iter(batches)):
        limits.check_shape(name, (rows := rows + len(batch)) - 2)  # less the header and END
        repeating = repeating or [
            batch.num_columns <= MOST_COLUMNS_PACKED and len(pc.unique(cells)) < len(cells) / 2
            for cells in batch.columns
        ]
        # The others are copied, since one column would keep DuckDB's whole batch alive.
        columns = [
            _as_dictionary(cells) if repeats else pa.concat_arrays([cells])
            for cells, repeats in zip(batch.columns, repeating, strict=True)
        ]
        tables.append(pa.table(columns, names=batch.column_names))
    return pa.concat_tables(tables or [batches.schema.empty_table()], promote_options="permissive")


def _one_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """DuckDB parses the next batch while this one is packed."""
    with ThreadPoolExecutor(1) as aside:
        coming = aside.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = aside.submit(next, batches, None)
            yield batch


def _as_dictionary(cells: pa.Array) -> pa.Array:
    encoded = pc.dictionary_encode(cells)
    narrowest = pa.from_numpy_dtype(np.min_scalar_type(-1 - len(encoded.dictionary)))
    return encoded.cast(pa.dictionary(narrowest, cells.type))


def _count_rejects(database: duckdb.DuckDBPyConnection, file: File, good_rows: int) -> None:
    name, notes = file.path.name, file.notes
    query = "SELECT line, any_value(csv_line), list(error_type) FROM reject_errors GROUP BY line"
    limit, malformed = readable_size(limits.MAX_ROW_BYTES), []
    for line, text, kinds in sorted(database.execute(query).fetchall()):
        start, spans_lines = text.strip()[:80], "\n" in text.strip()
        # An open quotation mark swallows the lines after it, so their number is unknown.
        if "UNQUOTED VALUE" in kinds:
            raise StrayQuoteError(f"Line {line} of {name}, {start!r},")
        if "LINE SIZE OVER MAXIMUM" not in kinds:
            malformed.append(f"line {line}: {start}")
            if spans_lines:
                notes.warn(FileNote.JOINED_IN_ROW(file=name))
        elif spans_lines:
            raise StrayQuoteError(
                f"Line {line} of {name} starts a row over the limit of {limit}, or"
            )
        else:
            notes.drop(Dropped.TOO_LONG(limit=limit), 1, [f"line {line}: {start}"])
    drop_malformed(name, len(malformed), good_rows, malformed[:3], notes)


def _holds_rows(column: pa.ChunkedArray, separator: str, width: int) -> bool:
    """Two stray quotation marks make one valid cell of the rows between them."""
    spans_lines = holds(column, lambda cells: pc.match_substring(cells, "\n"))
    cells = column.filter(spans_lines).cast(pa.string())
    breaks, marks = (pc.count_substring(cells, text).to_numpy() for text in ("\n", separator))
    return len(cells) > 0 and bool((marks == breaks * (width - 1)).all())


READER = Reader(
    "CSV or other delimited text, also gzipped",
    read_delimited,
    (".csv", ".tsv", ".txt", ".dat"),
    rare_suffixes=(".tab",),
    is_text=True,
)
