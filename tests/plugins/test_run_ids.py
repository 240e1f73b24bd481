"""A run's id follows the plug-in's code, so an edited model never gets an old run back."""

import subprocess
import sys

import pytest

import recsys_core as rc
from recsys_core.contract.versions import version_of
from recsys_core.registry.models import MODELS, load_plugins
from tests.plugins.examples import DATA, EXAMPLES, IMPORTS, ROOT, run_cell

MODEL = """
class Mine(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear * {}
"""
# Each is a way to hold the number N.
PLACES = {
    "method": MODEL.format("N"),
    "constant": "GAIN = N" + MODEL.format("GAIN"),
    "numpy constant": "GAIN = np.float32(N)" + MODEL.format("GAIN"),
    "attribute": MODEL.format("self.gain") + "    gain = N",
    "version": MODEL.format(1) + "    version = N",
    "function": "def gain(): return N" + MODEL.format("gain()"),
    "default argument": "def gain(n=N): return n" + MODEL.format("gain()"),
    "closure": "gain = (lambda n: lambda: n)(N)" + MODEL.format("gain()"),
    "partial": "gain = functools.partial(max, N)" + MODEL.format("gain(0)"),
    "cached function": "@functools.cache\ndef gain(): return N" + MODEL.format("gain()"),
    "cached property": MODEL.format("self.n") + "    n = functools.cached_property(lambda _: N)",
    "callable": "class Gain:\n  def __call__(self): return N" + MODEL.format("Gain()()"),
    "configuration": "@dataclasses.dataclass\nclass C: n: int\nc = C(N)" + MODEL.format("c.n"),
}
RELEASED = '''
import recsys_core as rc


class Deep(rc.EmbeddingModel):
    """Layers over the pairs."""

    uses = rc.EmbeddingModel.uses | {"layers"}
    family = "Mine"
    gain = rc.Setting(1.0, "Their weight.")

    def build(self):
        self.tower = rc.Tower(self.settings.factors, self.settings)

    def forward(self, fields):
        return self.gain * self.tower(rc.bi_interaction(fields.vectors)).squeeze(1)


class Module(rc.ModuleModel):
    title, version = "A module", 2


class Custom(rc.CustomModel):
    tasks = ("ranking",)
'''


def test_a_plug_in_has_the_version_that_release_1_1_0_gave_it(tmp_path):
    (tmp_path / "own.py").write_text(RELEASED)
    load_plugins(["own.py"])
    versions = [version_of(MODELS[key]) for key in ("deep", "module", "custom")]
    assert versions == ["code-072cd8484d2b", "code-6cb44da677d8", "code-a3b931bd930e"]


@pytest.mark.parametrize("module", ["__main__", None])
@pytest.mark.parametrize("source", PLACES.values(), ids=PLACES)
def test_code_with_no_file_has_a_version_that_follows_it(source, module):
    one, same, other = (
        version_of(run_cell(source.replace("N", n), module)["Mine"]) for n in ("1", "1", "2")
    )
    assert one == same != other


def test_a_redefined_class_is_trained_again_and_the_old_one_is_not(store):
    first, second = (
        rc.compare(DATA, run_cell(MODEL.format(gain))["Mine"], epochs=2) for gain in (1, 2)
    )
    assert first.table["id"][0] != second.table["id"][0]
    assert first.table["test_rmse"][0] != second.table["test_rmse"][0]
    with pytest.raises(rc.InputError, match="trained with other code"):
        first["mine"]
    stored = len(store.all_runs())
    again = rc.compare(DATA, run_cell(MODEL.format(1))["Mine"], epochs=2)
    assert (again.table["id"][0], len(store.all_runs())) == (first.table["id"][0], stored)


def test_an_edit_to_a_module_beside_the_file_counts(tmp_path):
    (tmp_path / "own.py").write_text(f"import gains\n{IMPORTS}{MODEL.format('gains.gain()')}")
    versions = set()
    for gain in 1, 22:
        (tmp_path / "gains.py").write_text(f"def gain():\n    return {gain}\n")
        sys.modules.pop("gains", None)
        load_plugins(["own.py"])
        versions.add(version_of(MODELS["mine"]))
    assert len(versions) == 2


def test_a_class_whose_file_is_edited_under_it_keeps_the_version_of_its_own_code(tmp_path):
    loaded = []
    for gain in 3, 44:
        (tmp_path / "own.py").write_text(IMPORTS + MODEL.format(gain))
        load_plugins(["own.py"])
        loaded.append(MODELS["mine"])
    assert version_of(loaded[0]) != version_of(loaded[1])


@pytest.mark.slow
def test_code_with_no_file_has_one_version_in_every_process():
    source = EXAMPLES + MODEL.format("(self.task.key in {'a', 'b', 'c', 'd', 'e', 'f'})")
    script = f"""
from recsys_core.contract.versions import version_of
names = {{"__name__": "__main__"}}
exec({source!r}, names)
print(*(version_of(names[name]) for name in ("Distance", "Hinge", "PureSVD", "Mine")))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    names = run_cell(source)
    here = [version_of(names[name]) for name in ("Distance", "Hinge", "PureSVD", "Mine")]
    assert done.stdout.split() == here, done.stderr
