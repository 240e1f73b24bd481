"""Downloads of a finished run. Each file is made only when it is asked for."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.experiments.sample_users import ListOptions
from recsys_core.serving.export import top_n_blocks
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.onnx_export import onnx_refusal
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.saving import privacy_note
from recsys_core.serving.vectors import has_embeddings
from recsys_core.store.runs import Run
from recsys_core.ui.components import panel, plain, show_text
from recsys_core.ui.downloads import download, table_download
from recsys_core.ui.explore.chosen_runs import model_of
from recsys_core.ui.explore.list_options import filter_warnings
from recsys_core.ui.session import Session

ABOUT_VECTORS = "For a nearest-neighbour index: a user's inner product with an item is the score."
ABOUT_EMBEDDINGS = "For clustering and plots. They leave out the biases, so they give other lists."


def model_downloads(session: Session, run: Run, options: ListOptions | None) -> None:
    model, stem = model_of(session.store, run), Path(run.file_name).stem
    with st.container(horizontal=True):
        download("Model", model.save, run.file_name, "One file for `rc.load_model`.")
        refusal = onnx_refusal(model._trained)
        about = plain(refusal or "For onnxruntime, with its id tables. It applies no filter.")
        write = partial(_write_onnx_zip, model, stem)
        download("ONNX", write, f"{stem}-onnx.zip", about, disabled=bool(refusal))
        _tables(model, stem)
    show_text(privacy_note(model._trained))
    if options:
        _top_ten(session, options.rules(model), stem)


def _tables(model: Recommender, stem: str) -> None:
    trained = model._trained
    ids = dict(reversed(trained.catalogue.ids.items()))
    texts = {side: pd.DataFrame({side: ids[side]}, dtype="str") for side in ids}
    for side in ids if trained.has_vectors else ():
        table, name = partial(_table, model.vectors, side), f"{stem}-{side}-vectors"
        table_download(f"{side.capitalize()} vectors", table, name, texts[side], ABOUT_VECTORS)
    for side in ids if has_embeddings(trained.model) else ():
        table, name = partial(_table, model.embeddings, side), f"{stem}-{side}s"
        label = f"{side.capitalize()} embeddings"
        table_download(label, table, name, texts[side], ABOUT_EMBEDDINGS)


def _top_ten(session: Session, rules: ListRules, stem: str) -> None:
    catalogue = rules.trained.catalogue
    st.subheader("Everyone's top ten", anchor=False)
    filter_warnings(rules)
    texts = pd.DataFrame([*catalogue.user_ids, *catalogue.item_ids, *catalogue.titles], dtype="str")
    table_download("Top ten for all", partial(top_n_blocks, rules), f"{stem}-top-10", texts)
    user = session.setup.values.get("user")
    user = user if user in catalogue.user_codes else catalogue.user_ids[0]
    show_text(f"For {len(catalogue.user_ids):,} users. These are the file's rows for user {user}.")
    own = user_lists(rules, user)[["rank", "item", "title", "score"]].to_numpy()
    rows = [[str(rank), item, title, f"{score:.3f}"] for rank, item, title, score in own]
    panel(markup.table(["Rank", "Item", "Title", "Score"], rows), "top-ten")


def _table(of_side: Callable[[str], pd.DataFrame], side: str) -> list[pd.DataFrame]:
    return [of_side(side).reset_index()]


def _write_onnx_zip(model: Recommender, stem: str, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in model.to_onnx(path.with_name(f"{stem}.onnx")):
            archive.write(file, file.name)
