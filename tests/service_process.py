"""Start a real `recsys serve` on loopback, and ask it things. The benchmark uses this too."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from recsys_core.serving.model_file import file_id

RECSYS = [sys.executable, "-m", "recsys_core"]
PATIENCE = int(os.environ.get("RECSYS_TEST_PATIENCE", "90"))
HOST = "127.0.0.1"


class Reply(NamedTuple):
    status: int
    json: dict
    headers: http.client.HTTPMessage


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def strict_json(text):
    def refuse(name):
        raise AssertionError(f"JSON has no {name}")

    return json.loads(text, parse_constant=refuse)


class Service:
    """`with Service(model, "--without-file", path, RECSYS_TOKEN="x") as service:` has it ready."""

    def __init__(self, model, *flags, port=None, cwd=None, **environment):
        self.model, self.port = Path(cwd or "") / model, port or free_port()
        self.url, self.token = f"http://{HOST}:{self.port}", environment.get("RECSYS_TOKEN")
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "service.log"
        inherited = {name: value for name, value in os.environ.items() if name != "RECSYS_TOKEN"}
        words = [*RECSYS, "serve", *map(str, [model, "--port", self.port, *flags])]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                words, cwd=cwd, env=inherited | environment, stdout=log, stderr=log
            )

    def __enter__(self):
        try:
            self.wait_for(lambda: "Try: " in self.log and self.get("/health"))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @property
    def health(self):
        return self.get("/health").json

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None, self.log
            assert time.monotonic() < deadline, f"waited {PATIENCE} s in vain\n{self.log}"
            time.sleep(0.02)
        return result

    def connect(self):
        return http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE)

    def send(self, method, target, body=None, headers=None):
        """With the token, unless there are `headers`."""
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = self.connect()
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            assert response.headers["content-type"] == "application/json"
            return Reply(response.status, strict_json(response.read()), response.headers)
        finally:
            connection.close()

    def get(self, path, **query):
        return self.send("GET", f"{path}?{urlencode(query, doseq=True)}" if query else path)

    def post(self, path, **body):
        return self.send("POST", path, json.dumps(body))

    def swap(self, file):
        """Put a copy of this file in the model's place, in one step, and wait until it serves."""
        Path(shutil.copy(file, self.model.with_suffix(".next"))).replace(self.model)
        self.wait_until_serving(file)

    def wait_until_serving(self, file):
        wanted = {"model": file_id(Path(file)), "status": "ok"}
        self.wait_for(lambda: wanted.items() <= self.health.items())
