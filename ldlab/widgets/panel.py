"""What every widget shares: controls above a picture, and a still for readers with no kernel."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import Any

import ipywidgets
from IPython.display import display

from ldlab import envs
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP, check_model
from ldlab.plots.scene import Scene
from ldlab.widgets import kernel

_FIT = {"description_width": "initial"}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_STYLE = f"<style>{files(__package__).joinpath('panel.css').read_text('utf-8')}</style>"

# A widget dies with its kernel, and JupyterLab then prints "model not found". This output follows
# each widget unseen, and takes its place once the widget before it is not alive. In an untrusted
# notebook JupyterLab shows the widget's own still and strips this <style>, so only the note shows.
_SAVED_PICTURE = """<style>
.jp-OutputArea-child:has(.ldlab-panel) + .jp-OutputArea-child:has(.ldlab-saved),
.jp-OutputArea-child:not(:has(.ldlab-panel)):has(+ .jp-OutputArea-child .ldlab-saved) {
  display: none }
.jp-OutputArea-child .ldlab-saved, .ldlab-saved > div { display: block !important }
</style><div class="ldlab-saved" hidden><div style="display:none">%s</div>
<p>This is a saved picture. Run the cells down to this one, and its controls come back.</p></div>"""


class _Slider(ipywidgets.FloatSlider):
    """It keeps a value such as 1/3, which the page rounds to the slider's step and sends back."""

    def set_state(self, sync_data: dict[str, Any]) -> None:
        # A little over half a step, since 0.13 - 0.125 is above 0.005 in floating point.
        if abs(sync_data.get("value", self.value) - self.value) <= 0.501 * self.step:
            sync_data = {name: sent for name, sent in sync_data.items() if name != "value"}
        super().set_state(sync_data)


def slider(label: str, value: float, low: float = 0, high: float = 1, step: float = 0.01) -> Any:
    """Whole numbers if `step` is an int."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else _Slider
    return kind(value, min=low, max=high, step=step, description=label, style=_FIT)


def dropdown(label: str, options: Any, **settings: Any) -> Any:
    layout = {"width": "max-content"}
    return ipywidgets.Dropdown(
        options=options, description=label, style=_FIT, layout=layout, **settings
    )


def checkbox(label: str, value: bool) -> Any:
    return ipywidgets.Checkbox(value, description=label, indent=False, layout={"width": "auto"})


def seed_box() -> Any:
    layout = {"width": "9em"}
    return ipywidgets.BoundedIntText(0, max=10**6, description="seed", style=_FIT, layout=layout)


def row(*controls: Any) -> Any:
    """Controls side by side, wrapping when the window is narrow."""
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap", "grid_gap": "0 10px"})


def as_model(model: POMDP | str) -> POMDP:
    """The model itself, or the built-in of that name."""
    model = envs.load(model) if isinstance(model, str) else model
    check_model(model)
    return model


class Panel(ipywidgets.VBox):
    """A subclass makes its controls, defines `scene()`, and then calls this constructor.

    `rows` go above the picture, and `below` under it.
    """

    _quiet = False

    def __init__(
        self,
        title: str,
        rows: Sequence[Any],
        redraw_on: Sequence[Any] = (),
        below: Sequence[Any] = (),
    ) -> None:
        self.title = title
        self.picture, self.message = ipywidgets.HTML(self.scene().widget_svg()), ipywidgets.HTML()
        self.picture.add_class("ldlab-picture")
        self.message.layout.display = "none"
        style = ipywidgets.HTML(_STYLE, layout={"display": "none"})
        super().__init__([*rows, self.message, self.picture, *below, style])
        self.add_class("ldlab-panel")
        for control in redraw_on:
            self.on_change(control, self.redraw)

    def scene(self) -> Scene:
        raise NotImplementedError

    def redraw(self) -> None:
        self.picture.value = self.scene().widget_svg()

    def say(self, text: str) -> None:
        """Show a line of text above the picture; "" removes it."""
        self.message.value = f'<b role="status">{escape(text)}</b>' if text else ""
        self.message.layout.display = None if text else "none"

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Jupyter hides an error in a callback, which would look like a hung widget."""
        try:
            yield
        except ModelError as error:
            self.say(f"⚠ {error}")
        except Exception as error:
            self.say(f"⚠ {type(error).__name__}: {error}")
            raise

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Controls that the widget moves itself, inside this, do not set off their callbacks."""
        was, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was

    def _callback(self, action: Callable[[], Any]) -> Callable[[Any], None]:
        def callback(_: Any) -> None:
            if self._quiet:
                return
            self.say("")
            with self.reporting_errors():
                action()

        return callback

    def on_change(self, control: Any, action: Callable[[], Any]) -> None:
        control.observe(self._callback(action), "value")

    def button(self, label: str, action: Callable[[], Any], **settings: Any) -> Any:
        button = ipywidgets.Button(description=label, layout={"width": "auto"}, **settings)
        button.on_click(self._callback(action))
        return button

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, and a still for a front end that cannot show it."""
        png, size = self.scene()._repr_png_()
        bundle = {
            WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": self.model_id},
            "image/png": base64.b64encode(png).decode(),
            "text/plain": f"<widget: {self.title}>",
        }
        return bundle, {"image/png": size}

    def _ipython_display_(self, **options: Any) -> None:
        # This also replaces the method of ipywidgets 7, which would leave out the still.
        bundle, metadata = self._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        if kernel.cell_id():
            display({"text/html": _SAVED_PICTURE % self.scene().image_tag()}, raw=True)
