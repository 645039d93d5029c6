"""The λ-discrepancy: exact values, memory learning and a course. See docs/api.md.

Importing ldlab turns on JAX's float64. The names in __init__.pyi load when they are first used.
"""

import jax
import lazy_loader

jax.config.update("jax_enable_x64", True)

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# `from ldlab import *` should not load SymPy, matplotlib and the widgets.
_SUBPACKAGES = "course experiments literal memory networks plots sampling studies symbolic widgets"
__all__ = [name for name in _names if name not in _SUBPACKAGES.split()]
