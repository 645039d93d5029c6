"""Notebook cells as HTML that needs no script and no network. A student's text stays text."""

import html
import re
import textwrap
from functools import lru_cache
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt

from ldlab.course.grading.cells import Cell
from ldlab.course.grading.text import joined

# Of one cell, so that a runaway print leaves a small page
_MAX_CHARACTERS, _MAX_OUTPUTS = 20_000, 50
_PICTURES = ("image/png", "image/jpeg", "image/gif")
STYLE = """
.ldlab-cells { line-height: 1.5; overflow-wrap: anywhere }
.ldlab-cells img { max-width: 100%; height: auto }
.ldlab-cells pre { overflow-x: auto; margin: .5em 0; font-size: .88em; line-height: 1.35 }
.ldlab-cells math { font-family: "STIX Two Math", "Cambria Math", "Latin Modern Math", math }
.ldlab-cells math[display=block] { margin: .6em 0; padding: .2em; overflow: auto hidden }
.ldlab-cells mtd[columnalign=left] { text-align: left; text-align: -webkit-left }
.ldlab-cells mtd[columnalign=right] { text-align: right; text-align: -webkit-right }
.ldlab-cells table { border-collapse: collapse }
.ldlab-cells td, .ldlab-cells th { padding: .2em .7em; border-bottom: 1px solid #8884 }
"""
_EMBEDDED = re.compile(rf"data:({'|'.join(_PICTURES)});base64,[\w+/=]+")
# As in Jupyter, a formula is set aside before the Markdown is read, so that its | and * mean
# nothing there. It ends within its paragraph, and cannot reach into code or out of it.
_INSIDE = r"(?:(?!\n[ \t]*\n)(?:\\[^`]|[^`\\])){1,5000}?"
_FORMULA = re.compile(
    r"\\\$"  # a dollar sign, which opens none
    rf"|\$\$(?P<block>{_INSIDE})\$\$"
    rf"|\$(?P<inline>(?!\$)(?>{_INSIDE}(?=\$)))\$(?!\d)"  # "$5 or $6" is none
    rf"|\\\\\[(?P<brackets>{_INSIDE})\\\\\]"
    rf"|\\\\\((?P<parentheses>{_INSIDE})\\\\\)"
    rf"|(?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}{_INSIDE}\\end\{{(?P=name)\}})"
)
_STAND_IN = "\ue000"  # a private character, put on both sides of a formula's number
_STOOD_IN = re.compile(rf"{_STAND_IN}\d+{_STAND_IN}")


def _mathml(latex: str, display: str) -> str:
    aligned = re.sub(r"\{(aligned|align|split|eqnarray)\*?\}", "{align*}", latex)
    try:
        tree = convert_to_element(
            re.sub(r"\\(begin|end)\{equation\*?\}", "", aligned), display=display
        )
        # The converter leaves entities in its text, and passes links and styles through.
        for element in tree.iter():
            element.text = html.unescape(element.text or "")
            kept = element.attrib.keys() - {"href", "style", "class", "id"}
            element.attrib = {name: html.unescape(element.attrib[name]) for name in sorted(kept)}
        return ElementTree.tostring(tree, encoding="unicode", short_empty_elements=False)
    except Exception:  # It has an exception of its own for each kind of faulty LaTeX.
        return f"<code>{html.escape(latex)}</code>"


def _picture(address: str) -> str:
    return f'<img alt="a picture in the answer" src="{html.escape(address)}">'


def _text(_: Any, tokens: Any, i: int, __: Any, env: Any) -> str:
    def drawn(found: re.Match[str]) -> str:
        if not (formula := env["formulas"].get(found[0])):
            return found[0]  # The student's own, written with &#xE000; or the like.
        kind = formula.lastgroup
        return _mathml(formula[kind], "inline" if kind in ("inline", "parentheses") else "block")

    return _STOOD_IN.sub(drawn, html.escape(tokens[i].content))


def _image(_: Any, tokens: Any, i: int, __: Any, env: Any) -> str:
    """Only a picture that the notebook holds is shown, so that a page fetches nothing."""
    address = tokens[i].attrGet("src")
    name = unquote(address.removeprefix("attachment:"))
    if name not in env["pictures"]:
        return f"<em>[a picture that is not in the notebook: {html.escape(address[:200])}]</em>"
    env["shown"].add(name)
    return _picture(env["pictures"][name])


# This preset escapes HTML, and reads tables as Jupyter does: uneven ones, and those in a list too.
_MARKDOWN = MarkdownIt("js-default")
_MARKDOWN.add_render_rule("text", _text)
_MARKDOWN.add_render_rule("image", _image)


def _attached_pictures(cell: Cell) -> dict[str, dict[str, str]]:
    return {
        joined(name): {kind: joined(bundle[kind]) for kind in _PICTURES if kind in bundle}
        for name, bundle in (cell.raw.get("attachments") or {}).items()
    }


def _shortened(text: str) -> str:
    return f"{text[:_MAX_CHARACTERS]}\n[cut short]" if len(text) > _MAX_CHARACTERS else text


def _markdown(source: str, pictures: dict[str, str]) -> str:
    formulas: dict[str, re.Match[str]] = {}  # by the text that stands in for each
    shown: set[str] = set()

    def set_picture_aside(found: re.Match[str]) -> str:
        """Colab keeps a pasted picture in the text itself."""
        pictures[name := f"pasted-{len(pictures)}"] = found[0]
        return name

    def set_formula_aside(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        formulas[stand_in := f"{_STAND_IN}{len(formulas)}{_STAND_IN}"] = found
        return stand_in

    def put_formula_back(found: re.Match[str]) -> str:
        """What is still set aside after rendering was in code, and so is no formula."""
        return html.escape(formulas[found[0]][0]) if found[0] in formulas else found[0]

    source = _EMBEDDED.sub(set_picture_aside, source.replace(_STAND_IN, ""))
    source = _FORMULA.sub(set_formula_aside, source)
    text = _MARKDOWN.render(source, {"formulas": formulas, "pictures": pictures, "shown": shown})
    text = _STOOD_IN.sub(put_formula_back, text)
    return text + "".join(_picture(pictures[name]) for name in pictures if name not in shown)


@lru_cache(256)
def prose_html(source: str) -> str:
    """For text that is the same on every student's page."""
    return _markdown(source, {})


def as_markdown(cell: Cell) -> Cell:
    """A cell with its saved outputs as one Markdown cell, in which nothing can be run."""

    def verbatim(text: str) -> str:
        return textwrap.indent(_shortened(text), "    ", lambda _: True)

    parts, pictures = [cell.source if cell.kind == "markdown" else verbatim(cell.source)], {}
    try:
        pictures = _attached_pictures(cell)
        for i, output in enumerate(cell.raw.get("outputs", [])[:_MAX_OUTPUTS]):
            data = output.get("data", {})
            if "image/png" in data:
                pictures[f"{i}.png"] = {"image/png": joined(data["image/png"])}
                parts.append(f"![saved output](attachment:{i}.png)")
            elif text := output.get("text") or data.get("text/plain"):
                parts += ["Saved output:", verbatim(joined(text))]
    except (AttributeError, TypeError, KeyError):
        parts.append("*The saved pictures or outputs of this cell are damaged.*")
    return Cell("markdown", "\n\n".join(parts), {"attachments": pictures})


def cell_html(cell: Cell) -> str:
    shown = as_markdown(cell)
    pictures = {
        name: f"data:{kind};base64,{''.join(data.split())}"
        for name, bundle in shown.raw["attachments"].items()
        for kind, data in bundle.items()
    }
    return _markdown(shown.source, pictures)
