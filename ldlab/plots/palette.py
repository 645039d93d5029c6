"""Colours that stay apart for colour-blind readers: Okabe and Ito's set, and a scale of greens."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import cycle

INK, GREY, FAINT, PAPER = "#1a1a1a", "#666666", "#dddddd", "#ffffff"
BLUE, RED, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
ORANGE, SKY, YELLOW = "#e69f00", "#56b4e9", "#f0e442"
MC, TD = GREEN, ORANGE

# Blue and red belong to the T-Maze's two starts, so values run from dark green to pale yellow.
SCALE = ("#10281c", "#1f5c36", "#519248", "#a8c85a", "#fbf3a0")

_CATEGORIES = (BLUE, RED, "#999999", PURPLE, GREEN, ORANGE, SKY, YELLOW)
_NAMED = {"blue": BLUE, "red": RED, "green": GREEN, "yellow": YELLOW, "orange": ORANGE}


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def blend(start: str, end: str, share: float) -> str:
    """The colour that lies this share of the way from `start` to `end`."""
    share, pairs = float(share), zip(_channels(start), _channels(end), strict=True)
    return "#" + bytes([round((1 - share) * a + share * b) for a, b in pairs]).hex()


def category(index: int) -> str:
    """The colour of a series. They repeat after eight, so label them too."""
    return _CATEGORIES[index % len(_CATEGORIES)]


def _family(label: str) -> str:
    """The one colour that a label names, or else the label less a product's "|m"."""
    named = set(re.findall("[a-z]+", label.lower())) & set(_NAMED)
    return named.pop() if len(named) == 1 else label.split("|")[0]


def for_labels(labels: Sequence[str]) -> list[str]:
    """A colour for each label. "first-red" is red, and a later "second-red" a paler red."""
    families = [_family(label) for label in labels]
    colours = {family: _NAMED[family] for family in families if family in _NAMED}
    taken = {*colours.values(), *([BLUE, RED, SKY] if colours else [])}
    free = [colour for colour in _CATEGORIES if colour not in taken]
    spare = cycle([*free, *(blend(colour, PAPER, 0.7) for colour in free)])
    colours |= {family: next(spare) for family in dict.fromkeys(families) if family not in colours}
    sizes, earlier, chosen = Counter(families), Counter[str](), []
    for family in families:
        paleness = 0.6 * earlier[family] / max(sizes[family] - 1, 1)
        chosen.append(blend(colours[family], PAPER, paleness))
        earlier[family] += 1
    return chosen


def shade(value: float, low: float, high: float) -> str:
    """The colour of a value on the scale from `low` (dark) to `high` (bright)."""
    share = (value - low) / (high - low) if high > low else 0.5
    position = (len(SCALE) - 1) * min(max(share, 0), 1)
    stop = min(int(position), len(SCALE) - 2)
    return blend(SCALE[stop], SCALE[stop + 1], position - stop)


def ink_on(background: str) -> str:
    """Black or white, whichever contrasts more with the background (by WCAG's luminance)."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in _channels(background))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else PAPER
