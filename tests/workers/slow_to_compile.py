"""A plug-in that pretends to compile for as long as the file in COMPILING_FILE exists."""

import os
import time
from pathlib import Path

import numpy as np

import recsys_core as rc
from recsys_core import compiling


class SlowToCompile(rc.CustomModel):
    key = "slow-to-compile"

    def fit(self, data):
        with compiling.HERE:
            while Path(os.environ["COMPILING_FILE"]).exists():
                time.sleep(0.02)

    def predict(self, users, items):
        return np.full(len(users), 3.0)
