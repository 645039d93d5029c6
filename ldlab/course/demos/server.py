"""Voilà, changed to serve one lecture from one kernel, which outlives a reload of the page."""

import asyncio
import logging
import os
import secrets
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import APIHandler
from tornado import web
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from ldlab.course.demos.source import SELECTION

_HERE = Path(__file__).parent
_ADDITIONS = "hall.css", "fit.js", "hall.js"
_HUNG_AFTER = timedelta(seconds=30)  # well above the longest compilation, and short enough to wait
# Voilà's page links to a stylesheet on the web, and would wait for it on a lecture hall's network.
_POLICY = "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"


class _Page(TornadoVoilaHandler):
    @web.authenticated
    async def get(self, path: str = "") -> None:
        server = self.settings["voila"]
        async with server.rendering:
            if not await server.kernel_answers():
                await server.clear_kernels()
                server.page = "".join([part async for part in self.get_generator()])
        style, *scripts = ((_HERE / name).read_text("utf-8") for name in _ADDITIONS)
        self.set_header("Cache-Control", "no-store")
        additions = f"<style>{style}</style><script>{''.join(scripts)}</script>"
        self.write(server.page.replace("</head>", f"{additions}</head>", 1))


class _Pulse(APIHandler):
    """The page asks every second, so that it can say when the server or its kernel is lost."""

    @web.authenticated
    async def get(self, kernel_id: str) -> None:
        alive = kernel_id in self.kernel_manager and await self.settings["voila"].kernel_answers()
        self.finish({"alive": alive})


class _KeepKernel(web.RequestHandler):
    """A page that closes asks for its kernel to be shut down. The next page needs that kernel."""

    def post(self) -> None:
        self.set_status(204)


class _Server(Voila):
    page = ""

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        # The first kernel is starting now, before the browser asks. It needs no spare.
        self.kernel_manager.kernel_pools_config["default"]["pool_size"] = 0
        self.rendering = asyncio.Lock()
        headers = {"Content-Security-Policy": _POLICY}
        # Without pings, a laptop that has slept finds its connection still open.
        return settings | {"allow_remote_access": False, "headers": headers, "ws_ping_interval": 0}

    def init_handlers(self) -> list[Any]:
        *others, (_, _, notebook) = super().init_handlers()
        return [
            ("/", _Page, notebook),
            ("/pulse/(.*)", _Pulse),
            ("/voila/api/shutdown/.*", _KeepKernel),
            *others,
        ]

    @property
    def connection_url(self) -> str:
        return f"http://{self.ip}:{self.port}/?token={self.token}"

    def launch_browser(self) -> None:
        """Voilà calls this once it has a port."""
        print(f"The demos are at {self.connection_url}\nCtrl-C stops them.", flush=True)
        if self.wants_browser:
            super().launch_browser()

    async def kernel_answers(self) -> bool:
        """Is the kernel behind `page` alive, and not stuck in one piece of work?"""
        for kernel_id in self.kernel_manager.list_kernel_ids():
            if kernel_id in self.page:
                kernel = self.kernel_manager.get_kernel(kernel_id)
                silent = datetime.now(UTC) - kernel.last_activity > _HUNG_AFTER
                return await kernel.is_alive() and not (silent and kernel.execution_state == "busy")
        return False

    async def clear_kernels(self) -> None:
        """Make sure that the next page's kernel will be the only one."""
        if self.page:
            for kernel_id in self.kernel_manager.list_kernel_ids():
                await self.kernel_manager.shutdown_kernel(kernel_id, now=True)
        else:  # if asked before the first kernel is up, Voilà would start a second
            for starting in self.kernel_manager._pools.values():
                await asyncio.gather(*starting)


def serve_demos(choice: str, port: int, open_browser: bool) -> None:
    """`choice` is a demo's name or a notebook's full path. Returns after Ctrl-C."""
    os.environ[SELECTION] = choice
    config = Config()
    config.VoilaConfiguration.preheat_kernel = True
    config.VoilaConfiguration.show_tracebacks = True
    config.KernelManager.autorestart = False  # a restarted kernel would have no widgets
    token = os.environ.get("JUPYTER_TOKEN") or secrets.token_hex(24)
    server = _Server(config=config, ip="127.0.0.1", port=port, token=token, log_level=logging.ERROR)
    server.wants_browser = open_browser
    server.initialize([str(_HERE / "demos.ipynb")])
    server.start()
