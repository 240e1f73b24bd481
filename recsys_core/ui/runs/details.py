"""What can be done with the runs that are ticked."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from recsys_core.charts import markup
from recsys_core.data.dataset import Summary
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.reproduce import command_line, python_lines
from recsys_core.experiments.results import curves_table
from recsys_core.experiments.trained_runs import why_unusable
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS, not_loaded
from recsys_core.settings import as_text
from recsys_core.store.runs import Run, digest
from recsys_core.text.finding import Finding
from recsys_core.ui.components import panel, show_text, show_warnings
from recsys_core.ui.deleting import delete_runs_button
from recsys_core.ui.downloads import table_download
from recsys_core.ui.explore.views import use_one_run
from recsys_core.ui.session import Session
from recsys_core.ui.setup import SETTING_SPECS


def actions(session: Session, runs: Sequence[Run]) -> None:
    about = None
    if any(run.plan.refit_of for run in runs):
        about = "A refit has no figures to compare. Tick the run that earned them."
    elif len({run.plan.protocol_key for run in runs}) > 1:
        about = "These differ in their data, task or split."
    with st.container(horizontal=True):
        if st.button("Open in Compare", type="primary", disabled=bool(about), help=about):
            session.open_in_compare([run.plan for run in reversed(runs)])
        labels = pd.DataFrame([run.label for run in runs])
        table_download("Curves", lambda: [curves_table(session.store, runs)], "curves", labels)
        delete_runs_button(session, runs)


def settings_diff(runs: Sequence[Run]) -> None:
    columns = [["Protocol", *(run.plan.description for run in runs)]]
    for name, spec in SETTING_SPECS.items():
        own = (run.plan.settings for run in runs)
        columns.append([spec.label, *(as_text(s[name]) if name in s else "–" for s in own)])
    differing = [column for column in columns if len(set(column[1:])) > 1]
    header, *rows = zip(["Run", *(run.label for run in runs)], *differing, strict=True)
    st.subheader("Settings that differ", anchor=False)
    panel(markup.table(header, rows), "diff")


def details(session: Session, run: Run, data: Summary | None) -> None:
    if run.error:
        show_text(run.error, "error")
    _name_and_note(session, run)
    if run.plan.is_imported:
        show_text(why_unusable(run) or "")
        show_warnings(_beside_the_others(session, run, data) if data else run.warnings)
    elif run.plan.model in LESSON_MODELS:
        show_text("This network belongs to a lesson. Run the lesson to reproduce it.")
        return
    elif run.plan.model not in MODELS:
        show_text(not_loaded(run.plan.model))
        return
    if run.plan.refit_of:
        show_text(f"This model was {run.plan.description}.")
        if not session.store.runs([run.plan.refit_of]):
            show_text("That run has been deleted, and its figures with it.", "warning")
        st.code(f"recsys export {run.id}", "shell")
    elif data:
        st.code(command_line(run.plan, data), "shell", wrap_lines=True)
        st.code(python_lines(run.plan, data), "python", wrap_lines=True)
    if run.finished and not run.plan.is_imported:
        st.subheader("Use it", anchor=False)
        use_one_run(session, run, data)


def _beside_the_others(session: Session, run: Run, data: Summary) -> list[Finding]:
    """Its warnings on a leaderboard of every run that it can be compared with."""
    alike = (r for r in session.store.all_runs() if r.plan.protocol_key == run.plan.protocol_key)
    return Leaderboard(session.store, data, run.plan.protocol, [r.id for r in alike]).warnings(run)


def _name_and_note(session: Session, run: Run) -> None:
    shown = {"name": run.name or "", "note": run.note}
    keys = {field: f"{field}-{run.id}-{digest(text)}" for field, text in shown.items()}

    def save() -> None:
        """Only what was edited here, or a stale tab would write its old texts back."""
        typed = {field: st.session_state.get(key, shown[field]) for field, key in keys.items()}
        edited = {field: text for field, text in typed.items() if text != shown[field]}
        if not session.store.annotate(run.id, **edited):
            session.setup.notices.append(f"Nothing was saved: {run.label} has been deleted.")

    with (
        st.form(f"about-{run.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name", shown["name"], 80, keys["name"], placeholder=run.plan.label)
        st.text_input("Note", shown["note"], 500, keys["note"])
        st.form_submit_button("Save", on_click=save)
