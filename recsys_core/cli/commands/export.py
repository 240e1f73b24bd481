"""`recsys export`: a model file, or the model as ONNX."""

from argparse import Namespace
from pathlib import Path

from recsys_core.cli.model_argument import read_model
from recsys_core.cli.output import print_note
from recsys_core.serving.onnx_export import check_onnx


def main(options: Namespace) -> int:
    wants_onnx = options.output and options.output.suffix.lower() == ".onnx"
    run, model = read_model(options, check_onnx if wants_onnx else None)
    written = [path := options.output or Path(run.file_name)]
    if wants_onnx:
        written = model.to_onnx(path)
    else:
        model.save(path)
    print_note(f"Wrote {', '.join(map(str, written))}")
    return 0
