"""The functions that the reader writes in the lesson on the method from scratch."""

import jax.numpy as jnp
import numpy as np

from ldlab.course import check
from ldlab.course.exercises.from_scratch import EXERCISES, yours_or_ours


def loss_in(library):
    return lambda td, mc, pi, mu: library.sum(pi * library.einsum("omak->oma", mu * (td - mc)) ** 2)


def test_the_lesson_runs_on_the_readers_function_only_once_it_is_right():
    right = loss_in(jnp)
    assert yours_or_ours("loss", right) is right
    for unfit in (lambda *_: ..., lambda *_: 0.0, loss_in(np)):
        assert yours_or_ours("loss", unfit) is EXERCISES["loss"].solution


def test_right_values_that_jax_cannot_differentiate_are_refused():
    assert "Use jnp" in check("from_scratch.loss", loss_in(np)).message
