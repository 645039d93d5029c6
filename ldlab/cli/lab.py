"""ldlab lab: open the course."""

import argparse
import os
import subprocess
import sys

from ldlab._support.files import user_path
from ldlab.course.lessons import START_PAGE, copy_course
from ldlab.course.requirements import running_as_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        default="ldlab-course",
        type=user_path,
        metavar="DIR",
        help="where your copy of the notebooks lives (default ldlab-course)",
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="default 8888, or the next free one")


def _become_jupyterlab(options: list[str]) -> int:
    """Replace this process, so that Ctrl-C and signals go straight to the server."""
    command = [sys.executable, "-m", "jupyterlab", *options]  # The PATH may lack `jupyter`.
    sys.stdout.flush()
    if os.name == "nt":  # there, exec returns to the prompt while the server still runs
        return subprocess.call(command)
    os.execv(sys.executable, command)


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.folder.resolve()
    for name in copy_course(folder):
        print(f"Kept your {name}. For the newest version, rename yours and run this again.")
    print(f"The course is in {folder}")
    if arguments.copy_only:
        return 0
    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    if arguments.no_browser:
        options.append("--no-browser")
    if running_as_root():  # as in most containers
        options.append("--allow-root")
    if arguments.port is not None:
        options.append(f"--port={arguments.port}")
    return _become_jupyterlab(options)
