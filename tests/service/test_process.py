"""The service as a process: who it serves, what it logs, and how it starts and ends."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.errors import InputError
from recsys_core.registry.models import load_plugins
from recsys_core.service.gate import read_token
from tests.service.described import described, description
from tests.service_process import HOST, PATIENCE, Service, free_port

TOKEN = "a-long-random-text"
# It fails or waits while a file of that name lies beside it.
PLUGIN = """
import time
import warnings
from pathlib import Path

import recsys_core as rc

HERE = Path(__file__).parent


class Moody(rc.EmbeddingModel):
    title = "Moody"

    def forward(self, fields):
        if (HERE / "fail").exists():
            secret = (HERE / "fail").read_text()
            warnings.warn(secret)
            raise KeyError(secret)
        while (HERE / "wait").exists():
            (HERE / "waiting").touch()
            time.sleep(0.02)
        return fields.linear + rc.bi_interaction(fields.vectors).sum(1)
"""


@pytest.mark.parametrize(
    "headers",
    [{"Host": "shop.example"}, {"Host": "127.0.0.1.example"}, {"X-Forwarded-For": "192.0.2.1"}],
)
def test_with_no_token_a_foreign_host_or_a_proxy_is_refused(service, headers):
    for target in "/recommend?user=u1", "/health":
        reply = service.send("GET", target, headers=headers)
        assert reply.status == 403 and "RECSYS_TOKEN" in reply.json["error"]
    assert service.send("GET", "/health", headers={"Host": "localhost:8600"}).status == 200


def test_only_a_token_opens_another_address():
    assert read_token({}, "::1") == "" and read_token({"RECSYS_TOKEN": "x\n"}, "0.0.0.0") == "x"
    for environment in {}, {"RECSYS_TOKEN": " "}:
        with pytest.raises(InputError, match="needs a token"):
            read_token(environment, "0.0.0.0")
    with pytest.raises(InputError, match="ASCII"):
        read_token({"RECSYS_TOKEN": "clé"}, "localhost")


def test_a_second_copy_with_a_token_agrees_with_the_first(service, exported):
    for file in exported("ease"), exported():  # one copy swaps to the file that the other starts on
        service.swap(file)
    with Service(service.model, RECSYS_TOKEN=TOKEN) as guarded:
        for file in exported(), exported("ease"):
            service.swap(file)
            guarded.wait_until_serving(file)
            for given in {"user": "u3"}, {"basket": ["i1", "i4"]}:
                answer = guarded.post("/recommend", **given).json
                assert answer["items"] and answer == service.post("/recommend", **given).json
        for wrong in "", "Bearer ", "Bearer clé", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN:
            for target in "/recommend?user=u1", "/openapi.json", "/nowhere", "/health/":
                reply = guarded.send("GET", target, headers={"Authorization": wrong})
                assert (reply.status, reply.headers["www-authenticate"]) == (401, "Bearer")
        proxied = {"Host": "shop.example", "X-Forwarded-For": "192.0.2.1"}
        assert guarded.send("GET", "/health", headers=proxied).json == service.health
        proxied["Authorization"] = f"bearer {TOKEN}"
        assert guarded.send("GET", "/similar?item=i1", headers=proxied).status == 200
        paths = description(guarded)["paths"]
        unguarded = [p for p in paths for each in paths[p].values() if "security" not in each]
        assert unguarded == ["/health"]
        assert TOKEN not in guarded.log and "$RECSYS_TOKEN" in guarded.log


def test_warnings_and_refusals_are_answered_and_never_logged(service):
    before = service.log
    answer = service.get("/recommend", history="i1,private", only="i0,i2").json
    assert any("'private'" in each for each in answer["warnings"])
    assert any("Postage" in each for each in answer["warnings"])
    assert "'private'" in service.get("/similar", item="private").json["error"]
    assert service.log == before


def test_a_failure_a_slow_request_and_sigterm(tmp_path, own_registry):
    (plugin := tmp_path / "moody.py").write_text(PLUGIN, "utf-8")
    flags = ["--plugin", str(plugin)]
    load_plugins([plugin])
    run = rc.compare("shop:2000", ["moody"], epochs=1)["moody"]
    run.save(file := tmp_path / "moody.safetensors")
    with Service(file, *flags) as service, ThreadPoolExecutor(1) as pool:
        (tmp_path / "fail").write_text("private")
        failed = service.get("/recommend", basket="P1,P2", without="private")
        assert failed.status == 500 and "private" not in failed.json["error"] + service.log
        assert "KeyError" in service.log and "moody.py" in service.log
        (tmp_path / "fail").unlink()

        (tmp_path / "wait").touch()
        slow = pool.submit(service.post, "/recommend", baskets=[["P1"], ["P2"]])
        service.wait_for((tmp_path / "waiting").exists)
        assert described(service, "get", "/health").json["status"] == "ok"
        service.process.terminate()
        service.wait_for(lambda: not is_listening(service.port))
        (tmp_path / "wait").unlink()
        assert len(slow.result().json["lists"]) == 2
        assert service.process.wait(PATIENCE) == 0 and service.log.endswith("Stopped.\n")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_what_stops_a_start_is_said_in_one_line(exported, tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("RECSYS_TOKEN", raising=False)
    good, port = exported(), ["--port", free_port()]
    (cut := tmp_path / "cut").write_bytes(good.read_bytes()[:-9])
    (table := tmp_path / "orders.csv").write_text("user,item\na,b\n")
    with socket.create_server((HOST, 0)) as taken:
        for words, cause in (
            ([good, "--port", taken.getsockname()[1]], "in use"),
            ([good, "--host", "0.0.0.0"], "needs a token"),
            ([tmp_path / "none", *port], "No such file"),
            ([tmp_path, *port], "not a file"),
            ([cut, *port], "cut short or damaged"),
            ([table, *port], "not a Recsys Arena model file"),
            ([good, "--without-file", tmp_path / "none", *port], "No such file"),
            ([exported("logistic", "like", "clicks"), "--without-file", table, *port], "no items"),
        ):
            assert main(["serve", *map(str, words)]) == 2
            (line,) = capsys.readouterr().err.splitlines()
            assert cause in line


def test_it_imports_no_streamlit():
    code = "import sys, recsys_core.cli.service; print('streamlit' in sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert found.stdout == "False\n"
