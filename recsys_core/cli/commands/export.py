"""`recsys export`: a model file, or the model as ONNX."""

from argparse import Namespace
from pathlib import Path

from recsys_core.cli.output import print_note
from recsys_core.cli.serving import read_model
from recsys_core.serving.onnx_export import check_onnx, is_onnx
from recsys_core.serving.saving import check_model_path, privacy_note
from recsys_core.store.store import Store


def main(options: Namespace) -> int:
    path = options.output or Path(Store().find(options.run).file_name)
    check_model_path(path)
    model = read_model(options, check_onnx if is_onnx(path) else None)
    print_note(f"Wrote {', '.join(map(str, model.save(path)))}")
    print_note(privacy_note(model._trained))
    return 0
