"""Files to and from the browser. A download is made only when it is asked for."""

from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from recsys_core.errors import StoreError
from recsys_core.table_files import csv_warnings, formulas, write_table
from recsys_core.temporary import TemporaryFolder
from recsys_core.ui.components import show_text, show_warnings

ICON = ":material/download:"


def download(
    label: str, write: Callable[[Path], object], name: str, about: str | None = None, **more: Any
) -> None:
    def content() -> bytes:
        with TemporaryFolder() as folder:
            write(folder / name)
            return (folder / name).read_bytes()

    look: dict[str, Any] = {"icon": ICON, "help": about, "key": f"download-{name}"}
    st.download_button(label, content, name, on_click="ignore", **look | more)


def table_download(
    label: str,
    blocks: Callable[[], Iterable[pd.DataFrame]],
    stem: str,
    texts: pd.DataFrame,
    about: str = "",
) -> None:
    """One button, which offers CSV and Parquet. `texts` has all the text that the table can hold.

    A click draws nothing, so that is how the page knows beforehand what CSV would change.
    """
    with st.popover(label, icon=ICON):
        if about:
            show_text(about)
        with st.container(horizontal=True):
            for kind in "CSV", "Parquet":
                download(kind, lambda path: write_table(blocks(), path), f"{stem}.{kind.lower()}")
        show_warnings(csv_warnings(formulas(texts)))


def frame_download(label: str, frame: pd.DataFrame, stem: str) -> None:
    table_download(label, lambda: [frame], stem, frame)


def save_upload(folder: Path, name: str, content: BytesIO) -> Path:
    """Under its own name, by which readers tell its format."""
    path = folder / (Path(name).name[-100:].lstrip(".") or "upload")
    try:
        folder.mkdir(exist_ok=True)
        path.write_bytes(content.getvalue())
    except (OSError, ValueError) as error:
        raise StoreError(f"The upload cannot be saved: {error}") from error
    return path
