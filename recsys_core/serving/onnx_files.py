"""The files of an ONNX export: their names, and how an earlier export's are known."""

import mmap
from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.outputs import OutputKind, holds_data, start_of
from recsys_core.serving.model_file import MODEL_FILE

FORMAT = "recsys-arena/onnx"
TABLE_STARTS = {
    "ids": (b'{"users":{"id":[', b'{"columns":[{"name":'),
    "seen": (b'{"training":[[',),
}
NOUN = "part of an ONNX export"


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def table_path(model: Path, name: str) -> Path:
    return model.with_suffix(f".{name}.json")


def weights_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.data")


def check_onnx_paths(model: Path) -> None:
    if not is_onnx(model):
        raise InputError(f"The file's name must end in .onnx; got {model.name!r}.")
    OutputKind(NOUN, _is_graph).check(model)
    # Bare weights have no mark, so they go by the graph beside them.
    OutputKind(NOUN, lambda _: holds_data(model)).check(weights_path(model))
    for name in TABLE_STARTS:
        OutputKind(NOUN, _is_table).check(table_path(model, name))


def _is_table(path: Path) -> bool:
    return start_of(path).startswith(TABLE_STARTS[path.suffixes[-2][1:]])


def _is_graph(path: Path) -> bool:
    if MODEL_FILE.recognises(path):  # which `save` of release 1.1.0 wrote under any name
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.rfind(FORMAT.encode()) >= 0  # the metadata follows the weights
