"""`explain` says what each loop over elements has become."""

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import agrees, normal
from jax import lax

LONG = 200_000


def explain(function, *inputs, topic="raising", **options):
    agrees(function, *inputs, roundings=1e5)
    return cotan.compile(jax.jit(function).lower(*inputs), **options).explain(topic)


def search(x, i, state):
    return lax.cond(x[i] < state[0], lambda: (x[i], i), lambda: state)


def bin_of(value):
    return (value * 9).astype(int) % 32


@pytest.mark.parametrize(
    ("step", "start", "verdict"),
    [
        (lambda x, i, y: y.at[i].set(x[i] * 2), lambda x: x, "is a parallel update"),
        (lambda x, i, y: y.at[i].set(x[i] - x[i - 1]), lambda x: x, "which is a stencil"),
        (lambda x, i, y: y.at[i].set(x[bin_of(x[i])]), lambda x: x, "which gathers"),
        (lambda x, i, s: s + x[i], lambda x: 0.0, "reduction: sum"),
        (lambda x, i, s: s * (1 + x[i] / 1e4), lambda x: 1.0, "reduction: product"),
        (lambda x, i, s: jnp.minimum(s, x[i]), lambda x: 0.0, "reduction: minimum"),
        (search, lambda x: (x[0], 0), "is a search for the least"),
        (lambda x, i, y: y.at[i].add(y[i - 1]), lambda x: x, "is a scan, in"),
        (lambda x, i, y: y.at[bin_of(x[i])].add(x[i]), lambda x: x[:32], "is a scatter-add, in"),
        (lambda x, i, s: s / 2 + x[i], lambda x: 0.0, "needs a value from the one before"),
        (lambda x, i, y: y.at[i].add(y[i // 2]), lambda x: x, "may touch the element of line"),
    ],
)
def test_each_kind_of_loop(step, start, verdict):
    def function(x):
        return lax.fori_loop(1, x.size, lambda i, state: step(x, i, state), start(x))

    assert verdict in explain(function, normal(LONG))
    assert "raising is turned off" in explain(function, normal(99), debug="no-raise")


def test_what_is_parallel_inside_a_sequential_loop():
    def function(x):
        def row(i, x):
            return lax.fori_loop(0, 80, lambda j, x: x.at[i, j].add(jnp.sin(x[i - 1, j])), x)

        return lax.fori_loop(1, 9, row, x)

    plan = explain(function, normal(9, 80))
    assert "stays sequential" in plan
    assert "is a parallel" in plan


@pytest.mark.parametrize("size", [2**10, 2**14])
def test_jaxs_gradient_of_a_loop_needs_no_temporary_array_for_each_read(size):
    def function(x):
        return lax.fori_loop(1, x.size, lambda i, s: s + x[i] * x[i - 1], 0.0)

    assert "add in place" in explain(jax.grad(function), normal(size), topic="canonicalisation")


def test_a_sum_of_whole_arrays_is_not_made_to_add_in_place():
    def function(x):
        return lax.fori_loop(0, 5, lambda i, y: y + jnp.sin(y), x)

    assert "add in place" not in explain(function, normal(9), topic="canonicalisation")


@pytest.mark.parametrize(
    ("function", "together"),
    [
        (lambda x: (x * 2, jnp.sum(x * x)), True),
        (lambda x: (jnp.sum(x * x), x * 2), True),
        (lambda x: (y := jnp.exp(x), jnp.sum(y * jnp.roll(y, 1, 1))), True),
        (lambda x: (y := jnp.exp(x), jnp.sum(y * y[::-1])), True),
        (lambda x: x / jnp.sum(x * x), False),
        (lambda x: (x[:9] * 2, jnp.sum(x)), False),
    ],
)
def test_a_sum_beside_a_map(function, together):
    assert ("row by row" in explain(function, normal(300, 301), topic="schedule")) == together


def test_a_guard_makes_a_clamp_needless_only_on_its_own_side():
    def function(x):
        def step(i, y):
            def read(by):
                return lax.dynamic_slice(x, [i + by], [1], allow_negative_indices=False)[0]

            inside = lax.cond(i < 30, lambda: read(10) + read(11), lambda: read(-30) + read(-31))
            return y.at[i].set(
                inside + lax.cond(i > 4, lambda: read(-5) * read(-6), lambda: read(36))
            )

        return lax.fori_loop(0, 40, step, x)

    agrees(function, np.arange(40.0))
