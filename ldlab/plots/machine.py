"""An agent drawn as a state machine (Figure 1b): what it does, and what it then remembers."""

from typing import TYPE_CHECKING

import numpy as np

from ldlab.core.agent import MemoryLike, PolicyLike
from ldlab.core.model import POMDP
from ldlab.plots import palette
from ldlab.plots.layout import bowed
from ldlab.plots.moves import Machine, Move, as_machine
from ldlab.plots.scene import Scene, number, shorten, xy

if TYPE_CHECKING:
    from ldlab.sampling.episodes import Episodes

_SURE = 0.97  # a chance above this is not written
_WIDTH, _TABLE_HEIGHT, _SMALLEST_TYPE = 560, 300, 12
_MOST_LINES, _MOST_COLUMNS = 5, 8  # the observations that fit in a diagram, and in a table
_LETTER = 0.54  # of a lower-case name, as a share of the font's size
_ROW, _TALL_ROW = 28, 40  # the least height of a table's row, and of one with two lines
_CHANGE = "#fdf6c3"  # the colour of a cell in which the memory changes
_BLANK_AND_YELLOW = "Blank: (almost) never reached.  Yellow: a change."
_ENDS = "■ ends the episode."


def _letters(room: float) -> int:
    """How many letters of the smallest type fit."""
    return int(room / (_LETTER * _SMALLEST_TYPE))


def _fitted(scene: Scene, at: complex, text: str, room: float, anchor: str = "middle") -> None:
    """In smaller type if it would overflow, and cut short if it still would."""
    size = max(_SMALLEST_TYPE, min(15, room / (_LETTER * max(len(text), 1))))
    scene.text(*xy(at), shorten(text, _letters(room)), size, anchor=anchor)


def _ring(scene: Scene, at: complex, radius: float, label: str, is_first: bool) -> None:
    scene.circle(*xy(at), radius, palette.PAPER, palette.INK, radius / 7 if is_first else 1.2)
    scene.text(*xy(at), label, 15, bold=is_first)


def _arc(scene: Scene, start: complex, end: complex, radius: float, width: float) -> None:
    """An arrow between two rings, bowed so that it clears the one that comes back."""
    path = bowed(start, end, 20, 49)
    clear = path[(abs(path - start) > radius + 1) & (abs(path - end) > radius + 1)]
    scene.arrow(map(xy, clear), palette.GREY, width)


def _label(machine: Machine, move: Move, room: float) -> str:
    """As "observation: action chance". A long name is cut, so that the rest is never lost."""
    rest = f": {shorten(move.actions, 20)}" if move.actions else ""
    rest += f" {number(move.chance)}" if move.chance < _SURE else ""
    letters = _letters(room) - len(rest)
    if letters < 6 and "/" in move.actions:
        return _label(machine, move._replace(actions="mixed"), room)
    return shorten(machine.observations[move.observation], max(letters, 4)) + rest


def _diagram(machine: Machine) -> Scene:
    """One or two rings, with loops to the sides and the episode's end below."""
    # An ending that names no action would add an arrow and say nothing.
    moves = [move for move in machine.moves if move.end is not None or move.actions]
    height = max(100 + 36 * len(machine.live), 200)
    scene, radius, side_room = Scene(_WIDTH, height, "A memory as a state machine"), 28, 162
    middle = complex(_WIDTH / 2, (height - 20) / 2)
    for m in range(machine.size):
        out = 2 * m - 1
        ring, anchor = middle + 58 * out, "start" if m else "end"
        stay, cross, end = (
            [move for move in moves if (move.start, move.end) == (m, n)] for n in (m, 1 - m, None)
        )
        if stay:
            loop = ring + out * radius * (1.25 + 0.62 * np.exp(1j * np.linspace(-2.2, 2.2, 20)))
            scene.arrow(map(xy, loop), palette.GREY, 1 + 2 * max(move.chance for move in stay))
        for row, move in enumerate(stay):
            at = ring + 58 * out + 18j * (row - (len(stay) - 1) / 2)
            _fitted(scene, at, _label(machine, move, side_room), side_room, anchor)
        if cross:
            width = 1 + 2 * max(move.chance for move in cross)
            _arc(scene, ring, middle - 58 * out, radius, width)
        for row, move in enumerate(cross):
            at = middle + 18j * (row + 2.3 if m else row - len(cross) - 1.3)
            _fitted(scene, at, _label(machine, move, side_room), side_room)
        if end:
            finish = ring + 42 * out + 1j * max(56, 9 * len(stay) + 16)
            way = (finish - ring) / abs(finish - ring)
            scene.arrow(map(xy, [ring + way * radius, finish - way * 9]), palette.GREY)
            scene.rect(finish.real - 5, finish.imag - 5, 10, 10, palette.INK)
            for row, move in enumerate(end):
                at = finish + 9 * out + 18j * row
                _fitted(scene, at, _label(machine, move, side_room + 7), side_room + 7, anchor)
        _ring(scene, ring, radius, f"m = {m}", m == 0)
    needed = {
        "Labels: “observation: action”.": any(move.actions for move in moves),
        "A number is a chance.": any(move.chance < _SURE for move in moves),
        _ENDS: any(move.end is None for move in moves),
    }
    key = "  ".join(sentence for sentence, is_needed in needed.items() if is_needed)
    scene.text(_WIDTH / 2, height - 10, key, 13, palette.GREY)
    return scene


