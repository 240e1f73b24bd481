"""Start the real app and drive it in Chromium. The benchmarks use this too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

RECSYS = [sys.executable, "-m", "recsys_core"]
BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = int(os.environ.get("RECSYS_TEST_PATIENCE", "90"))

expect.set_options(timeout=PATIENCE * 1000)


def browser_path():
    found = (shutil.which(name) for name in BROWSER_NAMES)
    return os.environ.get("RECSYS_BROWSER") or next(filter(None, found), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def __init__(self, home, *flags, command=RECSYS, port=None, **environment):
        self.home, self.port = Path(home), port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        words = self.command_line(command, *map(str, flags))
        self.log = self.home.with_name(f"server-{self.port}.log")
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                words,
                env=os.environ | {"RECSYS_HOME": str(home)} | environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def command_line(self, command, *flags):
        return [*command, "app", "--no-browser", "--port", str(self.port), *flags]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait(PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path(), args=OFFLINE)
        yield browser
        browser.close()


def open_page(browser, url, **context):
    """A new browser profile. `page.faults` collects script errors and requests to other hosts."""
    page = browser.new_page(**{"viewport": {"width": 1440, "height": 900}} | context)
    page.set_default_timeout(PATIENCE * 1000)
    page.faults = []
    local = ("http://127.0.0.1", "https://arena.localhost", "data:", "blob:", "file:", "about:")
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith(local) or page.faults.append(sent.url))
    page.goto(url)
    return page


def settle(page):
    """Wait until the server has answered the last action."""
    page.wait_for_timeout(250)
    page.wait_for_selector("[data-test-script-state=notRunning]")


def wait_until_idle(page, finished):
    expect(page.locator("tr[data-status=finished]")).to_have_count(finished)
    expect(page.locator("tr[data-status=running], tr[data-status=queued]")).to_have_count(0)
    settle(page)


def go_to(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    settle(page)


def press(page, name):
    button(page, name).click()
    settle(page)


def button(page, name):
    """An icon's name may come before or after the label."""
    pattern = re.compile(rf"^([a-z_]+ )?{re.escape(name)}( [a-z_]+)?$")
    return page.get_by_role("button", name=pattern).last


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option").filter(has_text=option).first.click()
    page.keyboard.press("Escape")
    settle(page)


def set_knob(page, name, value):
    """By a click on its response curve."""
    page.locator(f'[data-action="set {name} {value}"]').click()


def chart(page, key):
    return page.locator(f".st-key-{key} .arena-chart")
