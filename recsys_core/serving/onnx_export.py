"""A model as ONNX, with the tables that turn ids into its codes. See docs/reference/onnx.md."""

import hashlib
import mmap
import os
import shutil
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from recsys_core.errors import InputError, UnavailableError
from recsys_core.files import atomically, writing
from recsys_core.outputs import OutputKind, holds_data, start_of
from recsys_core.scoring.scorers import score
from recsys_core.serving.model_file import MODEL_FILE
from recsys_core.serving.onnx_graph import INPUTS, OUTPUTS, save_graph, to_graph, weights_path
from recsys_core.serving.onnx_scorer import Scorer, column_sizes, is_network
from recsys_core.serving.onnx_tables import table_path, write_tables
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import UNKNOWN
from recsys_core.temporary import TemporaryFolder

VERSION = 1
PACKAGES = ("onnx", "onnxscript", "onnxruntime")
CHECKED_ROWS, TRACED_ROWS, TOLERANCE = 200, 7, 1e-4
FORMAT = "recsys-arena/onnx"
TABLE_STARTS = {
    "ids": (b'{"users":{"id":[', b'{"columns":[{"name":'),
    "seen": (b'{"training":[[',),
}
NOUN = "part of an ONNX export"


def onnx_refusal(trained: TrainedModel) -> str | None:
    """Why it cannot be exported, if that can be told without trying."""
    if not is_network(trained.model):
        reason = f"{trained.model.title} is not a PyTorch network, so it has no ONNX form."
        return f"{reason} {_instead(trained)}"
    if not all(map(find_spec, PACKAGES)):
        return f"ONNX needs optional packages. Install them with: pip install {' '.join(PACKAGES)}"
    return None


def check_onnx(trained: TrainedModel) -> None:
    if refusal := onnx_refusal(trained):
        raise (UnavailableError if is_network(trained.model) else InputError)(refusal)


def write_onnx(trained: TrainedModel, path: Path) -> list[Path]:
    """Returns the files written, the model first. None appears until its scores are checked."""
    check_onnx(trained)
    check_onnx_paths(path)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports to its makers
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # In a folder, under their final names: the model refers to a file of weights by its name.
        with TemporaryFolder(path.parent) as folder, ExitStack() as stack:
            drafts = _write_files(trained, folder / path.name)
            targets = [path.with_name(draft.name) for draft in drafts]
            for draft, target in zip(drafts, targets, strict=True):
                shutil.move(draft, stack.enter_context(atomically(target)))
    return targets


def _write_files(trained: TrainedModel, path: Path) -> list[Path]:
    codes = _sample_codes(trained)
    try:
        graph = to_graph(Scorer(trained), torch.from_numpy(codes[:TRACED_ROWS]))
    except Exception as error:  # a plug-in may use any of PyTorch, and ONNX has only part
        raise _failure(trained, _first_line(error)) from error
    about = {"format": FORMAT, "version": str(VERSION)}
    about |= {"model": trained.key, "task": trained.scale.task.key}
    about |= {"refit_of": trained.refit_of} if trained.refit_of else {}
    tables = write_tables(trained, path)
    for name, table in tables.items():
        with table.open("rb") as file:  # codes from another export would score without complaint
            about[f"{name}_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    graph.metadata_props.update(about)
    files = save_graph(graph, path)
    _check(trained, path, codes)
    return [*files, *tables.values()]


def _sample_codes(trained: TrainedModel) -> np.ndarray:
    """[rows, columns], a tenth of them unknown."""
    sizes, random = [*column_sizes(trained.model).values()], np.random.default_rng(0)
    codes = random.integers(0, sizes, (CHECKED_ROWS, len(sizes)))
    return np.where(random.random(codes.shape) < 0.1, UNKNOWN, codes)


def _check(trained: TrainedModel, path: Path, codes: np.ndarray) -> None:
    """A trace records one way through the code, and a plug-in may take others."""
    import onnxruntime

    keys = trained.keys(np.full(len(codes), UNKNOWN))
    keys[:, [*column_sizes(trained.model)]] = codes
    logits = score(trained.model, keys)
    expected = np.stack([trained.scale.predictions(logits), logits])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        outputs = [session.run(OUTPUTS, {INPUTS[0]: rows}) for rows in (codes[:1], codes[1:])]
        errors = np.abs(np.hstack(outputs) - expected)
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise _failure(trained, _first_line(error)) from error
    # float32 cannot hold a large score to four decimals.
    allowed = TOLERANCE * np.abs(expected).max(1, keepdims=True).clip(min=10) / 10
    if not (errors <= allowed).all():
        raise _failure(trained, f"its scores there differ by up to {errors.max():.2g}")


def _failure(trained: TrainedModel, why: str) -> InputError:
    return InputError(
        f"{trained.model.title} cannot be written as ONNX: {why}. {_instead(trained)}"
    )


def _first_line(error: BaseException) -> str:
    """Of the first cause. The exporter wraps it in pages of advice for its own developers."""
    while error.__cause__:
        error = error.__cause__
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")


def _instead(trained: TrainedModel) -> str:
    advice = 'Use model.save("model.safetensors"), and serve it with rc.load_model.'
    if trained.has_vectors:
        return f'{advice} Or put model.vectors("item") in a nearest-neighbour index.'
    return advice


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def check_onnx_paths(model: Path) -> None:
    if not is_onnx(model):
        raise InputError(f"The file's name must end in .onnx; got {model.name!r}.")
    OutputKind(NOUN, _is_graph).check(model)
    # Bare weights have no mark, so they go by the graph beside them.
    OutputKind(NOUN, lambda _: holds_data(model)).check(weights_path(model))
    for name in TABLE_STARTS:
        OutputKind(NOUN, _is_own_json).check(table_path(model, name))


def _is_own_json(path: Path) -> bool:
    return start_of(path).startswith(TABLE_STARTS[path.suffixes[-2][1:]])


def _is_graph(path: Path) -> bool:
    if MODEL_FILE.recognises(path):  # which `save` of release 1.1.0 wrote under any name
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.rfind(FORMAT.encode()) >= 0  # the metadata follows the weights
