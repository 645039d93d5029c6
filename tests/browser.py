"""Real JupyterLab under headless Chromium, for the tests and the slider benchmark."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from ldlab.course.lessons import KERNELSPEC

PATIENCE = 70_000  # milliseconds; a cold kernel on a busy machine is slow
PICTURE = ".ldlab-picture svg"
TOKEN = "ldlab-test"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Playwright's own way to block requests would also turn off the browser's cache.
_CONFINED = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# What the test extra adds to JupyterLab. A student has none of it, and it slows every page.
_EXTRA_PLUGINS = [
    "@jupyter/nbgrader",
    "@jupyter-notebook/lab-extension",
    "@voila-dashboards/jupyterlab-preview",
]
_NBGRADER = ["assignment_list", "course_list", "formgrader", "validate_assignment"]
_EXTRA_SERVERS = [f"nbgrader.server_extensions.{name}" for name in _NBGRADER]
_EXTRA_SERVERS += ["notebook", "voila.server_extension"]
_SETTINGS = {
    "jupyter_server_config.json": {
        "LabApp": {
            "news_url": None,
            "extension_manager": "readonly",
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        },
        "ServerApp": {"jpserver_extensions": dict.fromkeys(_EXTRA_SERVERS, False)},
    },
    "labconfig/page_config.json": {
        "buildCheck": False,
        "disabledExtensions": dict.fromkeys(_EXTRA_PLUGINS, True),
    },
    "lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings": {
        "fetchNews": "false"
    },
}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_chromium():
    from ldlab.course.demos.pdf import find_browser

    return find_browser()


@contextmanager
def chromium_page(width=1280, height=1000):
    """A page that can reach only this machine; `page.refused` lists what else it asked for."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=[*_QUIET, *_CONFINED]
        )
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE)
        page.refused = []

        def note(request):
            if request.failure == "net::ERR_NAME_NOT_RESOLVED":
                page.refused.append(request.url)

        page.context.on("requestfailed", note)
        try:
            yield page
        finally:
            browser.close()


@dataclass
class Server:
    address: str
    process: subprocess.Popen
    log: Path


@contextmanager
def ldlab_server(scratch, *arguments, token=TOKEN, source=None):
    """Run `ldlab ARGUMENTS --no-browser --port N` with settings of its own.

    With `token` None the server makes its own. `source` is another checkout to run.
    """
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = scratch / "jupyter"
    for name, content in _SETTINGS.items():
        (settings / name).parent.mkdir(parents=True, exist_ok=True)
        (settings / name).write_text(json.dumps(content))
    environment = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(settings)}
    if token is None:
        del environment["JUPYTER_TOKEN"]
    if source:
        environment["PYTHONPATH"] = str(source)
    command = [sys.executable, "-m", "ldlab", *arguments, "--no-browser", "--port", str(port)]
    address, log = f"http://127.0.0.1:{port}", scratch / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=environment, cwd=source, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not _answers(address):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield Server(address, server, log)
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()


def _answers(address):
    try:
        _DIRECT.open(f"{address}/api", timeout=5).close()
    except urllib.error.HTTPError:
        return True
    except OSError:
        return False
    return True


@contextmanager
def jupyterlab(scratch, *cells):
    """`ldlab lab`, showing a notebook of these cells after running them all. Yields the page."""
    course = scratch / "course"
    course.mkdir()
    sources = [*cells, "print('all cells', 'ran')"]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources],
        metadata={"kernelspec": KERNELSPEC},
    )
    nbformat.write(notebook, course / "trial.ipynb")
    with ldlab_server(scratch, "lab", str(course)) as server, chromium_page() as page:
        page.goto(f"{server.address}/lab/tree/trial.ipynb?token={TOKEN}")
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        page.get_by_text("all cells ran").wait_for(state="attached")
        yield page


@contextmanager
def picture_changes(page, index=0):
    """Fail unless what is done inside changes the live picture; a still cannot."""
    before = page.locator(PICTURE).nth(index).evaluate("svg => svg.outerHTML")
    yield
    page.wait_for_function(
        "([where, i, old]) => document.querySelectorAll(where)[i].outerHTML !== old",
        arg=[PICTURE, index, before],
    )


def drag_slider(page, label, share):
    """Drag a slider's handle with the mouse to a share, from 0 to 1, of its length."""
    slider = page.locator(".widget-slider", has=page.get_by_text(label, exact=True)).first
    slider.locator(".noUi-handle, .ui-slider-handle").hover()  # ipywidgets 8, and 7
    track = slider.locator(".noUi-base, .ui-slider").bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], track["y"], steps=4)
    page.mouse.up()
