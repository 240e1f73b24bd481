"""Whether a text file is in one of the two layouts that only click tables have."""

import re
from contextlib import closing
from pathlib import Path

from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.readers.criteo import is_criteo
from recsys_core.readers.file_errors import file_errors
from recsys_core.readers.libfm import is_libfm
from recsys_core.readers.text import read_text_blocks

LIBFM, CRITEO = CLICK_LAYOUTS = "libfm", "criteo"
SAMPLE_LINES = 200


def click_layout(path: Path, options: ReadOptions) -> str | None:
    if options.layout or options.user_column or options.item_column or options.header_row:
        return None
    with file_errors(path), closing(read_text_blocks(path, options.encoding, Notes())) as blocks:
        lines = next(blocks, "").split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    lines = [line for line in lines if line.strip()]
    if is_libfm(lines):
        return LIBFM
    # Under a header, the same rows are an ordinary table.
    is_headed = bool(lines and re.match(r"\W*[^\W\d]", lines[0]))
    return CRITEO if is_criteo(lines) and not is_headed else None
