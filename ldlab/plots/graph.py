"""Any small model as a graph. States that look alike share a colour and a letter."""

import numpy as np

from ldlab._support.reach import state_edges
from ldlab._support.validation import ModelError, index_of
from ldlab.core.model import POMDP, check_model
from ldlab.plots import palette
from ldlab.plots.layout import WIDTH, Labeller, Layout, beside, lay_out, text_size
from ldlab.plots.scene import Scene, shorten, signed, text_width, xy

# Larger limits would draw more models, and less legibly.
_MOST_STATES, _MOST_PLACED = 24, 150  # without `positions`, and with them
_MOST_ARROWS, _MOST_LABELLED = 600, 20  # arrows in a graph, and in one whose arrows have labels
_MOST_KEYED = 26  # observations in the key: one for each letter
_ALONG = np.linspace(0, 1, 33)


def is_drawable(model: POMDP) -> bool:
    limit = _MOST_STATES if model.positions is None else _MOST_PLACED
    return len(model.states) <= limit and state_edges(model).sum() <= _MOST_ARROWS


def _letter(model: POMDP, observation: int) -> str:
    """The observation's own name if most are as short as "b0"; otherwise a, b, c and so on."""
    names, name = model.observations, model.observations[observation]
    if sum(len(other) <= 2 for other in names) > len(names) / 2:
        return name if len(name) <= 2 else "·"
    return chr(ord("a") + observation) if observation < 26 else str(observation)


