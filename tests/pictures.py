"""Reading a widget's picture."""

import xml.etree.ElementTree as ET
from functools import cache
from itertools import combinations

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D


def _texts(svg):
    return [node for node in ET.fromstring(svg).findall(".//{*}text") if (node.text or "").strip()]


def labels(svg):
    return [node.text for node in _texts(svg)]


def words(widget):
    assert not widget.message.value
    return labels(widget.picture.value)


@cache
def _extent(text, size, weight):
    font = FontProperties(family="DejaVu Sans", weight=weight)
    outline = TextPath((0, 0), text.replace("$", r"\$"), size, font).vertices
    return outline.min(axis=0), outline.max(axis=0)


def _ink(node):
    """The box round a label's letters, in the font that the picture asks for."""
    size = float(node.get("font-size"))
    (left, low), (right, high) = _extent(node.text, size, node.get("font-weight", "normal"))
    shift = right * {"start": 0, "middle": 0.5, "end": 1}[node.get("text-anchor")]
    placing = Affine2D().translate(-shift, -0.35 * size).scale(1, -1)
    placing.rotate_deg(-90 if node.get("transform") else 0)
    placing.translate(float(node.get("x")), float(node.get("y")))
    corners = placing.transform([(left, low), (right, high)])
    return corners.min(axis=0), corners.max(axis=0)


def overprints(svg):
    """Pairs of labels that touch, and labels that cross the picture's edge."""
    size = [float(n) for n in ET.fromstring(svg).get("viewBox").split()[2:]]
    boxes = [(node.text, *_ink(node)) for node in _texts(svg)]
    outside = [text for text, low, high in boxes if (low < 0).any() or (high > size).any()]
    return outside + [
        (one, other)
        for (one, low, high), (other, other_low, other_high) in combinations(boxes, 2)
        if (low < other_high).all() and (other_low < high).all()
    ]
