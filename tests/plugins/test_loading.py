"""Where a plug-in's code comes from, and where it never does."""

import json
import shlex
import subprocess
import sys

import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.experiments.reproduce import command_line, python_lines
from recsys_core.registry import models as registry
from recsys_core.registry import plugins
from recsys_core.registry.models import MODELS, load_plugins
from recsys_core.serving.model_file import MODEL_FILE
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from tests.driving import RECSYS
from tests.plugins.examples import DATA, EXAMPLES, IMPORTS, ROOT, run_cell

LINEAR = """
class {}(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear
"""
NOISY = """
import pathlib
from parts import gain

print("loading")

class Noisy(rc.EmbeddingModel):
    def forward(self, fields):
        print("scoring")
        return gain() * float(pathlib.Path("gain.txt").read_text()) * fields.linear

class Exits(rc.CustomModel):
    def fit(self, data):
        raise SystemExit("enough")

if __name__ == "__main__":
    raise SystemExit("only a script gets here")
"""


@pytest.fixture
def recsys(capsys, monkeypatch):
    """Each call starts with the built-in models alone, as a new process does."""
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))

    def run(line, status=0):
        for key in MODELS.keys() - registry.BUILT_IN.keys():
            del MODELS[key]
        assert main(shlex.split(line)) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return run


@pytest.mark.slow
def test_real_workers_train_the_models_of_two_files(mine, tmp_path, monkeypatch):
    (tmp_path / "more" / "parts").mkdir(parents=True)
    (tmp_path / "more" / "parts" / "__init__.py").write_text("def gain():\n    return 1\n")
    (tmp_path / "more" / "noisy.py").write_text(IMPORTS + NOISY)
    (tmp_path / "gain.txt").write_text("2")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    line = (
        f"compare {DATA} --plugin mine.py --plugin more/noisy.py --task ranking --epochs 2 "
        "--models exits,distance,hinge,puresvd,noisy --pull 0.5 --workers 1 --json"
    )
    done = subprocess.run([*RECSYS, *line.split()], capture_output=True, text=True, timeout=300)
    assert done.returncode == 1, done.stderr
    exits, distance, *others = json.loads(done.stdout)["runs"]
    assert "SystemExit: enough" in exits["error"] and 'noisy.py", line' in done.stderr
    assert [run["status"] for run in (distance, *others)] == ["finished"] * 4
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "other home"))
    load_plugins([mine])
    here = rc.compare(DATA, "distance", task="ranking", epochs=2, pull=0.5).table.iloc[0]
    assert here["id"] == distance["id"]
    assert here["test_ndcg@10"] == pytest.approx(distance["test"]["ndcg@10"])


def test_a_stored_run_needs_its_plugin_to_recommend_and_says_so(recsys, mine, tmp_path):
    (run,) = recsys(f"compare {DATA} --plugin mine.py --models distance --epochs 2 --json")["runs"]
    assert len(recsys(f"recommend {run['id']} --user C1 --plugin mine.py --json")) == 10
    recsys(f"export {run['id']} --plugin mine.py -o own.safetensors")
    assert len(rc.load_model("own.safetensors").recommend("C1")) == 10
    for line in f"recommend {run['id']} --user C1", f"export {run['id']}":
        assert "distance comes from a plug-in that is not loaded" in recsys(line, 2)
    assert "Distance, 2 epochs" in recsys("runs")
    for flag, named in ("--plugin mine.py", "--plugin=mine.py"), ("", "--plugin=YOUR_MODEL.py"):
        recsys(f"report {flag}")
        assert named in (tmp_path / "report.html").read_text("utf-8")


