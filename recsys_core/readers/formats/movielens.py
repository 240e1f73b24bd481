"""GroupLens's older files, which have no header."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from recsys_core.readers.formats.delimited import read_delimited
from recsys_core.readers.reader import File, Reader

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
    if path.name.lower() not in BARE_FILES or not path.is_file():
        return False
    separator, _ = BARE_FILES[path.name.lower()]
    with path.open("rb") as file:
        return bool(re.match(rb"\d+" + re.escape(separator.encode()), file.read(40)))


def read(file: File) -> pa.Table:
    if file.options.header_row:
        return read_delimited(file)
    name = file.path.name.lower()
    separator, columns = BARE_FILES[name]
    options = replace(file.options, separator=separator, header_row=0)
    table = read_delimited(replace(file, options=options))
    if name == "u.item" and table.num_columns > len(GENRES_100K) + 2:
        return _films_100k(table)
    return table.rename_columns(columns) if table.num_columns == len(columns) else table


def _films_100k(table: pa.Table) -> pa.Table:
    """Each genre is a column of flags there."""
    rows = list(zip(*table.to_pydict().values(), strict=True))
    flags = (zip(GENRES_100K, row[-len(GENRES_100K) :], strict=True) for row in rows)
    genres = ["|".join(genre for genre, flag in film if flag == "1") for film in flags]
    years = [(row[2] or "")[-4:] for row in rows]
    return pa.table([table[0], table[1], years, genres], names=["item", "title", "year", "genres"])


READER = Reader("MovieLens's own files", read, recognises=is_bare_file, is_text=True)
