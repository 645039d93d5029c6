"""Lectures. Each is a notebook, whose Markdown cells are slides and whose code cells are `Screen`s.

`source` finds the notebook and `cells` runs it. `lecture` shows the screens, for `server` to serve
or `pdf` to print.
"""

import lazy_loader

# Loaded on first use, since the server's process has no need of the widgets.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"screen": ["Screen"]})
