"""Large drawings for the game and the lecture: what the agent sees, and what is hidden from it."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

from ldlab.envs.maze import GOAL_REWARD, WRONG_REWARD
from ldlab.plots import palette
from ldlab.plots.scene import Point, Scene, signed

WIDTH, HEIGHT = 1000, 360

_NIGHT, _FLOOR, _WALL, _WOOD = "#23272e", "#e8e4da", "#59606b", "#9c6b3f"
_FLOORS = {"blue": palette.BLUE, "red": palette.RED}


def _agent(scene: Scene, x: float, y: float, radius: float) -> None:
    scene.circle(x, y, radius, palette.YELLOW, palette.INK, radius / 9)
    for side in (-1, 1):
        scene.circle(x + 0.36 * side * radius, y - 0.15 * radius, 0.14 * radius, palette.INK)


def _night(title: str) -> Scene:
    scene = Scene(WIDTH, HEIGHT, title)
    scene.rect(0, 0, WIDTH, HEIGHT, _NIGHT)
    return scene


def maze_view(seen: str, reward: float) -> Scene:
    """The agent's own cell, with its walls and openings. `reward` is shown at the end."""
    scene, x, y = _night("What the agent sees"), WIDTH / 2, HEIGHT / 2
    if seen == "terminal":
        scene.text(x, y - 25, signed(reward), 120, palette.YELLOW, bold=True)
        scene.text(x, y + 85, "episode over", 34, palette.PAPER)
        return scene
    scene.rect(x - 165, y - 165, 330, 330, _WALL)
    openings = {"corridor": (-1, 1), "junction": (-1, -1j, 1j)}.get(seen, (1,))
    for way in openings:
        scene.rect(x - 90 + 75 * way.real, y - 90 + 75 * way.imag, 180, 180, _FLOOR)
    scene.rect(x - 90, y - 90, 180, 180, _FLOORS.get(seen, _FLOOR))
    _agent(scene, x, y, 42)
    scene.text(165, y - 26, "You see", 26, palette.PAPER)
    scene.text(165, y + 22, seen, 48, palette.PAPER, bold=True)
    return scene


def maze_truth(length: int, goal: int, cells: Sequence[int], turn: int | None) -> Scene:
    """The maze, and the path through `cells`. `goal` and the last `turn` are 0 up and 1 down."""
    scene, side = _night("The maze and the path taken"), 112

    def centre(cell: int, arm: int | None = None) -> Point:
        x = WIDTH / 2 + side * (cell - (length + 1) / 2)
        return x, HEIGHT / 2 + (0 if arm is None else side * (2 * arm - 1))

    def tile(at: Point, fill: str) -> None:
        scene.rect(at[0] - side / 2, at[1] - side / 2, side, side, fill, _WALL, 3)

    colour, junction = ("blue", "red")[goal], length + 1
    for cell in range(junction + 1):
        tile(centre(cell), _FLOOR if cell else _FLOORS[colour])
    for arm in (0, 1):
        x, y = centre(junction, arm)
        tile((x, y), palette.GREEN if arm == goal else _FLOOR)
        label = signed(GOAL_REWARD if arm == goal else WRONG_REWARD)
        scene.text(x + side / 2 + 12, y, label, 30, palette.PAPER, "start", bold=True)
    clue = f"{colour}: the goal is {('up', 'down')[goal]}"
    scene.text(centre(0)[0] - side / 2, 92, clue, 32, palette.PAPER, "start", bold=True)

    # Each reversal shifts the path down a little, so that steps back do not cover steps forward.
    path, drop, heading = [centre(cells[0])], 0, 1
    for here, there in pairwise(cells):
        if there - here == -heading:
            drop, heading = min(drop + 12, 48), -heading
            path.append((centre(here)[0], HEIGHT / 2 + drop))
        path.append((centre(there)[0], HEIGHT / 2 + drop))
    if turn is not None:
        path.append(centre(junction, turn))
    scene.line(path, palette.INK, 5)
    for step in path:
        scene.circle(*step, 7, palette.INK)
    _agent(scene, *path[-1], 30)
    return scene


