"""GroupLens's older files, which have no header."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.readers.file_errors import file_errors
from recsys_core.readers.formats import read_table

GENRES_100K = [
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
]
# The separator and the columns of each.
BARE_FILES = {
    "u.data": ("\t", ["user", "item", "rating", "timestamp"]),
    "u.user": ("|", ["user", "age", "gender", "occupation", "zip"]),
    "u.item": ("|", ["item", "title", "released", "url", *GENRES_100K]),
    "ratings.dat": ("::", ["user", "item", "rating", "timestamp"]),
    "users.dat": ("::", ["user", "gender", "age", "occupation code", "zip"]),
    "movies.dat": ("::", ["item", "title", "genres"]),
}


def is_bare_file(path: Path) -> bool:
    """Whether it has such a file's name, and starts as that file does."""
    if path.name.lower() not in BARE_FILES:
        return False
    separator, _ = BARE_FILES[path.name.lower()]
    with file_errors(path), path.open("rb") as file:
        return bool(re.match(rb"\d+" + re.escape(separator.encode()), file.read(40)))


def read_bare_file(path: Path, options: ReadOptions, notes: Notes) -> pa.Table:
    separator, columns = BARE_FILES[path.name.lower()]
    table = read_table(path, replace(options, separator=separator, header_row=0), notes)
    if path.name.lower() == "u.item" and table.num_columns > len(GENRES_100K) + 2:
        return _films_100k(table)
    return table.rename_columns(columns) if table.num_columns == len(columns) else table


def _films_100k(table: pa.Table) -> pa.Table:
    """Each genre is a column of flags there."""
    rows = list(zip(*table.to_pydict().values(), strict=True))
    flags = (zip(GENRES_100K, row[-len(GENRES_100K) :], strict=True) for row in rows)
    genres = ["|".join(genre for genre, flag in film if flag == "1") for film in flags]
    years = [(row[2] or "")[-4:] for row in rows]
    return pa.table([table[0], table[1], years, genres], names=["item", "title", "year", "genres"])