def _route(places: np.ndarray, s: int, t: int, two_way: bool, radius: float) -> np.ndarray:
    """The least bowed path from s to t that clears the other states, or the clearest one."""
    start, end, others = places[s], places[t], np.delete(places, [s, t])
    best, clearance = _ALONG * 1j, -1.0
    for bow in (0.14, 0.3, 0.45) if two_way else (0, 0.14, -0.14, 0.3, -0.3):
        control = (start + end) / 2 - 1j * bow * (end - start)
        path = (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * control + _ALONG**2 * end
        room = abs(path[:, None] - others).min(initial=np.inf)
        if room > clearance + 0.01:
            best, clearance = path, room
        if clearance > radius + 6:
            break
    fine = np.interp(np.linspace(0, 1, 129), _ALONG, best)
    clear = fine[(abs(fine - start) > radius + 1.5) & (abs(fine - end) > radius + 2.5)]
    return np.append(clear[:-1:8], clear[-1:])


def _arrow_label(model: POMDP, chances: np.ndarray, action: int | None) -> str:
    """The actions that take this arrow unless all do, and its probability unless that is 1."""
    taking = np.flatnonzero(chances) if action is None else np.array([action])
    names = ", ".join(model.actions[a] for a in taking)
    if action is not None or len(taking) == len(chances):
        names = ""
    elif len(names) > 22 and len(taking) > 1:
        names = f"{len(taking)} actions"
    least, most = (f"{chance:.2g}" for chance in (chances[taking].min(), chances[taking].max()))
    odds = "" if least == "1" else most if least == most else f"{least}–{most}"
    return f"{shorten(names, 22)} {odds}".strip()


def _chances(model: POMDP, action: int | None) -> np.ndarray:
    """The chance of each move `[s, t]`, under this action or else the one likeliest to make it."""
    chances = model.T.max(axis=1) if action is None else model.T[:, action]
    return chances * ~model.terminal[:, None]


def _is_crowded(chances: np.ndarray, layout: Layout) -> bool:
    return int(np.count_nonzero(chances)) > _MOST_LABELLED or layout.spacing < 80


def _loop_side(layout: Layout, chances: np.ndarray, s: int) -> complex:
    """Above or below, away from the state's name, unless another arrow comes in on that side."""
    side = 1j if layout.outward[s].imag < -0.5 else -1j
    ways = layout.places[chances[s] + chances[:, s] > 0] - layout.places[s]
    is_taken = (abs(np.angle(ways[ways != 0] / side)) < 0.4).any()
    return -side if is_taken else side


def _arrows(
    scene: Scene,
    labeller: Labeller,
    model: POMDP,
    layout: Layout,
    radius: float,
    action: int | None,
) -> list[tuple[str, np.ndarray]]:
    """Draw the arrows. Returns the labels to write, each with its candidate places."""
    places = layout.places
    chances = _chances(model, action)
    crowded = _is_crowded(chances, layout)
    labels = []
    for s, t in sorted(np.argwhere(chances).tolist(), key=lambda st: round(chances[*st], 9)):
        if s != t:
            path = _route(places, s, t, chances[t, s] > 0, radius)
            spots = path[np.argsort(abs(np.arange(len(path)) - 0.45 * len(path)))[:9]]
        elif not crowded or action is not None:
            side = _loop_side(layout, chances, s)
            path = places[s] + side * radius * (1.25 + 0.6 * np.exp(2.2j * (2 * _ALONG[::2] - 1)))
            spots = places[s] + side * (1.85 * radius + 11) + np.array([0, 20, -20])
        else:
            continue
        if len(path) > 1:
            faint = crowded and chances[s, t] < 0.25
            colour = "#cccccc" if faint else palette.GREY
            scene.arrow(map(xy, path), colour, round(0.8 + 1.4 * chances[s, t], 1))
            labeller.avoid(path, weight=0.05 if faint else 1)
            if not crowded and (label := _arrow_label(model, model.T[s, :, t], action)):
                labels.append((label, spots))
    return labels


def draw_state(scene: Scene, model: POMDP, s: int, at: complex, radius: float) -> None:
    """A pie of the observations that the state may show."""
    shows, colours = model.Phi[s], palette.for_labels(model.observations)
    usual = int(shows.round(9).argmax())
    scene.circle(*xy(at), radius, colours[usual])
    if shows[usual] < 1:
        for o, end in zip(np.flatnonzero(shows), shows[shows > 0].cumsum(), strict=True):
            turns = np.linspace(end - shows[o], end, 3 + int(24 * shows[o]))
            rim = at - 1j * radius * np.exp(2j * np.pi * turns)
            scene.polygon(map(xy, [at, *rim]), colours[o])
        scene.circle(*xy(at), 0.5 * radius, colours[usual])
    scene.circle(*xy(at), radius, None, palette.INK, radius / 5 if model.p0[s] else 1)
    if model.terminal[s]:
        scene.circle(*xy(at), radius + 4, None, palette.INK, 1)
    ink = palette.ink_on(colours[usual])
    scene.text(*xy(at), _letter(model, usual), min(15, 1.3 * radius), ink, bold=True)


def _caption(model: POMDP, s: int, action: int | None, letters: int) -> list[str]:
    """A state's name, in two lines if need be, and what acting in it pays."""
    name, lines = model.states[s], []
    cut = max(name.rfind(gap, 0, letters) for gap in "-_ ") + 1
    if len(name) > letters and cut:
        name, lines = name[cut:], [name[:cut]]
    lines.append(shorten(name, letters))
    pays = model.R[s] if action is None else model.R[s, [action]]
    paying = np.flatnonzero(pays)
    if not len(paying):
        return lines
    if np.ptp(pays) == 0:
        return [*lines, f"pays {signed(pays[0])}"]
    each = [f"{model.actions[a]}: {signed(pays[a])}" for a in paying]
    if len(each) <= 2 and max(map(len, each)) <= letters:
        return lines + each
    return [*lines, f"{signed(pays.min())} to {signed(pays.max())}"]


def observation_key(model: POMDP, width: float, without: str | None = None) -> Scene:
    colours = palette.for_labels(model.observations)
    key, x, y = Scene(width, 0, "key"), 20.0, 12.0
    for o, observation in enumerate(model.observations[:_MOST_KEYED]):
        if observation == without:
            continue
        label, colour = shorten(observation, 24), colours[o]
        if x + 28 + text_width(label, 15) > width:
            x, y = 20, y + 26
        key.circle(x + 11, y, 11, colour)
        key.text(x + 11, y, _letter(model, o), 15, palette.ink_on(colour), bold=True)
        key.text(x + 28, y, label, 15, anchor="start")
        x += 48 + text_width(label, 15)
    key.height = y + 18
    return key


def model_graph(model: POMDP, *, action: str | int | None = None) -> Scene:
    """States, coloured by what they show, and the moves between them: all, or one `action`'s.

    A thicker arrow is a likelier move. A crowded graph drops its arrows' labels and, unless one
    action is chosen, the moves that stay put.
    """
    check_model(model)
    if not is_drawable(model):
        raise ModelError(
            f"{model.name} is too large to draw; a graph holds {_MOST_STATES} states, or "
            f"{_MOST_PLACED} with positions, and {_MOST_ARROWS} arrows"
        )
    a = None if action is None else index_of("action", action, model.actions)
    layout = lay_out(model)
    radius = round(min(20, max(4, 0.28 * layout.spacing)))
    graph = Scene(layout.width, layout.height, "graph")
    labeller = Labeller(graph)
    arrow_labels = _arrows(graph, labeller, model, layout, radius, a)
    for s, at in enumerate(layout.places):
        draw_state(graph, model, s, at, radius)
        labeller.avoid_box(at, 1.6 * radius * (1 + 1j))
    on_grid = bool((layout.outward == 1j).all())
    columns = np.diff(np.unique(layout.places.real.round())).min(initial=200)
    letters = int(min(columns, 160) / text_width("x", 15)) if on_grid else 20
    for s in range(len(model.states) if letters >= 9 and layout.spacing > 50 else 0):
        lines = _caption(model, s, a, letters)
        spots = beside(layout.places[s], radius, layout.outward[s], text_size(lines))
        if on_grid and columns < 140:  # to one side, a name would seem to be the neighbour's
            spots = spots[spots.real == layout.places[s].real]
        labeller.write(lines, spots, palette.INK)
    for label, spots in arrow_labels:
        labeller.write([label], spots, palette.GREY)

    width = min(WIDTH, max(layout.width, 560))
    key = observation_key(model, width)
    notes = ["Colour: what a state shows. Bold ring: start."]
    if model.terminal.any():
        notes[0] += " Double ring: end."
    if a is None and len(model.actions) > 1 and not _is_crowded(_chances(model, a), layout):
        notes.append("An arrow that names no action is taken by them all.")
    for note in notes:
        key.text(20, key.height + 10, note, 15, palette.GREY, "start")
        key.height += 21
    title = shorten(model.name, 28) + ("" if a is None else f": {shorten(model.actions[a], 20)}")
    scene = Scene(round(width), round(38 + layout.height + key.height), f"The states of {title}")
    scene.text(width / 2, 15, title, 17, bold=True)
    scene.place(graph, (width - layout.width) / 2, 28)
    scene.place(key, 0, 34 + layout.height)
    return scene
