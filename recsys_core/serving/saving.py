"""Saving a model for the user, in the form that the file's name asks for."""

from pathlib import Path

from recsys_core.outputs import OutputKind
from recsys_core.serving.model_file import MODEL_FILE, write_model
from recsys_core.serving.onnx_export import check_onnx_paths, is_onnx, write_onnx
from recsys_core.serving.trained_model import TrainedModel

MODEL = OutputKind("a model file", MODEL_FILE.recognises)


def check_model_path(path: Path) -> None:
    (check_onnx_paths if is_onnx(path) else MODEL.check)(path)


def save_model(trained: TrainedModel, path: Path) -> list[Path]:
    if is_onnx(path):
        return write_onnx(trained, path)
    MODEL.check(path)
    write_model(trained, path)
    return [path]


def privacy_note(trained: TrainedModel) -> str:
    held = trained.scale.task.words.exported
    return f"An exported model holds {held}, so share it as you would the data."
