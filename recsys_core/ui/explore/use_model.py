"""Putting a run to use: its refit on every row, its downloads, and its scores for new rows."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.evaluation.looks import NON_PRODUCTS
from recsys_core.experiments.reproduce import (
    list_request,
    lists_command,
    lists_python,
    row_request,
    serve_command,
)
from recsys_core.experiments.sample_users import ListOptions
from recsys_core.experiments.trained_runs import refit_plan
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.onnx_export import onnx_refusal
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.tables import score_table, top_n_blocks, with_scores
from recsys_core.serving.vectors import has_embeddings
from recsys_core.store.runs import Plan, Run
from recsys_core.temporary import TemporaryFolder
from recsys_core.text.finding import Finding
from recsys_core.text.lists import NoProduct
from recsys_core.ui.components import (
    live,
    panel,
    plain,
    progress_row,
    say_if_compiling,
    show_text,
    show_warnings,
)
from recsys_core.ui.controls import segments
from recsys_core.ui.downloads import download, frame_download, save_upload, table_download
from recsys_core.ui.explore.chosen_runs import model_of
from recsys_core.ui.explore.list_options import show_list_notes
from recsys_core.ui.session import Session
from recsys_core.workers.progress import Bar, run_bars

VERSIONS = {"refit": "Refitted on every row", "tested": "As it was tested"}
ABOUT_VECTORS = "For a nearest-neighbour index: a user's inner product with an item is the score."
ABOUT_EMBEDDINGS = "For clustering and plots. They leave out the biases, so they give other lists."
PREVIEW_ROWS = 8


def use_model(
    session: Session, tested: Run, options: ListOptions | None, can_filter: bool = True
) -> None:
    """With no `options`, it offers no lists. Each file is made only when it is asked for."""
    if not (run := _refit_or_tested(session, tested, "Its downloads appear here.")):
        return
    model, stem = model_of(session.store, run), Path(run.file_name).stem
    with st.container(horizontal=True):
        download("Model", model.save, run.file_name, "One file for `rc.load_model`.")
        refusal = onnx_refusal(model._trained)
        about = plain(
            refusal or "For onnxruntime, with its id tables. It applies no filter or cap."
        )
        write = partial(_write_onnx_zip, model, stem)
        download("ONNX", write, f"{stem}-onnx.zip", about, disabled=bool(refusal))
        _tables(model, stem)
    show_text(model._trained.privacy_note)
    if options:
        _top_ten(session, run, options, tested, can_filter)
    elif not model._trained.lists_items:
        _serve_it(run, "a row's score", row_request(model._trained))


def _refit_or_tested(session: Session, run: Run, promise: str) -> Run | None:
    """The run's refit, unless the tested model is picked. None while the refit is not there."""
    if not run.plan.protocol.holds_out:
        return run
    if segments(session, "version", VERSIONS) == "refit":
        return _refit(session, run, promise)
    show_text("This model earned the run's test figures, so it has not seen the test rows.")
    return run


def _refit(session: Session, run: Run, promise: str) -> Run | None:
    """None until it is finished. Only the button starts it, as it may take long."""
    plan = refit_plan(session.store, run)
    refit = next(iter(session.store.runs([plan.id])), None)
    if refit and refit.finished:
        show_text(f"This model was {plan.description}.")
        return refit
    if refit and refit.error:
        show_text(refit.error, "error")
    show_text(
        f"{run.label} has not seen the rows that were held out to judge it. A refit trains it "
        f"again on every row, for as long as validation chose. {promise}"
    )
    live(partial(_progress, session, run, plan), bool(refit and refit.active))
    return None


def _progress(session: Session, run: Run, plan: Plan) -> bool:
    bars = run_bars([refit for refit in session.store.runs([plan.id]) if refit.active])
    bar = bars[0] if bars else Bar(plan.id, plan.label, 0, "")
    if progress_row(bar, bool(bars), "Refit on everything", True):
        if bars:
            session.store.stop([plan.id])
        else:
            session.store.keep([run.id])  # which the refit points to
            session.pool.submit([plan], session.browser)
        st.rerun()
    say_if_compiling(session.pool, bool(bars))
    return bool(bars)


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


def _top_ten(
    session: Session, run: Run, options: ListOptions, tested: Run, can_filter: bool
) -> None:
    rules, stem = options.rules(model_of(session.store, run)), Path(run.file_name).stem
    catalogue = rules.trained.catalogue
    st.subheader("Everyone's top ten", anchor=False)
    texts = pd.DataFrame([*catalogue.user_ids, *catalogue.item_ids, *catalogue.titles], dtype="str")
    table_download("Top ten for all", partial(top_n_blocks, rules), f"{stem}-top-10", texts)
    user = session.setup.values.get("user")
    user = user if user in catalogue.user_codes else catalogue.user_ids[0]
    own = user_lists(rules, user)[["rank", "item", "title", "score"]].to_numpy()
    show_text(f"For {len(catalogue.user_ids):,} users. These are the file's rows for user {user}.")
    show_list_notes(catalogue, {"": [*_non_products(rules, tested), *rules.warnings]}, can_filter)
    rows = [[str(rank), item, title, f"{score:.3f}"] for rank, item, title, score in own]
    panel(markup.table(["Rank", "Item", "Title", "Score"], rows), "top-ten")
    show_text("The same lists from the command line, and from the model's file in Python:")
    st.code(lists_command(run, options.exclude, options.wanted), "shell", wrap_lines=True)
    st.code(lists_python(run, user, options.exclude, options.wanted), "python", wrap_lines=True)
    _serve_it(run, "the list above", list_request(user, options.exclude, options.wanted))


def _serve_it(run: Run, answer: str, request: str) -> None:
    st.subheader("Serve it", anchor=False)
    show_text("Download the model, and start the service in its folder:")
    st.code(serve_command(run), "shell", wrap_lines=True)
    show_text(f"Then ask for {answer}, from another terminal:")
    st.code(request, "shell", wrap_lines=True)


def _non_products(rules: ListRules, tested: Run) -> list[Finding]:
    """Those of the test lists that pass the filter: the file has more lists than the one shown."""
    codes, listable = rules.trained.catalogue.item_codes, rules.cut.listable
    found = (each for each in tested.result.get(NON_PRODUCTS, ()) if each["item"] in codes)
    titles = {each["item"]: each["title"] for each in found if listable[codes[each["item"]]]}
    named = {"items": [*titles], "titles": [*titles.values()]}
    return [NoProduct.IN_LISTS(**named, option="without")] if titles else []


def _table(of_side: Callable[[str], pd.DataFrame], side: str) -> list[pd.DataFrame]:
    return [of_side(side).reset_index()]


def _write_onnx_zip(model: Recommender, stem: str, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in model.to_onnx(path.with_name(f"{stem}.onnx")):
            archive.write(file, file.name)


def score_new_table(session: Session, tested: Run) -> None:
    file = st.file_uploader("New rows, which need no label", key="rows-to-score")
    run = _refit_or_tested(session, tested, "It then scores the new rows.")
    if file and run:
        with st.spinner("Scoring"), TemporaryFolder() as folder:
            path = save_upload(folder, file.name, file)
            rows, scores = score_table(model_of(session.store, run)._trained, path)
        show_warnings(rows.warnings)
        scored = with_scores(rows, scores)
        st.dataframe(scored.head(PREVIEW_ROWS), hide_index=True)
        name = f"{Path(run.file_name).stem}-scores"
        frame_download(f"All {len(scored):,} rows", scored, name)
