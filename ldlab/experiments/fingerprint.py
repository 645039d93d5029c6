"""A digest of a function, which changes when the function is edited.

It covers the function's code, defaults and closure, the global values that it names, and in the
same way the helper functions and classes among those. An installed library, ldlab included, counts
by its name and version. Files that the function reads, and modules that it imports in its own
body, are not seen.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ldlab.core.model import POMDP

_PLAIN = type(None), bool, int, float, complex, str, bytes, type(...)
# What Python keeps in a class for itself, and which changes with no edit to the class
_BOOKKEEPING = {"__dict__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"}


def fingerprint(value: object) -> str:
    """The same in every process, and wherever the code stands in its file or notebook."""
    return _digest(value, ())[:12]


def _digest(value: Any, enclosing: tuple[Any, ...]) -> str:
    depths = [depth for depth, outer in enumerate(enclosing) if outer is value]
    if depths:
        text = f"refers back to level {depths[0]}"
    elif isinstance(value, _PLAIN):
        text = repr(value)
    else:
        digests = [_digest(part, (*enclosing, value)) for part in _parts(value)]
        if isinstance(value, set | frozenset):
            digests.sort()
        text = " ".join([type(value).__name__, *digests])
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _is_library(module: str | None) -> bool:
    if f"{module}.".startswith("ldlab."):
        return not f"{module}.".startswith("ldlab.studies.")
    if module in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    if file is None or module == "__main__":
        return False
    path = Path(file)
    is_installed = bool({"site-packages", "dist-packages"} & set(path.parts))
    return is_installed or path.is_relative_to(sysconfig.get_path("stdlib"))


def _version(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _named(scope: Mapping[str, Any], names: set[str], seen: tuple[Any, ...] = ()) -> Iterator[Any]:
    """The values that `names` have in `scope`, and in the user's own modules that it holds."""
    for name in sorted(names & scope.keys()):
        value = scope[name]
        yield name, value
        if isinstance(value, ModuleType) and not _is_library(value.__name__) and value not in seen:
            yield from _named(vars(value), names, (*seen, value))


def _function_parts(function: FunctionType) -> list[Any]:
    code, closure = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            closure[name] = cell.cell_contents
    module = function.__globals__.get("__name__", "")
    if _is_library(module):
        # The closure of a function such as jax.grad(f) holds the user's f.
        return [module, code.co_qualname, _version(module), closure]
    names = _names(code)
    used = [*_named(function.__globals__, names), *_named(closure, names | closure.keys())]
    return [code, function.__defaults__, function.__kwdefaults__, vars(function), *used]


def _parts(value: Any) -> list[Any]:
    """What `value` is made of."""
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType):
        return [value.__name__, _version(value.__name__)]
    if isinstance(value, type):
        if _is_library(value.__module__):
            return [value.__module__, value.__qualname__, _version(value.__module__)]
        members = {name: x for name, x in vars(value).items() if name not in _BOOKKEEPING}
        return [value.__bases__, members]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, POMDP):  # without what it has cached
        return [getattr(value, field) for field in POMDP.__annotations__]
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return [str(value.dtype), value.shape, content]
    if hasattr(type(value), "__dlpack__"):  # an array of JAX or the like
        return [np.asarray(value)]
    if hasattr(value, "__wrapped__"):  # by functools.cache or jax.jit
        return [value.__wrapped__]
    try:
        # Python's own account of how to copy an object. Nothing is pickled.
        recipe = value.__reduce_ex__(4)
    except Exception:  # an open file, a lock or the like, which is no part of the code
        return [type(value)]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
