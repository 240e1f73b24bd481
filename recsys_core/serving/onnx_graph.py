"""PyTorch's ONNX exporter, kept quiet, and its graph without any trace of this machine."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    import onnx_ir as ir

OPSET = 18  # the lowest that the exporter writes without converting
INPUTS, OUTPUTS = ["codes"], ["score", "logit"]
MOST_BYTES_INSIDE = 1_900_000_000  # one ONNX file holds 2 GB; larger weights get their own
CHATTY = ("torch", "onnxscript", "onnx_ir")
ONE_AT_A_TIME = threading.Lock()  # tracing changes PyTorch's global state


def to_graph(scorer: nn.Module, codes: Tensor) -> "ir.Model":
    """`codes` is an example of two rows or more."""
    with ONE_AT_A_TIME, _quietly(), torch.no_grad():
        program = torch.onnx.export(
            _trace(scorer, codes),
            input_names=INPUTS,
            output_names=OUTPUTS,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    _tidy(program.model)
    return program.model


def save_graph(graph: "ir.Model", path: Path) -> list[Path]:
    import onnx_ir as ir

    weights = (value.const_value for value in graph.graph.initializers.values())
    if sum(each.nbytes for each in weights if each is not None) <= MOST_BYTES_INSIDE:
        ir.save(graph, path, "protobuf")
        return [path]
    outside = weights_path(path)
    ir.save(graph, path, "protobuf", external_data=outside.name)
    return [path, outside]


def weights_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.data")


def _trace(scorer: nn.Module, codes: Tensor) -> torch.export.ExportedProgram:
    """Left to trace by itself, the exporter may settle for the example's number of rows."""
    shapes = ({0: torch.export.Dim("rows", min=2)},)
    try:
        return torch.export.export(scorer, (codes,), dynamic_shapes=shapes, strict=False)
    except Exception as error:
        try:  # slower, and takes less of Python, but `len(tensor)` does not fix the rows
            return torch.export.export(scorer, (codes,), dynamic_shapes=shapes, strict=True)
        except Exception:
            raise error from None


def _tidy(model: "ir.Model") -> None:
    """The exporter notes each node's stack trace, with file paths and lines of source."""
    import onnx_ir as ir

    graphs: list[ir.Graph | ir.Function] = [*model.graphs(), *model.functions.values()]
    for graph in graphs:
        made = [value for node in graph for value in node.outputs]
        held = graph.initializers.values() if isinstance(graph, ir.Graph) else ()
        parts: list[Any] = [model, graph, *graph, *graph.inputs, *held, *made]
        for part in parts:
            part.metadata_props.clear()
            part.doc_string = None
        for value in made:
            value.shape = None  # each runtime infers its own, and warns where ours differ
    (codes,) = model.graph.inputs
    assert codes.shape is not None
    codes.shape = ir.Shape(["rows", codes.shape[1]])
    for output in model.graph.outputs:
        output.shape = ir.Shape(["rows"])


@contextmanager
def _quietly() -> Iterator[None]:
    names = {*CHATTY, *(n for n in [*logging.root.manager.loggerDict] if n.startswith(CHATTY))}
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    try:
        for logger in levels:
            logger.setLevel(logging.CRITICAL)
        # A trace that fails prints its half-made graph.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
