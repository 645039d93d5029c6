"""ldlab doctor: is this installation ready for class? Each fault comes with its remedy."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax

from ldlab import envs
from ldlab.core.values import q_lambda
from ldlab.course.requirements import installed, pip_command, unmet

_EXTRAS = {"lecture": "ldlab demo", "grading": "ldlab assign and ldlab grade"}
_KERNEL_SECONDS = 90  # Less could fail a slow machine; more delays the news of a hung kernel.
# For each series of ipywidgets, the package that speaks to it and the version of its extension.
_WIDGET_EXTENSIONS = {
    "7": ("jupyterlab_widgets>=1.1.11,<2", "3."),
    "8": ("jupyterlab_widgets>=3,<4", "5."),
}


class Finding(NamedTuple):
    seen: str
    remedy: str = ""  # empty if all is well
    optional: bool = False


def versions() -> Iterator[Finding]:
    for needed in (missing := unmet()):
        seen = f"{needed.name} is {installed(needed.name) or 'missing'}; ldlab needs {needed}"
        yield Finding(seen, pip_command(str(needed)))
    if not missing:
        main = [f"{n} {installed(n)}" for n in ("jax", "sympy", "jupyterlab", "ipywidgets")]
        yield Finding(f"Python {sys.version.split()[0]}, {', '.join(main)}")


def extras() -> Iterator[Finding]:
    for extra, use in _EXTRAS.items():
        if missing := unmet(extra):
            yield Finding(f"not ready: {use}", pip_command(*map(str, missing)), optional=True)
        else:
            yield Finding(f"ready: {use}")


def float64() -> Iterator[Finding]:
    """Values come from NumPy unless JAX is tracing, as it is while a memory is learnt."""

    def blue(lam: float) -> Any:
        return q_lambda(envs.tmaze(), {"*": "right", "junction": "up"}, lam)["blue", "right"]

    error = abs(float(jax.jit(blue)(1.0)) - 4 * 0.9**6)
    remedy = "set JAX_PLATFORMS=cpu, and remove any code that turns jax_enable_x64 off"
    yield Finding(f"a T-Maze value from JAX is off by {error:.0e}", "" if error < 1e-12 else remedy)


def kernel() -> Iterator[Finding]:
    """Start the kernel that the notebooks will get, and import ldlab in it."""
    from jupyter_client.manager import run_kernel

    remedy = (
        f'"{sys.executable}" -m ipykernel install --sys-prefix; if that does not help, '
        "remove the other python3 kernel that `jupyter kernelspec list` shows"
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        with run_kernel(kernel_name="python3", startup_timeout=_KERNEL_SECONDS, **quiet) as client:
            execute: Any = client.execute  # jupyter_client's types omit the blocking form
            reply = execute("import ldlab.widgets", reply=True, timeout=_KERNEL_SECONDS)
    except Exception as error:
        yield Finding(
            f"the python3 kernel does not start ({type(error).__name__}: {error})", remedy
        )
        return
    if reply["content"]["status"] == "ok":
        yield Finding("the python3 kernel starts and imports ldlab")
    else:
        yield Finding(
            f"the python3 kernel cannot import ldlab ({reply['content']['evalue']})", remedy
        )


def widget_extension() -> Iterator[Finding]:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_static_page_config

    name = "@jupyter-widgets/jupyterlab-manager"
    widgets = (installed("ipywidgets") or "8").split(".")[0]
    package, series = _WIDGET_EXTENSIONS[widgets]
    reinstall = pip_command("--force-reinstall", package)
    manifests = [Path(folder, name, "package.json") for folder in jupyter_path("labextensions")]
    found = next((path for path in manifests if path.is_file()), None)
    if found is None:
        yield Finding("JupyterLab has no widget extension", reinstall)
        return
    version = json.loads(found.read_bytes())["version"]
    disabled = get_static_page_config().get("disabledExtensions", {})
    if not version.startswith(series):
        seen = f"JupyterLab's widget extension {version} does not fit ipywidgets {widgets}"
        yield Finding(seen, f"delete {found.parent}, then {reinstall}")
    elif name in disabled and (isinstance(disabled, list) or disabled[name]):
        yield Finding("the widget extension is disabled", f"jupyter labextension enable {name}")
    else:
        yield Finding(f"the widget extension, version {version}, is enabled")


CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "versions": versions,
    "float64": float64,
    "kernel": kernel,
    "widgets": widget_extension,
    "extras": extras,
}


def _examine() -> Iterator[tuple[str, Finding]]:
    for topic, check in CHECKS.items():
        try:
            for finding in check():
                yield topic, finding
        except Exception as error:
            seen = f"the check itself failed ({type(error).__name__}: {error})"
            yield topic, Finding(seen, "mend the versions above, or reinstall in a new environment")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if anything but an extra needs mending."


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for topic, finding in _examine():
        if not finding.remedy:
            verdict = "ok"
        elif finding.optional:
            verdict = "note"
        else:
            verdict, status = "FAULT", 1
        print(f"{verdict:6}{topic:10}{finding.seen}", flush=True)
        if finding.remedy:
            print(f"{'':16}to mend it: {finding.remedy}")
    return status
