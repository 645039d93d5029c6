"""Exercises of the lesson on recurrent agents."""

from ldlab.course import Exercise


def _closer(first: float, second: float, share: float) -> tuple[float, float]:
    """Two values with the same mean, and that share of the gap."""
    middle, half = (first + second) / 2, share * (first - second) / 2
    return middle + half, middle - half


EXERCISES = {
    "widest_gate": Exercise(
        lambda steps: 1 - 0.5 ** (1 / steps),
        {
            "That is 1 − z, the share that is kept at each step.": lambda steps: 0.5 ** (1 / steps),
            "Each step loses a share z of what is left, so the losses multiply.": (
                lambda steps: 0.5 / steps
            ),
        },
        [(5,), (20,), (100,)],
    ),
    "settled_values": Exercise(
        lambda mc, td, weight: _closer(mc, td, (1 - weight) / (1 + 3 * weight)),
        {
            "The error is the mean over the two critics, so each squared error counts a half.": (
                lambda mc, td, weight: _closer(mc, td, (1 - weight) / (1 + weight))
            ),
            "The weight also scales the critics' error, by 1 − weight.": (
                lambda mc, td, weight: _closer(mc, td, 1 / (1 + 4 * weight))
            ),
            "Right at weights 0 and 1, but the gap does not shrink in a straight line between "
            "them. Set the loss's derivatives to zero.": (
                lambda mc, td, weight: _closer(mc, td, 1 - weight)
            ),
        },
        [(3.0, 1.0, 0.25), (-1.0, 2.0, 0.5), (2.0, 0.5, 0.0), (2.0, 0.5, 1.0)],
    ),
}
