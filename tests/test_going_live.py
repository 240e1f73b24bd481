"""The guide's page from a CSV file to a curl, run as it is written."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recsys_core as rc
from examples import make_orders
from recsys_core.serving.model_file import file_id
from tests.service_process import Service, free_port
from tests.test_docs import code_in, run_examples

PAGE = "docs/guide/going-live.md"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="It needs curl.")
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_guide_goes_from_a_csv_file_to_a_curl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), os.pathsep)
    make_orders.write(tmp_path)
    make_orders.orders()[:-1000].to_csv("orders.csv", index=False)
    run_examples("guide/going-live")
    model, port = Path("model.safetensors"), free_port()
    first, first_id = rc.load_model(model), file_id(model)

    def shell(lines, status=0):
        words = ["sh", "-c", lines.replace("8600", str(port))]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    def items(line):
        return [each["item"] for each in json.loads(shell(line))["items"]]

    start, user, others, sold_out, retrain, health, roll_back = code_in(PAGE, "sh")
    stock, serve = start.splitlines()
    shell(stock)
    command = f"recsys serve {model} --port 8600"
    assert serve.startswith(command)
    with Service(model, *serve.removeprefix(command).split(), port=port) as service:
        shown = json.loads(code_in(PAGE, "json")[0])
        assert json.loads(shell(user)).keys() == shown.keys()
        assert items(user) == [each["item"] for each in shown["items"]]
        basket, similar = map(items, others.splitlines())
        rules = {"without": ["POSTAGE"], "at_most": {"category": 2}}
        assert basket == [*first.recommend_for(basket=["P121", "P122"], **rules)["item"]]
        assert similar == [*first.similar_items("P121", 3, without=["POSTAGE"])["item"]]
        shell(sold_out)
        service.wait_for(lambda: "P121" not in items(user))

        assert "no new rows" in shell(retrain, status=1)
        make_orders.write(tmp_path)
        assert "now holds the new model" in shell(retrain)
        service.wait_for(lambda: json.loads(shell(health))["model"] == file_id(model) != first_id)
        shell(roll_back)
        service.wait_for(lambda: json.loads(shell(health))["model"] == first_id)
