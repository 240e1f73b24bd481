"""The pins and the ranges resolve to wheels alone, on each supported system and Python."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from scripts.install import supported_pythons  # noqa: E402

SYSTEMS = ("x86_64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc")

for python, system in itertools.product(supported_pythons(), SYSTEMS):
    command = [sys.executable, "-m", "uv", "pip", "compile", "requirements.txt", "pyproject.toml"]
    command += ["--only-binary=:all:", "--no-python-downloads", "--system-certs", "--quiet"]
    command += ["--python-version", python, "--python-platform", system]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, check=True)
print("The pins resolve everywhere.")
