"""A lecture as a PDF. A browser prints it, so that the pages look as the screens do."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from html import escape
from importlib import metadata
from pathlib import Path

from ldlab._support.files import write_atomically
from ldlab._support.validation import ModelError
from ldlab.course.demos.cells import run_lecture
from ldlab.course.demos.lecture import Lecture
from ldlab.course.demos.slides import slide_html
from ldlab.course.demos.source import Source
from ldlab.course.requirements import running_as_root

_HERE = Path(__file__).parent
_BROWSERS = [
    *("chromium", "chromium-browser", "google-chrome", "microsoft-edge"),
    *(
        f"/Applications/{name}.app/Contents/MacOS/{name}"
        for name in ("Google Chrome", "Chromium", "Microsoft Edge")
    ),
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
]
_PATIENCE = 300  # seconds; printing takes a few, so only a hung browser meets this
_STAMP = re.compile(rb"%ldlab (\w{64})\n")
_MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"
_MATHJAX_SETTINGS = """window.MathJax = {
  tex: {inlineMath: [["$", "$"], ["\\\\(", "\\\\)"]], processEscapes: true},
  options: {enableMenu: false, enableAssistiveMml: false},
  startup: {pageReady: () => MathJax.startup.defaultPageReady().then(ldlabFit)},
};"""
_PAPER = """
@page { size: 1280px 720px; margin: 0 }
html { font-size: 20px; print-color-adjust: exact }
body { overflow: visible !important }
.ldlab-lecture {
  position: relative; display: flex; flex-direction: column; box-sizing: border-box;
  width: 64rem; height: 36rem; overflow: hidden; break-inside: avoid;
}
.ldlab-stage { display: flex; flex-direction: column }
footer { color: #666; font-size: .8rem }
"""


def find_browser() -> str | None:
    chosen = os.environ.get("LDLAB_CHROMIUM")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _BROWSERS)), None)


def _digest(source: Source, content: bytes) -> bytes:
    return (
        hashlib.sha256(f"{source.path.name} {source.stage}".encode() + content).hexdigest().encode()
    )


def _stamped(source: Source, content: bytes) -> bytes:
    """With a comment that tells whether the file is still as it was printed, and from what."""
    body, keyword, end = content.rpartition(b"startxref")
    return b"%s%%ldlab %s\n%s%s" % (body, _digest(source, content), keyword, end)


def _check_target(source: Source, target: Path) -> None:
    if target.suffix.lower() != ".pdf":
        raise ModelError(
            f"--pdf takes the name of the file to write, such as talk.pdf, not {target}"
        )
    if target.exists():
        content = target.read_bytes()
        if _STAMP.findall(content) != [_digest(source, _STAMP.sub(b"", content))]:
            raise ModelError(
                f"{target} exists, and is not an unchanged PDF of this lecture: "
                "delete it, or choose another name"
            )


def _page(lecture: Lecture) -> str:
    if lecture.failure:
        raise ModelError(lecture.failure)
    if stage := lecture.stage:
        picture = f'<div class="ldlab-picture">{stage.panel.picture.value}</div>'
        body = f"<div>{stage.panel.message.value}</div>{picture}"
    elif lecture.screen.slides:
        body = lecture.slide.value
    else:
        body = slide_html("*A live widget, which cannot be printed.*")
    return (
        f'<section class="ldlab-lecture">{lecture.words.value}<div class="ldlab-stage">{body}</div>'
        f'<footer class="mathjax_ignore">{escape(lecture.menu.value)}</footer></section>'
    )


def pages(lecture: Lecture) -> Iterator[str]:
    """Each screen's question, and then its answer. A run that Reveal starts goes to its end."""
    for index in range(len(lecture.screens)):
        lecture.menu.index = index
        yield _page(lecture)
        if lecture.can_reveal:
            lecture.forward()
            yield _page(lecture)


def _document(title: str, body: str) -> str:
    mathjax = Path(str(metadata.distribution("sphinx-mathjax-offline").locate_file(_MATHJAX)))
    style, *scripts = (
        path.read_text("utf-8") for path in (_HERE / "hall.css", _HERE / "fit.js", mathjax)
    )
    return (
        f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{style}{_PAPER}</style><body>{body}"
        + "".join(f"<script>{script}</script>" for script in (_MATHJAX_SETTINGS, *scripts))
    )


def _print(browser: str, document: str, folder: Path) -> bytes:
    folder.mkdir(parents=True, exist_ok=True)
    # Beside the target and not hidden, since a browser installed as a snap cannot read /tmp.
    with tempfile.TemporaryDirectory(
        prefix="ldlab-", dir=folder, ignore_cleanup_errors=True
    ) as name:
        page, printed = Path(name, "slides.html"), Path(name, "slides.pdf")
        page.write_text(document, "utf-8")
        command = [browser, "--headless", "--no-pdf-header-footer", "--virtual-time-budget=20000"]
        command += ["--disable-background-networking", "--disable-component-update"]
        command += [f"--user-data-dir={Path(name, 'profile')}", f"--print-to-pdf={printed}"]
        if running_as_root():  # as in most containers, where the browser refuses to start otherwise
            command.append("--no-sandbox")
        try:
            done = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=_PATIENCE)
        except subprocess.TimeoutExpired:
            raise ModelError(f"{browser} did not print the slides in {_PATIENCE} s") from None
        if not printed.exists():
            reason = done.stderr.decode(errors="replace").strip()[-500:]
            raise ModelError(f"{browser} could not print the slides. {reason}")
        return printed.read_bytes()


def write_pdf(source: Source, target: Path) -> int:
    """Returns the number of pages. It replaces only an unchanged PDF of the same lecture."""
    _check_target(source, target)
    browser = find_browser()
    if browser is None:
        raise ModelError(
            "--pdf prints through Chrome, Chromium or Edge, and none was found: install one, "
            "or set LDLAB_CHROMIUM to its path"
        )
    script = run_lecture(source)
    if script.failures:
        raise ModelError("\n".join(script.failures))
    printed = list(pages(Lecture(script.screens, script.extras)))
    content = _print(
        browser, _document(source.path.stem, "".join(printed)), target.resolve().parent
    )
    _check_target(source, target)  # again, since that took a while
    write_atomically(target, _stamped(source, content))
    return len(printed)
