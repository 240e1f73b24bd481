"""The example notebook, run in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import recsys_core as rc

pytestmark = pytest.mark.slow
EXAMPLE = Path(__file__).parents[1] / "examples/from_log_to_model.ipynb"


class Recording(NotebookClient):
    """Keeps what was displayed, which a later update overwrites in the notebook."""

    def __init__(self, notebook):
        super().__init__(notebook, startup_timeout=600)
        self.displayed = []

    def process_message(self, message, cell, index):
        if message["msg_type"] == "display_data":
            self.displayed.append((cell.source, message["content"]["data"].get("text/html", "")))
        return super().process_message(message, cell, index)


def test_the_example_stores_no_outputs():
    notebook = nbformat.read(EXAMPLE, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_the_example_goes_from_a_dataframe_to_a_model_file(tmp_path, monkeypatch):
    # So that the kernel is this Python, whatever kernels and start-up files the user has.
    for name in "IPYTHONDIR", "JUPYTER_DATA_DIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    client = Recording(nbformat.read(EXAMPLE, as_version=4))
    cells = [cell for cell in client.execute(cwd=tmp_path).cells if cell.cell_type == "code"]

    def shown_by(call):
        outputs = (output for cell in cells if call in cell.source for output in cell.outputs)
        return [output.data for output in outputs if "data" in output]

    printed = [output.text for cell in cells for output in cell.outputs if "text" in output]
    assert printed == []
    assert any("rc.compare(" in code and "<progress" in page for code, page in client.displayed)
    bars, result = shown_by("rc.compare(")
    assert bars["text/html"] == ""
    assert "<table" in result["text/html"] and "<arena-curves" in result["text/html"]
    assert shown_by(".plot(")[-1]["application/vnd.plotly.v1+json"]["data"]

    model = rc.load_model(tmp_path / "model.safetensors")
    assert model.refit_of in shown_by(".refit(")[-1]["text/plain"]
    listed = model.recommend_for(["P120", "P121", "P125"], k=5, without=["POSTAGE"])
    assert listed["title"].str.startswith("Kitchen").sum() == 5
    assert all(title in shown_by(".recommend_for(")[0]["text/html"] for title in listed["title"])
