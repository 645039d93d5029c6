"""Sphinx's settings for the web edition."""

import json
import re
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes

extensions = ["myst_nb", "sphinx.ext.githubpages"]

myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
suppress_warnings = ["myst.header"]  # a notebook may go from # straight to ###
nb_execution_mode = "off"
nb_merge_streams = True
nb_render_markdown_format = "myst"  # the default has no mathematics or tables in outputs
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"

mathjax_path = "mathjax/tex-chtml-full.js"
# The menu's speech and other renderers would be fetched from elsewhere.
mathjax3_config = {"options": {"enableMenu": False}}

html_theme = "sphinx_book_theme"
html_theme_options = {
    "article_header_end": ["page-buttons"],
    "footer_content_items": [],
    "home_page_in_toc": True,
    "navbar_persistent": [],
    "navigation_with_keys": False,  # arrow keys belong to the sliders and the game
    "toc_title": "On this page",
}
html_context = {"default_mode": "auto"}
templates_path = ["templates"]
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["figures.js", "page.js"]
html_favicon = "static/icon.svg"
html_copy_source = html_use_index = False

# The guides are read as plain Markdown too, so they write Q^λ without dollar signs.
_SUPERSCRIPT = re.compile(r"(?<=[A-ZΠ])\^([λSΠπ][₁₂]?)(?![A-Za-z])")
_VERBATIM = nodes.literal, nodes.math, nodes.FixedTextElement


def _outline(app: Any) -> dict[str, Any]:
    return json.loads(Path(app.srcdir, "outline.json").read_bytes())


def _set_title(app: Any, config: Any) -> None:
    config.project = config.html_title = _outline(app)["title"]
    config.html_theme_options["logo"] = {"text": escape(config.project)}  # the theme takes HTML


def _raise_superscripts(app: Any, document: Any) -> None:
    for text in list(document.findall(nodes.Text)):
        pieces = _SUPERSCRIPT.split(text.astext())
        if len(pieces) > 1 and not isinstance(text.parent, _VERBATIM):
            raised = (
                nodes.superscript(text=piece) if i % 2 else nodes.Text(piece)
                for i, piece in enumerate(pieces)
            )
            text.parent.replace(text, list(raised))


def _keep_to_the_path(app: Any, page: str, template: str, context: Any, document: Any) -> None:
    """Sphinx would lead from the end of one path into the next."""
    outline, start = _outline(app), {"link": "index.html", "title": "The start page"}
    for path in outline["paths"]:
        if page == path[0]:
            context["prev"] = start
        if page == path[-1]:
            context["next"] = start
    if sequel := outline["sequels"].get(page):
        title = escape(app.env.titles[sequel].astext(), quote=False)
        context["next"] = {"link": context["pathto"](sequel), "title": title}


def setup(app: Any) -> None:
    app.connect("config-inited", _set_title)
    app.connect("doctree-read", _raise_superscripts)
    app.connect("html-page-context", _keep_to_the_path)
