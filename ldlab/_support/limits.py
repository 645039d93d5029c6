"""The limit on memory. Input that would pass it is refused before anything is allocated."""

from ldlab._support.validation import ModelError

MAX_BYTES = 2 * 2**30


def check_room(needed: int, what: str, remedy: str = "") -> None:
    """Refuse `what`, a plural such as "500 horizons", if it needs over MAX_BYTES bytes."""
    if needed > MAX_BYTES:
        tenths = -(-10 * int(needed) // 2**30)  # rounded up, in integers, which cannot overflow
        raise ModelError(
            f"{what} need about {tenths // 10:,}.{tenths % 10} GiB; "
            f"the limit is {MAX_BYTES // 2**30} GiB" + (f", so {remedy}" if remedy else "")
        )


def check_size(
    states: int, actions: int, observations: int, memories: int = 1, fill: int | None = None
) -> None:
    """Refuse a model whose dense tables, with a memory of that size, would not fit.

    `fill` is the size of the sparse LU factors without a memory, if the model is solved by those.
    """
    states, actions, observations, memories = map(int, (states, actions, observations, memories))
    tables = states * actions * (states + observations)
    chains = ((states + observations) * memories) ** 2
    if fill is not None:
        chains = min(chains, (2 * fill + 2 * states * observations + observations**2) * memories**2)
    updates = (states + observations) * actions * memories**2
    effective = observations**2 * actions * memories
    # A solve holds a few copies of each: ours, JAX's, and the LU factors. Labels are strings.
    needed = 8 * (3 * tables + 4 * chains + 4 * updates + 2 * effective) + 256 * actions
    sizes = f"{states} states, {actions} actions and {observations} observations"
    memory = f" with {memories} memory states" if memories > 1 else ""
    check_room(needed, f"the dense tables of {sizes}{memory}")
