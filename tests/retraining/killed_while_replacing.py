"""Run as a script: replaces a model once for each line of that work, and dies on that line."""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from recsys_core.retraining.replacing import previous_of, replace_model
from recsys_core.serving.model_file import file_id, read_model

WRITERS = ("replacing.py", "files.py", "file_format.py", "temporary.py", "shutil.py")


def die_on_line(last):
    lines = itertools.count()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.endswith(WRITERS):
            return None
        if event == "line" and next(lines) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)


def main(old, new, path):
    trained, outcomes = read_model(new), []
    for last in itertools.count(step=3):
        shutil.copy(old, path)
        previous_of(path).unlink(missing_ok=True)
        if not (child := os.fork()):
            live_id = file_id(path)
            die_on_line(last)
            replace_model(path, live_id, trained)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        files = (each for each in (path, previous_of(path)) if each.exists())
        outcomes.append([read_model(each).origin.rows for each in files])
        if not os.WIFSIGNALED(status):
            return print(json.dumps(outcomes))
    return None


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
