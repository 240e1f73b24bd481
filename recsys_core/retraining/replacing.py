"""Put a new model in place of the live one in one step, and keep the one before."""

import shutil
from pathlib import Path

from recsys_core.errors import StoreError
from recsys_core.files import atomically
from recsys_core.serving.model_file import MODEL, file_id, read_model, write_model
from recsys_core.serving.trained_model import TrainedModel


def previous_of(path: Path) -> Path:
    return path.with_stem(f"{path.stem}.previous")


def check_replaceable(path: Path) -> None:
    for each in path, previous_of(path):
        MODEL.check(each)


def replace_model(path: Path, live_id: str, new: TrainedModel) -> None:
    """The old file is copied and not moved, so that `path` holds a whole model at every moment."""
    with atomically(path) as scratch:
        write_model(new, scratch)
        read_model(scratch)  # what cannot be opened must not take over
        if file_id(path) != live_id:
            raise StoreError(f"{path} changed during the training, so it is left as it is.")
        with atomically(previous_of(path)) as kept:
            shutil.copy(path, kept)
