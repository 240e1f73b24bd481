"""What can be said of the image with no container engine."""

import json
import re
from pathlib import Path

import pytest

import recsys_core as rc
from recsys_core.cli.arguments import build_parser
from scripts.healthcheck import ROUTES, is_healthy
from tests import driving
from tests.service_process import Service, free_port

ROOT = Path(__file__).parents[1]
LINES = dict(re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text("utf-8"), re.MULTILINE))
APP_PORT, SERVICE_PORT = ROUTES


def test_the_image_exposes_and_checks_the_ports_of_both_commands():
    program, *words = json.loads(LINES["CMD"])
    assert program == "recsys" and "PATH=/app/.venv/bin:$PATH" in LINES["ENV"]
    assert build_parser().parse_args(words).port == APP_PORT
    assert build_parser().parse_args(["serve", "model"]).port == SERVICE_PORT
    assert LINES["EXPOSE"].split() == [str(port) for port in ROUTES]
    script = json.loads(LINES["HEALTHCHECK"].partition("CMD ")[2])[-1].removeprefix("/app/")
    assert (ROOT / script).exists()
    assert f"!{script}" in (ROOT / ".dockerignore").read_text("utf-8").splitlines()


@pytest.mark.slow
def test_the_health_check_passes_while_a_service_with_a_token_runs(tmp_path):
    (file,) = rc.compare("shop:2000", ["popular"], task="ranking")["popular"].save(tmp_path / "m")
    with Service(file, RECSYS_TOKEN="secret") as service:
        routes = {free_port(): ROUTES[APP_PORT], service.port: ROUTES[SERVICE_PORT]}
        assert is_healthy(routes)
        assert not is_healthy({service.port: "/recommend"})
    assert not is_healthy(routes)


@pytest.mark.slow
def test_the_health_check_passes_while_an_app_with_a_password_runs(tmp_path):
    with driving.Server(tmp_path / "home", RECSYS_PASSWORD="a long phrase") as server:
        assert is_healthy({server.port: ROUTES[APP_PORT]})
