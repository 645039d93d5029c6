"""From a move of the λ slider to the new picture, in JupyterLab under Chromium.

python -m tests.benchmarks.slider

The baseline draws the same two mazes and colour bar the usual way: `interact`, `imshow` and inline
matplotlib, on ldlab's own compiled values.
"""

import statistics
import tempfile
from pathlib import Path

from tests.browser import jupyterlab

MOVES = 30

OURS = "import ldlab\nldlab.widgets.MazeValues()"
USUAL = """
%matplotlib inline
import ipywidgets, matplotlib.pyplot as plt, numpy as np
maze, walk = ldlab.envs.tmaze(), {"*": "right", "junction": "up"}

@ipywidgets.interact(lam=ipywidgets.FloatSlider(0, min=0, max=1, step=0.01))
def draw(lam):
    figure, panels = plt.subplots(1, 2, figsize=(9.2, 3.3), layout="constrained")
    for panel, value in zip(panels, (1, lam)):
        cells = (maze.Phi @ ldlab.v_lambda(maze, walk, value).values)[:-1].reshape(-1, 2).T
        image = panel.imshow(cells, cmap="cividis", vmin=-0.1, vmax=2.2)
        panel.set_title(f"λ = {value:.2f}")
        for (y, x), v in np.ndenumerate(cells):
            panel.text(x, y, f"{v:.2f}", ha="center")
    figure.colorbar(image, ax=panels)
    plt.show()
"""

# The clock runs in the page, from the key press until the new picture is in the document, decoded.
MOVE = """async ([cell, picture]) => {
  const area = document.querySelectorAll('.jp-CodeCell')[cell];
  const now = () => area.querySelector(picture)?.outerHTML;
  const before = now(), start = performance.now();
  const changed = new Promise(done => new MutationObserver((_, observer) => {
    if (now() && now() !== before) { observer.disconnect(); done(); }
  }).observe(area, {subtree: true, childList: true, attributes: true}));
  const press = new KeyboardEvent('keydown', {key: 'ArrowRight'});
  area.querySelector('.noUi-handle').dispatchEvent(press);
  await changed;
  await area.querySelector(picture).decode?.();
  return performance.now() - start;
}"""

if __name__ == "__main__":
    targets, times = [(0, ".ldlab-picture svg"), (1, ".jp-OutputArea img")], [[], []]
    with tempfile.TemporaryDirectory() as scratch, jupyterlab(Path(scratch), OURS, USUAL) as page:
        page.set_viewport_size({"width": 1280, "height": 1600})
        for cell, picture in targets:
            page.locator(".jp-CodeCell").nth(cell).locator(picture).wait_for()
        for _ in range(MOVES):
            for target, taken in zip(targets, times, strict=True):
                page.wait_for_timeout(300)
                taken.append(page.evaluate(MOVE, target))
    ours, usual = map(statistics.median, times)
    print(f"Median of {MOVES}: ldlab {ours:.0f} ms, interact {usual:.0f} ms, {usual / ours:.1f}×")
