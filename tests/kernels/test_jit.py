import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from recsys_core.kernels.loops import jit

KERNEL = """
import jit

@jit.kernel
def divide(a, b):
    return a / b

try:
    print(divide(1.0, 0.0), len(divide.stats.cache_hits))
except ZeroDivisionError:
    print("raised")
"""


@pytest.mark.slow
def test_a_change_to_how_kernels_are_compiled_reaches_those_in_the_cache(tmp_path):
    source = Path(jit.__file__).read_text("utf-8")
    (tmp_path / "example.py").write_text(KERNEL)

    def printed_with(text):
        (tmp_path / "jit.py").write_text(text, "utf-8")
        command = [sys.executable, "-B", "example.py"]
        env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).strip()

    assert [printed_with(source) for _ in range(2)] == ["inf 0", "inf 1"]
    assert printed_with(source.replace('error_model="numpy"', 'error_model="python"')) == "raised"


def test_kernels_use_no_other_file_of_ours_as_the_cache_would_miss_its_changes():
    files = set(Path(jit.__file__).parent.glob("*.py")) - {Path(jit.__file__)}
    texts = (path.read_text("utf-8") for path in files)
    used = re.findall(r"(?:from|import) (recsys_core\S*)", "".join(texts))
    assert set(used) == {jit.__name__}
