"""The main loop in a stock Firefox, which Playwright cannot drive, so over WebDriver BiDi."""

import json
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from tests.browser.conftest import required
from tests.driving import free_port, is_listening, wait_for

pytestmark = pytest.mark.slow
# The panels are in shadow roots.
FIND = """const find = (selector, root = document) => [...root.querySelectorAll("*")].flatMap(
    (el) => el.shadowRoot ? find(selector, el.shadowRoot) : el.matches(selector) ? [el] : []
);"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.faults = socket, []
        self.ask("session.new", capabilities={})
        self.ask("session.subscribe", events=["log.entryAdded"])
        self.tab = self.ask("browsingContext.create", type="tab")["context"]
        size = {"width": 1440, "height": 900}
        self.ask("browsingContext.setViewport", context=self.tab, viewport=size)

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv()))["type"] == "event":
            if answer["params"]["type"] == "javascript":
                self.faults.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def value(self, expression):
        script = {"expression": f"{{ {FIND} JSON.stringify({expression} ?? null) }}"}
        found = self.ask(
            "script.evaluate", **script, target={"context": self.tab}, awaitPromise=True
        )
        return json.loads(found["result"]["value"])

    def click(self, selector):
        box = wait_for(lambda: self.value(f"find({selector!r})[0]?.getBoundingClientRect()"))
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        steps = [{"type": "pointerMove", "x": x, "y": y}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.ask("input.performActions", context=self.tab, actions=[mouse])


@pytest.fixture
def firefox(tmp_path):
    path = required(shutil.which("firefox") or shutil.which("firefox-esr"), "no Firefox on PATH")
    # Whatever it would ask of other hosts goes to a closed port here.
    proxy = {"type": 1, "socks": "127.0.0.1", "socks_port": free_port(), "failover_direct": False}
    lines = (f'user_pref("network.proxy.{name}", {json.dumps(v)});' for name, v in proxy.items())
    (tmp_path / "user.js").write_text("\n".join(lines))
    port = free_port()
    flags = ["--headless", "--profile", tmp_path, f"--remote-debugging-port={port}"]
    with subprocess.Popen([path, *flags], stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port))
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_a_knob_move_is_drawn_and_judged(firefox, server):
    link = f"{server.url}/?data=toy&models=mf&factors=8"
    firefox.ask("browsingContext.navigate", context=firefox.tab, url=link)
    wait_for(lambda: firefox.value("find('tr[data-status=finished]').length"))
    lines = wait_for(lambda: firefox.value("find('.arena-chart .line').length"))
    firefox.click('[data-action="set factors 16"]')
    wait_for(lambda: firefox.value("find('.change')[0]?.dataset.outcome"))
    assert "8 → 16" in firefox.value("find('.change')[0].textContent")
    wait_for(lambda: firefox.value("find('.arena-chart .line').length") > lines)
    assert firefox.faults == []
