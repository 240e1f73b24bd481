"""A model as ONNX, with the tables that turn ids into its codes."""

from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.serving.trained_model import TrainedModel


def onnx_refusal(trained: TrainedModel) -> str | None:
    """Why it cannot be exported, if that can be told without trying."""
    return "ONNX export is not built yet."


def write_onnx(trained: TrainedModel, path: Path) -> list[Path]:
    """Returns the files written, the model first."""
    raise InputError(str(onnx_refusal(trained)))
