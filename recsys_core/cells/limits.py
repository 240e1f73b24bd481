"""How much can be read. Past a limit, reading stops at once."""

from recsys_core import machine
from recsys_core.errors import InputError
from recsys_core.files import readable_size

MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
MAX_FEATURES = 100
MAX_ROW_BYTES = 2_000_000
MAX_LINE_CHARACTERS = 100_000_000  # a shorter line that is over MAX_ROW_BYTES is dropped
MAX_JSON_RECORD_BYTES = 2**24
MAX_UNPACKED_BYTES = 10_000_000_000
# Measured at the peak, on 20 million ratings. Spelled-out dates take up to 5.
MEMORY_PER_BYTE = 2


def check_shape(name: str, rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, which is the limit.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(f"There are more than {MAX_FEATURES} features, which is the limit.")


def check_line(name: str, characters: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{name} is not a table: it has a line of over {readable_size(MAX_LINE_CHARACTERS)}, "
            f"and the limit for a row is {readable_size(MAX_ROW_BYTES)}."
        )


def check_size(name: str, unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        limit = readable_size(MAX_UNPACKED_BYTES)
        raise InputError(f"{name} is larger than {limit} when unpacked, which is the limit.")
    needed, memory = unpacked_bytes * MEMORY_PER_BYTE, machine.memory_bytes()
    if needed > memory:
        raise InputError(
            f"Reading {name} needs at least {readable_size(needed)} of memory, and this machine "
            f"has {readable_size(memory)}. Export fewer rows or columns."
        )
