"""How a model shows itself in a notebook: its summary and, if it is small, its graph."""

from html import escape

from ldlab.core.model import POMDP
from ldlab.modelling.summary import endless_rewards, facts
from ldlab.plots.graph import is_drawable, model_graph


def model_card(model: POMDP, picture: bool = True) -> str:
    rows = facts(model)
    if warning := endless_rewards(model):
        rows["⚠ warning"] = warning
    cell = 'style="text-align:left;padding:1px 8px;vertical-align:top"'
    table = "".join(
        f"<tr><th {cell}>{escape(heading)}</th><td {cell}>{escape(text)}</td></tr>"
        for heading, text in rows.items()
    )
    image = model_graph(model).image_tag() if picture and is_drawable(model) else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:920px">'
        f"<b>{escape(repr(model))}</b><div>{escape(' '.join(model.notes))}</div>"
        f'<table style="table-layout:auto;margin:6px 0">{table}</table>{image}</div>'
    )