def _cell(scene: Scene, move: Move, at: complex, width: float, height: float) -> None:
    """The action and the next memory state. A tall cell has room for the chance as well."""
    if move.end not in (move.start, None):
        scene.rect(
            at.real - width / 2, at.imag - height / 2, width, height, _CHANGE, palette.PAPER, 2
        )
    then = " ■" if move.end is None else f"→{move.end}"
    is_sure, is_tall = move.chance >= _SURE, height >= _TALL_ROW
    room = width - (9 if is_tall else 3)
    actions = move.actions
    if "/" in actions and len(actions if is_tall else actions + then) > _letters(room):
        actions = "mixed"
    if is_tall:
        _fitted(scene, at - 9j, actions, room)
        _fitted(scene, at + 9j, then if is_sure else f"{then} ({number(move.chance)})", room)
        return
    letters = _letters(room) - len(then)
    _fitted(scene, at - 1j, shorten(actions, letters) + then, room)
    if not is_sure:
        left, level = at.real - 0.4 * width, at.imag + 9
        scene.line([(left, level), (left + 0.8 * width, level)], palette.FAINT, 3)
        scene.line([(left, level), (left + 0.8 * width * move.chance, level)], palette.GREY, 3)


def _table(machine: Machine) -> Scene:
    """A row for each memory state and a column for each observation, with the likeliest move."""
    _, live, size, moves = machine
    columns = live[:_MOST_COLUMNS]
    top, left = 42, 32
    height = max(_TABLE_HEIGHT, top + _ROW * size + 34)
    scene = Scene(_WIDTH, height, "A memory as a state machine")
    wide, tall = (_WIDTH - left) / max(len(columns), 1), (height - top - 34) / size
    radius = 12
    rings = complex(left - radius - 4, top) + 1j * tall * (np.arange(size) + 0.5)

    colours = palette.for_labels(machine.observations)
    for column, o in enumerate(columns):
        x, name = left + wide * column, machine.observations[o]
        scene.rect(x + 2, top - 5, wide - 4, 5, colours[o])
        fits = len(name) < _letters(wide - 3)
        lines = [name] if fits else name.replace("-", "-\n", 1).split("\n", 1)
        for row, line in enumerate(reversed(lines)):
            _fitted(scene, complex(x + wide / 2, top - 16 - 16 * row), line, wide - 3)

    likeliest = {}
    for move in sorted(moves, key=lambda move: round(move.chance, 9)):
        if move.observation in columns:
            likeliest[move.start, columns.index(move.observation)] = move
    for (m, column), move in likeliest.items():
        _cell(scene, move, complex(left + wide * (column + 0.5), rings[m].imag), wide, tall)
    for m, ring in enumerate(rings):
        _ring(scene, ring, radius, str(m), m == 0)
        if not any(move.start == m for move in moves):
            scene.text((left + _WIDTH) / 2, ring.imag, "never reached", 14, palette.GREY)
        floor = ring.imag + tall / 2
        scene.line([(left, floor), (left + wide * len(columns), floor)], palette.FAINT, 1)

    chance = "a number" if tall >= _TALL_ROW else "a bar"
    key = f"Rows: memory states. Cells: action → next state, and {chance} for its chance."
    hidden = len(live) - len(columns)
    note = f"{hidden} more observations are left out." if hidden else _BLANK_AND_YELLOW
    if any(move.end is None for move in likeliest.values()):
        note += f"  {_ENDS}"
    for row, line in enumerate((key, note)):
        scene.text(_WIDTH / 2, height - 24 + 16 * row, line, 13, palette.GREY)
    return scene


def memory_machine(
    model: "POMDP | Episodes", memory: MemoryLike, pi: PolicyLike | None = None
) -> Scene:
    """What an agent does on each observation, and where its memory goes. It starts in bold state 0.

    With two states, each arrow lists the observations and actions that move the memory along it.
    More states, or many observations, make a table of each pair's likeliest move.

    model: a POMDP, or a log of episodes. With a log, only the steps that it holds are followed.
    pi: the policy. By default it is uniform, and an action is named only where it matters.
        Unlikely moves are left out, and so are pairs (o, m) that this policy almost never meets.
    """
    machine = as_machine(model, memory, pi)
    if machine.size > 2 or len(machine.live) > _MOST_LINES:
        return _table(machine)
    return _diagram(machine)
