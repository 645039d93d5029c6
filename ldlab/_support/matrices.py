"""A general value function whose discounts are d × d matrices, and whose f are d numbers."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ldlab._support.arrays import is_traced, library, nan_unless
from ldlab._support.questions import check_gamma
from ldlab._support.rules import as_numbers, by_observation, unlabelled
from ldlab._support.validation import Axes, ModelError, check_rewards

# Enough for terms that shrink by one part in 10¹¹ a step. With more, rounding alone could pass
# for shrinking.
_DOUBLINGS = 48


def _entries(name: str, given: Any) -> Any:
    """An array whose entries are left as they came: numbers, symbols or JAX's tracers."""
    try:
        if is_traced(*jax.tree.leaves(given)):
            return jnp.array(given)
        return np.array(given, dtype=object)
    except (TypeError, ValueError):
        raise ModelError(f"{name} must be a rectangular table of numbers") from None


def _matrix_shapes(discount: Any) -> list[tuple[int, ...]]:
    if isinstance(discount, Mapping):
        shapes = (_entries("discount", value).shape for value in discount.values())
        return [shape for shape in shapes if len(shape) >= 2]
    shape = _entries("discount", discount).shape
    return [shape[-2:]] if len(shape) >= 3 else []


def holds_matrices(discount: Any) -> bool:
    """Is this `discount[o,i,j]`, `discount[o,m,i,j]`, or a dict with a matrix in it?"""
    return bool(_matrix_shapes(discount))


def matrix_size(discount: Any) -> int:
    """d, for a discount that holds matrices."""
    shapes = sorted(set(_matrix_shapes(discount)))
    d = shapes[0][0]
    if shapes != [(d, d)] or d == 0:
        found = " and ".join(" × ".join(map(str, shape)) for shape in shapes)
        raise ModelError(f"discount's matrices must be square and of one size, not {found}")
    return d


def _by_view(name: str, given: Any, axes: Axes, unit: np.ndarray, default: Any) -> Any:
    """`table[o,m,...]`, with a block shaped like `unit` for each. A number x means x · unit."""
    views = tuple(len(labels) for labels in axes.values())
    if isinstance(given, Mapping):
        blocks = []
        for key, value in [*given.items(), (None, default)]:
            block = _entries(name, value)
            if block.shape not in ((), unit.shape):
                raise ModelError(f"{name}: {key!r} has shape {block.shape}, but needs {unit.shape}")
            blocks.append(block if block.shape else library(block).where(unit, block, 0))
        positions = {key: position for position, key in enumerate(given)}
        winners = by_observation(name, positions, axes, len(given)).astype(int)
        blocks = [block if is_traced(block) else block.tolist() for block in blocks]
        return _entries(name, blocks)[winners]
    table = _entries(name, unlabelled(name, given, axes))
    if table.shape not in (views[:1] + unit.shape, views + unit.shape):
        inner = ", ".join("ij"[: unit.ndim])
        raise ModelError(
            f"{name} has shape {table.shape}, but with {len(unit)} × {len(unit)} discounts "
            f"{name}[{', '.join(axes)}, {inner}] needs {views + unit.shape}"
        )
    table = table.reshape(views[0], -1, *unit.shape)
    return library(table).broadcast_to(table, (*views, 1)[:2] + unit.shape)


def matrix_entries(f: Any, discount: Any, axes: Axes, gamma: Any) -> tuple[Any, Any]:
    """`f[o,m,i,k]` and `G[o,m,i,j]`. No f means a column k for each observation and coordinate."""
    check_gamma(gamma)
    d = matrix_size(discount)
    G = _by_view("discount", discount, axes, np.eye(d, dtype=bool), gamma)
    if f is not None:
        return _by_view("f", f, axes, np.ones(d, dtype=bool), 0)[..., None], G
    O, M = G.shape[:2]
    return np.eye(O * d, dtype=int).reshape(O, 1, d, O * d).repeat(M, axis=1), G


def as_matrix_question(f: Any, discount: Any, axes: Axes, gamma: float) -> tuple[Any, Any, Axes]:
    """The `matrix_entries` as checked numbers, and the axes of their values."""
    rewards, G = matrix_entries(f, discount, axes, gamma)
    rewards, G = as_numbers("f", rewards), as_numbers("discount", G)
    coordinates, memories = range(G.shape[2]), slice(None) if "memory" in axes else 0
    axes = {**axes, "coordinate": coordinates}
    if not is_traced(G):
        check_rewards("discount", G[:, memories], {**axes, "column": coordinates})
    if f is None:
        axes["f"] = [f"{o}[{i}]" for o in axes["observation"] for i in coordinates]
    elif not is_traced(rewards):
        check_rewards("f", rewards[:, memories, :, 0], axes)
    return rewards, G, axes


def power_series(P: Any, r: Any) -> Any:
    """r + P r + P² r + ..., or an error unless Pᵗ tends to 0. Each round doubles the terms.

    With entries of either sign, I - P can have an inverse although the sum diverges.
    """

    def double(P: Any, r: Any) -> tuple[Any, Any]:
        return P @ P, r + P @ r

    if is_traced(P):
        P, r = jax.lax.fori_loop(0, _DOUBLINGS, lambda _, pair: double(*pair), (P, r))
        return nan_unless(~P.any(), r)
    for _ in range(_DOUBLINGS):
        P, r = double(P, r)
        if not P.any():
            return r
    raise ModelError(
        "with these matrices as discounts the return does not converge; scale them down. It is "
        "enough that in every row the absolute values sum to less than 1"
    )
