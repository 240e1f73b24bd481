"""Downloads of a finished run. Each file is made only when it is asked for."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from recsys_core.charts import markup
from recsys_core.experiments.sample_users import ListOptions
from recsys_core.scoring.scorers import Vectors
from recsys_core.serving.export import write_top_n
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.onnx_export import onnx_refusal
from recsys_core.serving.recommender import Recommender
from recsys_core.spreadsheets import to_csv
from recsys_core.store.runs import Run
from recsys_core.ui.components import panel, plain, show_text
from recsys_core.ui.explore.chosen_runs import model_of
from recsys_core.ui.explore.list_options import filter_warnings
from recsys_core.ui.session import Session

ABOUT_VECTORS = "For a nearest-neighbour index: a user's inner product with an item is the score."
ABOUT_EMBEDDINGS = "For clustering and plots. They leave out the biases, so they give other lists."


def download(
    label: str, make: Callable[[], bytes], name: str, about: str | None = None, **more: Any
) -> None:
    look: dict[str, Any] = {"icon": ":material/download:", "help": about, "key": f"download-{name}"}
    st.download_button(label, make, name, on_click="ignore", **look | more)


def model_downloads(session: Session, run: Run, options: ListOptions) -> None:
    model, stem = model_of(session.store, run), Path(run.file_name).stem
    has_ids = run.plan.protocol.task.has_ids
    held = "your ids and who had which items" if has_ids else "the values of every field"
    with st.container(horizontal=True):
        about = f"One file for `rc.load_model`. It holds {held}."
        download("Model", partial(_written, model.save, run.file_name), run.file_name, about)
        refusal = onnx_refusal(model._trained)
        about = plain(refusal or "For onnxruntime, with its id tables. It applies no filter.")
        make = partial(_onnx, model, stem)
        download("ONNX", make, f"{stem}-onnx.zip", about, disabled=bool(refusal))
        if has_ids:
            _tables(model, stem)
    if has_ids:
        _top_ten(session, options.rules(model), stem)


def _tables(model: Recommender, stem: str) -> None:
    trained = model._trained
    if isinstance(trained.scorer, Vectors):
        for side in "item", "user":
            table, name = partial(_table, model.vectors, side), f"{stem}-{side}-vectors.csv"
            download(f"{side.capitalize()} vectors", table, name, ABOUT_VECTORS)
    for side in ("item", "user") if trained.model.has_embeddings else ():
        table = partial(_table, model.embeddings, side)
        download(f"{side.capitalize()} embeddings", table, f"{stem}-{side}s.csv", ABOUT_EMBEDDINGS)


def _top_ten(session: Session, rules: ListRules, stem: str) -> None:
    catalogue = rules.trained.catalogue
    st.subheader("Everyone's top ten", anchor=False)
    filter_warnings(rules)
    with st.container(horizontal=True):
        for kind in "CSV", "Parquet":
            name = f"{stem}-top-10.{kind.lower()}"
            make = partial(_written, partial(write_top_n, rules), name)
            download(f"Top ten for all ({kind})", make, name)
    user = session.setup.values.get("user")
    user = user if user in catalogue.user_codes else catalogue.user_ids[0]
    show_text(f"For {len(catalogue.user_ids):,} users. These are the file's rows for user {user}.")
    own = user_lists(rules, user)[["rank", "item", "title", "score"]].to_numpy()
    rows = [[str(rank), item, title, f"{score:.3f}"] for rank, item, title, score in own]
    panel(markup.table(["Rank", "Item", "Title", "Score"], rows), "top-ten")


def _table(of_side: Callable[[str], Any], side: str) -> bytes:
    return to_csv(of_side(side).reset_index())


def _onnx(model: Recommender, stem: str) -> bytes:
    packed = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
        for path in model.to_onnx(Path(folder, f"{stem}.onnx")):
            archive.write(path, path.name)
    return packed.getvalue()


def _written(write: Callable[[Path], None], name: str) -> bytes:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return Path(folder, name).read_bytes()
