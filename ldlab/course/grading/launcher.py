"""Starting kernels quickly. Importing JAX and IPython takes longer than a student's answers do,
so one process imports them, and each kernel is a fork of it. It never runs a student's code."""

import contextlib
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner

from ldlab.course.assignments.catalogue import NAMES

_FOR_GRADING = [
    "ldlab.course.grading.inside",
    *(f"ldlab.course.assignments.questions.{name}" for name in NAMES),
]


class Launcher:
    """Its kernels have `modules` imported. Threads may share it. Call `close` when done."""

    def __init__(self, modules: Sequence[str] = _FOR_GRADING) -> None:
        self._modules, self._lock = modules, threading.Lock()
        self._process: Any = None

    def fork(self, arguments: list[str], folder: str, environment: dict[str, str]) -> int | None:
        """The new kernel's process id, or None where forking is not safe."""
        if sys.platform != "linux":
            return None
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *self._modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=environment,
                start_new_session=True,
            )
            self._process.stdin.write(json.dumps([arguments, folder, environment]).encode() + b"\n")
            return int(self._process.stdout.readline())
        return None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()


class _Forked:
    """As much of `subprocess.Popen` as Jupyter needs."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)

    def poll(self) -> int | None:
        return None if self._process.is_running() else 0

    wait = poll  # Jupyter waits only once the process has ended.

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(psutil.Error):
            self._process.send_signal(number)


class ForkingProvisioner(LocalProvisioner):
    launcher: Launcher

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        pid = self.launcher.fork(cmd[cmd.index("-f") :], kwargs["cwd"], kwargs["env"])
        if pid is None:
            return await super().launch_kernel(cmd, **kwargs)
        self.process, self.pid, self.pgid = _Forked(pid), pid, pid  # type: ignore[assignment]
        return self.connection_info


def _serve(modules: list[str]) -> None:
    from ipykernel.kernelapp import IPKernelApp

    for module in modules:
        importlib.import_module(module)
    if psutil.Process().num_threads() > 1:
        return  # A fork would lack the other threads, and could wait for them for ever.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended kernels leave no zombies
    gc.freeze()  # or each fork would copy every page, to look for garbage in it
    while request := sys.stdin.readline():
        arguments, folder, environment = json.loads(request)
        if pid := os.fork():
            print(pid, flush=True)
            continue
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1):
            os.dup2(nowhere, stream)
        os.chdir(folder)
        os.environ.update(environment)
        IPKernelApp.launch_instance([*arguments, f"--IPKernelApp.parent_handle={os.getppid()}"])
        return


if __name__ == "__main__":
    _serve(sys.argv[1:])
