"""Rows of cells as a table of text: aligned for a terminal, or in Markdown."""

import re
from collections.abc import Iterable

Rows = Iterable[Iterable[object]]  # the header first


def aligned(rows: Rows, left: int = 1) -> str:
    """Columns two spaces apart. The first `left` are flush left, and the others flush right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if i < left else str.rjust for i in range(len(widths))]
    lines = (
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in cells
    )
    return "\n".join(line.rstrip() for line in lines)


def markdown(rows: Rows) -> str:
    """Every cell shows as the text that it is, whatever markup it holds."""
    header, *body = ([_escaped(str(cell)) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _escaped(text: str) -> str:
    return re.sub(r"[\\|`*_<\[$&]", r"\\\g<0>", " ".join(text.splitlines()))
