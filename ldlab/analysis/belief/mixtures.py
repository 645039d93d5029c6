"""The optimal value is convex, so a mixture of beliefs is worth at most the mixed values."""

import numpy as np

from ldlab.analysis.belief.problem import Clock

ROUNDING = 1e-12  # how far a mixture may be from the belief that it stands for
_PIVOTS = 12  # simplex steps a call: more find a cheaper mixture, and leave less time to search


def cheapest_mixtures(
    beliefs: np.ndarray, points: np.ndarray, values: np.ndarray, basis: np.ndarray, clock: Clock
) -> tuple[np.ndarray, np.ndarray]:
    """Write each belief as a mixture of `points` with a low total value: (which, their weights).

    These are simplex steps on one linear programme per belief, all at once. The first d points are
    the corners, and `basis[k]` names d points that already mix to belief k. Every step keeps that
    true, so stopping early loosens the bound and never breaks it.
    """
    count, d = beliefs.shape
    basis = basis.copy()
    inverse = np.tile(np.eye(d), (count, 1, 1))
    moved = (basis != np.arange(d)).any(axis=1)
    try:
        inverse[moved] = np.linalg.inv(points[basis[moved]])
    except np.linalg.LinAlgError:
        basis[:] = np.arange(d)
    weights = (beliefs[:, None] @ inverse)[:, 0].clip(0)
    # A point is of no use to a belief that rules out one of its states.
    barred = (beliefs == 0).astype(np.float32) @ (points > 0).astype(np.float32).T > 0
    least = 1e-11 * abs(values).max()

    k = np.arange(count)
    for _ in range(_PIVOTS):
        clock.check()
        plane = (inverse[k] @ values[basis[k]][..., None])[..., 0]
        saving = plane @ points.T - values
        saving[barred[k]] = 0
        entering = saving.argmax(axis=1)
        improves = saving[np.arange(len(k)), entering] > least
        k, entering = k[improves], entering[improves]
        if not len(k):
            break
        rows, current = np.arange(len(k)), inverse[k]
        direction = (points[entering][:, None] @ current)[:, 0]
        room = np.full(direction.shape, np.inf)
        np.divide(weights[k], direction, out=room, where=direction > 1e-11)
        leaving = room.argmin(axis=1)
        step, pivot = room[rows, leaving], direction[rows, leaving]
        weights[k] = (weights[k] - step[:, None] * direction).clip(0)
        weights[k, leaving], basis[k, leaving] = step, entering
        column = current[rows, :, leaving] / pivot[:, None]
        current -= column[:, :, None] * direction[:, None, :]
        current[rows, :, leaving] = column
        inverse[k] = current

    # Trust no step: where the mixture is not the belief, go back to the corners, which are.
    error = abs((weights[:, None] @ points[basis])[:, 0] - beliefs).sum(axis=1)
    wrong = ~(error <= ROUNDING)
    basis[wrong], weights[wrong] = np.arange(d), beliefs[wrong]
    return basis, weights