def test_the_lines_that_reproduce_a_run_give_its_id(recsys, mine, store):
    recsys(f"compare {DATA} --plugin mine.py --models distance --pull 3 --epochs 2")
    (plan,) = (run.plan for run in store.all_runs() if not run.plan.is_baseline)
    data = store.datasets.summary(plan.dataset)
    line, lines = command_line(plan, data), python_lines(plan, data)
    assert recsys(line.removeprefix("recsys") + " --json")["runs"][0]["id"] == plan.id
    assert run_cell(lines)["result"].table["id"][0] == plan.id


def test_its_setting_is_a_flag_and_an_axis(recsys, mine, capsys):
    line = f"sweep {DATA} --plugin mine.py --models distance --epochs 1 --grid pull=1,2 --json"
    assert {cell["pull"] for cell in recsys(line)["cells"]} == {"1", "2"}
    with pytest.raises(SystemExit):
        recsys("compare --plugin mine.py --help")
    assert "The weight of the distance." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, ["There is no plug-in file"]),
        ("x = 1", ["own.py defines no model"]),
        (LINEAR.format("_Private"), ["own.py defines no model"]),
        ("def f(:", ["own.py cannot be loaded", "SyntaxError"]),
        ("1 / 0", ["ZeroDivisionError", 'own.py", line 2']),
        ("raise SystemExit", ["own.py cannot be loaded", "SystemExit"]),
        ("rc.Setting(-1, '')", ["default must be", 'own.py", line 2']),
        (LINEAR.format("MF"), ["Another model is called mf"]),
    ],
)
def test_a_bad_file_is_refused(recsys, tmp_path, source, words):
    if source:
        (tmp_path / "own.py").write_text(IMPORTS + source)
    said = recsys(f"compare {DATA} --plugin own.py", 2)
    assert [word for word in words if word not in said] == []
    assert "recsys_core" not in said


def test_an_installed_package_registers_its_models_and_a_broken_one_is_left_out(tmp_path, ask):
    about = tmp_path / "site" / "own_models-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: own-models\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        f"[{registry.ENTRY_POINT_GROUP}]\nbroken = own_exit:Model\ndistance = own_models:Distance\n"
    )
    (about.parent / "own_models.py").write_text(EXAMPLES)
    (about.parent / "own_exit.py").write_text("raise SystemExit")
    sys.path.append(str(about.parent))
    with pytest.warns(UserWarning, match="own_exit:Model is left out"):
        registry._register_installed()
    assert rc.compare(DATA, "distance", epochs=1).table["status"].tolist() == ["finished"]
    request = ask("distance")
    assert "--plugin" not in command_line(request.plans()[0], request.data)


def test_a_model_file_is_opened_only_with_a_class_that_is_already_defined(tmp_path):
    source = LINEAR.format("Saved")
    rc.compare(DATA, run_cell(source)["Saved"], epochs=1)["saved"].save("own.safetensors")
    with MODEL_FILE.open(tmp_path / "own.safetensors") as contents:
        about, arrays = contents.about(), contents.under("")
    (tmp_path / "absent.py").write_text(IMPORTS + LINEAR.format("Absent"))
    sys.path.append(str(tmp_path))
    for name in "absent", "absent.py", "absent:Absent":
        MODEL_FILE.write(tmp_path / "other.safetensors", about | {"model": name}, arrays)
        with pytest.raises(rc.InputError, match="Import or define its class first"):
            rc.load_model("other.safetensors")
    assert "absent" not in sys.modules and plugins.FILE_MODULES == []


def test_a_model_file_warns_of_changed_code(monkeypatch):
    source = LINEAR.format("Changing")
    trained = rc.compare(DATA, run_cell(source)["Changing"], epochs=1)["changing"]
    trained.save("own.safetensors")
    changed = run_cell(source.replace("return", "return 2 *"))["Changing"]
    assert rc.load_model("own.safetensors").recommend("C1").equals(trained.recommend("C1"))
    monkeypatch.setattr("recsys_core.serving.model_file.defined_models", lambda: [changed])
    with pytest.warns(UserWarning, match="code of changing has changed"):
        rc.load_model("own.safetensors")
