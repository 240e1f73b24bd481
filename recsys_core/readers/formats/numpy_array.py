"""An array that NumPy saved."""

import numpy as np
import pyarrow as pa

from recsys_core.errors import InputError
from recsys_core.readers.frames import from_array
from recsys_core.readers.reader import File, Reader


def read(file: File) -> pa.Table:
    try:
        array = np.lib.format.open_memmap(file.path, "r")
    except ValueError as error:
        raise InputError(f"{file.path.name} is not a NumPy array of numbers: {error}") from error
    return from_array(array, file.options)


READER = Reader("a NumPy array", read, (".npy",), layout="matrix")
