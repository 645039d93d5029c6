"""Array operations that run on NumPy, which starts at once, or on JAX, which differentiates."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FEW_PRODUCTS = 4000  # below this, calling a matrix library costs more than the arithmetic


def is_traced(*values: Any) -> bool:
    """Is JAX tracing any of these? Their entries are then unknown; only shapes can be checked."""
    return any(isinstance(value, jax.core.Tracer) for value in values)


def library(*values: Any) -> Any:
    """`jax.numpy` if any of these belongs to JAX, and `numpy` otherwise."""
    for value in values:
        # Asking for the exact type first spares most values JAX's slow `isinstance`.
        if type(value) is not np.ndarray and isinstance(value, jax.Array):
            return jnp
    return np


def numpy_or_jax(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run on NumPy, with nothing to compile, unless JAX is tracing an argument."""
    compiled = jax.jit(function)

    @functools.wraps(function)
    def dispatch(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if not is_traced(*jax.tree.leaves((arguments, keywords))):
            with np.errstate(all="ignore"):  # an overflow is reported when the result is labelled
                return function(*arguments, **keywords)
        if not _under_jit():
            return compiled(*arguments, **keywords)
        # Through a second jit, a gradient would pay even for the results that nobody uses.
        arguments, keywords = jax.tree.map(_for_jax, (arguments, keywords))
        return function(*arguments, **keywords)

    return dispatch


def _under_jit() -> bool:
    """Only while compiling does JAX trace even a constant."""
    return is_traced(jnp.zeros(()) + 1)


def _for_jax(value: Any) -> Any:
    return jnp.asarray(value) if isinstance(value, np.ndarray) else value


@contextmanager
def interruptible() -> Iterator[None]:
    """JAX reports a Ctrl-C that arrives during a sparse solve as an error of its own."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if "CpuCallback" in str(error) and "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


def nan_unless(valid: Any, values: Any) -> Any:
    """Traced code cannot raise an error. A product makes the gradient NaN as well as the value."""
    return values * jnp.where(valid, 1, jnp.nan)


def spec_axes(spec: str) -> list[str]:
    """Those of the left operand, the right operand and the result."""
    return spec.replace("->", ",").split(",")


@functools.lru_cache(1024)
def _sizes(spec: str, shapes: tuple[int, ...]) -> dict[str, int]:
    left, right, _ = spec_axes(spec)
    return dict(zip(left + right, shapes, strict=True))


def contract(spec: str, left: Any, right: Any) -> Any:
    """`einsum(spec, left, right)`, without the cost of calling a matrix library on tiny tables."""
    if hasattr(right, "contract"):  # a `Sparse`
        return right.contract(spec, left)
    if hasattr(left, "contract"):
        return left.contract("{1},{0}->{2}".format(*spec_axes(spec)), right)
    sizes = _sizes(spec, left.shape + right.shape)
    large = math.prod(sizes.values()) > _FEW_PRODUCTS
    if library(left, right) is np:
        return np.einsum(spec, left, right, optimize=large)
    if large:
        return jnp.einsum(spec, left, right)
    # XLA fuses a product and a sum with their neighbours, which it cannot do with a dot.
    *operands, kept = spec_axes(spec)
    order = [*kept, *(axis for axis in sizes if axis not in kept)]

    def aligned(table: Any, axes: str) -> Any:
        table = table.transpose([axes.index(axis) for axis in order if axis in axes])
        return table.reshape([sizes[axis] if axis in axes else 1 for axis in order])

    left, right = map(aligned, (left, right), operands)
    return (left * right).sum(axis=tuple(range(len(kept), len(order))))


def _divide(part: Any, whole: Any) -> Any:
    return part / library(whole).where(whole == 0, np.inf, whole)


_traced_divide = jax.custom_jvp(_divide)


@_traced_divide.defjvp
def _divide_jvp(primals: Any, tangents: Any) -> tuple[Any, Any]:
    # The usual rule squares `whole`, which underflows at the end of a long corridor.
    ratio, whole = _traced_divide(*primals), primals[1]
    return ratio, _divide(tangents[0] - ratio * tangents[1], whole)


def divide(part: Any, whole: Any) -> Any:
    """part / whole, where 0 / 0 = 0."""
    return (_traced_divide if is_traced(part, whole) else _divide)(part, whole)


def squared_norm(gap: Any, weights: Any = 1) -> Any:
    """Σ weights · gap²."""
    return (weights * gap**2).sum()


@numpy_or_jax
def norm(gap: Any, weights: Any = 1) -> Any:
    """The root of Σ weights · gap². It cannot underflow, and at 0 its gradient is 0, not NaN."""
    xp = library(gap, weights)
    largest = abs(gap).max(initial=0)
    if is_traced(largest):
        largest = jax.lax.stop_gradient(largest)
    squared = squared_norm(_divide(gap, largest), weights)
    return largest * xp.where(squared == 0, 0, xp.sqrt(xp.where(squared == 0, 1, squared)))
