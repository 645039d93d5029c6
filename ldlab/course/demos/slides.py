"""Markdown, pictures and tables as the HTML of a slide. LaTeX is left in it for MathJax."""

import base64
import io
import mimetypes
import re
import sys
from html import escape, unescape
from pathlib import Path
from textwrap import dedent
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP
from ldlab.plots.scene import Scene


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # the author's own pictures may be SVG

    def normalizeLink(self, url: str) -> str:
        return url


_MARKDOWN = _Markdown().enable(["table", "strikethrough"])
_MATHS = re.compile(
    r"\\\$|\$\$.+?\$\$|\$(?:[^$\n]|\n(?!\n))+?\$|\\begin\{([a-z]+\*?)\}.*?\\end\{\1\}", re.DOTALL
)
_MARK = "\ue000"  # a private-use character, which stands around a formula's number
_IMAGE = re.compile(r"""<img\b[^>]*?\bsrc=(["'])(.*?)\1[^>]*>""", re.DOTALL | re.IGNORECASE)
# How an object may show itself in a notebook, with the sharpest form first.
_FORMS = ("svg", "markdown", "html", "latex", "png", "jpeg")


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def markdown_html(text: str) -> str:
    """As in Jupyter, maths is set aside first, so that its *, _ and | are not read as Markdown."""
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        formulas.append(found[0])
        return f"{_MARK}{len(formulas) - 1}{_MARK}"

    html = _MARKDOWN.render(_MATHS.sub(set_aside, dedent(text).replace(_MARK, "")))
    return re.sub(rf"{_MARK}(\d+){_MARK}", lambda found: escape(formulas[int(found[1])]), html)


def plain_html(text: str) -> str:
    """For text that is neither Markdown nor maths."""
    return f'<p class="tex2jax_ignore mathjax_ignore">{escape(text)}</p>'


def _picture(address: str) -> str:
    return f'<img alt="" src="{escape(address)}">'


def _embedded(address: str) -> str:
    """A picture's file goes into the page, so that the server serves nothing from the folder."""
    if address.startswith("data:"):
        return address
    if re.match("(https?:)?//", address):
        raise ModelError(
            f"a hall may have no network: save the picture {address} beside the notebook"
        )
    path = Path(unquote(address))
    kind = mimetypes.guess_type(path)[0] or ""
    if not path.is_file():
        raise ModelError(f"the picture {path} is not in the notebook or its folder")
    if not kind.startswith("image/"):
        raise ModelError(f"{path} is not a picture that a browser shows: use SVG, PNG or JPEG")
    return data_address(kind, path.read_bytes())


def _figure(item: Any) -> Any:
    """The matplotlib figure behind a chart, axes or a figure; otherwise None."""
    if "matplotlib.figure" not in sys.modules:
        return None
    from matplotlib.artist import Artist

    from ldlab.plots.axes import Plot

    if isinstance(item, Plot):
        return item.figure()
    return item.figure if isinstance(item, Artist) else None


def _own_form(item: Any) -> str | None:
    for form in _FORMS:
        shown = getattr(item, f"_repr_{form}_", lambda: None)()
        content = shown[0] if isinstance(shown, tuple) else shown  # with its metadata, or alone
        if content is None:
            continue
        if form == "svg":
            return _picture(data_address("image/svg+xml", content.encode()))
        if isinstance(content, bytes):
            return _picture(data_address(f"image/{form}", content))
        if form in ("png", "jpeg"):
            return _picture(f"data:image/{form};base64,{content}")
        return content if form == "html" else markdown_html(content)
    return None


def item_html(item: Any) -> str | None:
    """None if a slide cannot show the item."""
    if isinstance(item, str):
        return markdown_html(item)
    if isinstance(item, type):
        return None
    if isinstance(item, POMDP):
        from ldlab.plots.graph import is_drawable, model_graph

        item = model_graph(item) if is_drawable(item) else item
    if (figure := _figure(item)) is not None:
        file = io.BytesIO()
        figure.savefig(file, format="svg", bbox_inches="tight")
        return _picture(data_address("image/svg+xml", file.getvalue()))
    return item.svg() if isinstance(item, Scene) else _own_form(item)


def slide_html(show: Any) -> str:
    """One item or a list of them. The pictures stand side by side, with the text on their right."""
    pictures, text = [], ""
    for item in show if isinstance(show, list | tuple) else [show]:
        html = item_html(item)
        if html is None:
            raise ModelError(
                f"a screen cannot show this {type(item).__name__}: give one widget, or "
                "Markdown, pictures, tables and models"
            )
        if html.startswith("<svg"):
            pictures.append(html)
            continue
        pictures += [_picture(_embedded(unescape(src))) for _, src in _IMAGE.findall(html)]
        text += re.sub(r"<p>\s*</p>", "", _IMAGE.sub("", html))
    parts = [f"<figure>{picture}</figure>" for picture in pictures]
    if text.strip():
        parts.append(f'<div class="ldlab-text">{text}</div>')
    return f'<div class="ldlab-slide">{"".join(parts)}</div>'