def _tiger(scene: Scene, x: float, y: float) -> None:
    for side in (-1, 1):
        scene.circle(x + 48 * side, y - 52, 22, palette.ORANGE, palette.INK, 3)
    scene.circle(x, y, 70, palette.ORANGE, palette.INK, 3)
    scene.circle(x, y + 30, 32, palette.PAPER)
    for side in (-1, 1):
        scene.circle(x + 27 * side, y - 14, 8, palette.INK)
        scene.line([(x, y + 24), (x, y + 36), (x + 16 * side, y + 44)], palette.INK, 3)
        for level in (-8, 14):
            stripe = (69, level - 6), (42, level + 4), (68, level + 8)
            scene.polygon([(x + side * dx, y + dy) for dx, dy in stripe], palette.INK)
    for dx in (-20, 0, 20):
        scene.polygon([(x + dx - 6, y - 67), (x + dx, y - 36), (x + dx + 6, y - 67)], palette.INK)
    scene.polygon([(x - 12, y + 12), (x + 12, y + 12), (x, y + 26)], palette.INK)


def _treasure(scene: Scene, x: float, y: float) -> None:
    for level in range(4):
        for coin in range(4 - level):
            across = x + 36 * (coin - (3 - level) / 2)
            scene.circle(across, y + 48 - 31 * level, 19, palette.YELLOW, palette.INK, 2)


def _growl(scene: Scene, side: int) -> None:
    """Sound waves from one door towards the agent."""
    way = 1 - 2 * side
    for radius in (30, 55, 80):
        angles = [step / 10 for step in range(-6, 7)]
        x = WIDTH / 2 - 150 * way
        wave = [(x + way * radius * math.cos(a), 170 + radius * math.sin(a)) for a in angles]
        scene.line(wave, palette.YELLOW, 6)


def doors(heard: Sequence[int], tiger: int | None, opened: int | None, reward: float) -> Scene:
    """Sides are 0 left and 1 right. With `tiger` None, only the last sound of `heard` is shown."""
    scene = _night("What the agent sees" if tiger is None else "The doors and the tiger")
    for side, x in enumerate((240, 760)):
        scene.rect(x - 100, 50, 200, 250, _WOOD if tiger is None else _FLOOR, _WALL, 6)
        if tiger is None:
            scene.text(x, 165, "?", 90, _FLOOR, bold=True)
            scene.circle(x + 72, 190, 9, palette.YELLOW)
        else:
            (_tiger if side == tiger else _treasure)(scene, x, 180)
            scene.text(x, 330, f"growls heard: {heard.count(side)}", 28, palette.PAPER, bold=True)
        if side == opened:
            scene.rect(x - 100, 50, 200, 250, None, palette.YELLOW, 8)
            scene.text(x, 24, "you opened", 26, palette.YELLOW, bold=True)
    _agent(scene, WIDTH / 2, 190, 42)
    if opened is not None:
        scene.text(WIDTH / 2, 80, signed(reward), 70, palette.YELLOW, bold=True)
    elif heard:
        _growl(scene, heard[-1])
        sound = f"a growl on the {('left', 'right')[heard[-1]]}"
        scene.text(WIDTH / 2, 80, sound, 26, palette.PAPER, bold=True)
    else:
        scene.text(WIDTH / 2, 80, "silence", 26, palette.PAPER, bold=True)
    return scene


def parity_episodes() -> Scene:
    """Parity Check's four episodes, one in each row."""
    scene, side = Scene(620, 420, "The four episodes of Parity Check"), 84
    columns = {"first": 60, "second": 200, "junction": 340, "what pays +1": 520}
    for title, x in columns.items():
        scene.text(x, 18, title, 22, bold=True)
    *tiles, answer = columns.values()
    for row, (first, second) in enumerate(product(_FLOORS, repeat=2)):
        y = 86 + 96 * row
        for x, seen in zip(tiles, (first, second, "?"), strict=True):
            fill = _FLOORS.get(seen, _FLOOR)
            scene.rect(x - side / 2, y - side / 2, side, side, fill, _WALL, 2)
            scene.text(x, y, seen, 24, palette.ink_on(fill), bold=True)
            scene.arrow([(x + side / 2 + 8, y), (x + side / 2 + 48, y)], palette.GREY, 3)
        scene.text(answer, y, "“match”" if first == second else "“differ”", 26)
    return scene
