"""Downloads of a finished run. Each file is made only when it is asked for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from recsys_core.serving.export import write_top_n
from recsys_core.spreadsheets import to_csv
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.ui.explore.chosen_runs import model_of


def download(label: str, make: Callable[[], bytes], name: str, about: str | None = None) -> None:
    look: dict[str, Any] = {"icon": ":material/download:", "help": about, "key": f"download-{name}"}
    st.download_button(label, make, name, on_click="ignore", **look)


def model_downloads(store: Store, run: Run) -> None:
    model, stem = model_of(store, run), Path(run.file_name).stem
    about = "One file for `rc.load_model`. It holds your ids and who had which items."
    if not run.plan.protocol.task.has_ids:
        about = "One file for `rc.load_model`. It holds the values of every field."
    download("Model", partial(_written, model.save, run.file_name), run.file_name, about)
    if not run.plan.protocol.task.has_ids:
        return
    exclude = "nothing" if run.plan.protocol.task.lists_repeats else "seen"
    for kind in ("CSV", "Parquet"):
        name = f"{stem}-top-10.{kind.lower()}"
        make = partial(_written, partial(write_top_n, model, exclude=exclude), name)
        download(f"Top ten for all ({kind})", make, name)
    for side in ("item", "user") if model._trained.model.has_embeddings else ():

        def table(side: str = side) -> bytes:
            return to_csv(model.embeddings(side).reset_index())

        download(f"{side.capitalize()} embeddings", table, f"{stem}-{side}s.csv")


def _written(write: Callable[[Path], None], name: str) -> bytes:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return Path(folder, name).read_bytes()
