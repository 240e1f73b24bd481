"""JSON Lines, or a JSON list of records."""

import re

import duckdb
import pyarrow as pa

from recsys_core.cells import limits
from recsys_core.errors import InputError
from recsys_core.files import readable_size
from recsys_core.readers.formats.delimited import connect
from recsys_core.readers.frames import from_arrow
from recsys_core.readers.reader import File, Reader
from recsys_core.readers.text_files import read_text_blocks
from recsys_core.temporary import TemporaryFolder


def read(file: File) -> pa.Table:
    path = file.path
    with TemporaryFolder() as folder, connect(folder) as database:
        copy, longest = folder / "records.json", limits.MAX_JSON_RECORD_BYTES
        with copy.open("w", encoding="utf-8") as out:
            out.writelines(read_text_blocks(file, in_lines=False))
        # As raw JSON values, so that a key holding both 7 and "007" loses neither.
        query = """SELECT CASE json_type(COLUMNS(*))
                WHEN 'ARRAY' THEN array_to_string(COLUMNS(*)::JSON ->> '$[*]', '|')
                ELSE COLUMNS(*)::JSON ->> '$' END
            FROM read_json(?, maximum_depth = 1, sample_size = -1, maximum_object_size = ?,
                hive_partitioning = false)"""
        try:
            table = database.sql(query, params=[str(copy), longest]).to_arrow_table()
        except duckdb.InvalidInputException as error:
            if "maximum_object_size" in str(error):
                reason = f"{path.name} has a record over the limit of {readable_size(longest)}."
                raise InputError(reason) from error
            if depth := re.search(r"recursion depth of (\d+)", str(error)):
                reason = f"{path.name} is nested over the limit of {depth[1]} levels."
                raise InputError(reason) from error
            cause = str(error).split("\n")[0].rpartition(f'{copy.name}"')[2].strip(", ")
            raise InputError(f"{path.name} is not valid JSON: {cause}") from error
    if len(table) < 2 or table.column_names == ["json"]:
        raise InputError(
            f"{path.name} is not a list of records. Write one for each row, such as "
            '{"user": "a", "item": "x", "rating": 4}.'
        )
    return from_arrow(table, path.name)


READER = Reader("JSON Lines", read, (".jsonl", ".ndjson"), rare_suffixes=(".json",))
