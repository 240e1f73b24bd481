"""Run as a script: replaces a model once for each step on the disk, and dies at that step."""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from recsys_core.retraining.replacing import previous_of, replace_model
from recsys_core.serving.model_file import file_id, read_model, write_model
from recsys_core.temporary import clear_abandoned


def die_at_step(last):
    steps = itertools.count()

    def watch(event, arguments):
        if event.startswith(("open", "os.", "shutil.")) and next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def main(old, new, path):
    trained, outcomes = read_model(new), []
    write_model(trained, new)  # so that no child has anything left to import or fit
    for last in itertools.count():
        clear_abandoned(path.parent)  # or doing so would count among the child's steps
        shutil.copy(old, path)
        previous_of(path).unlink(missing_ok=True)
        if not (child := os.fork()):
            live_id = file_id(path)
            die_at_step(last)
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
