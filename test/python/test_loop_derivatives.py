"""Derivatives of loops and branches: against JAX, against each other, and against differences."""

import os
import subprocess
import sys

import cotan
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from against_xla import derivatives_agree, directions, expect_same, integers, is_inexact, normal
from jax import lax
from random_loops import long_loop, nested_control, random_loops


def compiled(function, *inputs, **options):
    return cotan.compile(jax.jit(function, keep_unused=True).lower(*inputs), **options)


def inner(xs, ys):
    return sum(np.vdot(x, y) for x, y in zip(xs, ys, strict=True))


def modes_agree(program, inputs, step=1e-7):
    """Checks the modes against each other, and against differences if `step` is given."""
    wrt = [i for i, x in enumerate(inputs) if is_inexact(x)]
    tangents = directions([inputs[i] for i in wrt])
    seeds = directions(list(filter(is_inexact, program.outputs)), seed=9)
    pushed, pulled = program.jvp(wrt)(*inputs, *tangents), program.vjp(wrt)(*inputs, *seeds)
    scale = inner(map(abs, pushed), map(abs, seeds))
    assert abs(inner(pushed, seeds) - inner(pulled, tangents)) <= 1e-10 * scale

    def moved(by):
        moves = dict(zip(wrt, tangents, strict=True))
        shifted = [x + by * moves[i] if i in moves else x for i, x in enumerate(inputs)]
        return inner(filter(is_inexact, program(*shifted)), seeds)

    if step:
        difference = (moved(step) - moved(-step)) / (2 * step)
        assert abs(inner(pushed, seeds) - difference) <= 1e-5 * (1 + scale)
    return pulled


# The last few add to an array from a parallel loop.
@pytest.mark.parametrize("seed", [*range(90), 136, 169, 199, 282])
def test_random_loops(seed):
    function, inputs = random_loops(seed)
    modes_agree(compiled(function, *inputs), inputs)


@pytest.mark.parametrize("seed", range(24))
def test_random_long_loops_raised_and_unraised(seed):
    function, inputs = long_loop(seed, 70_001)
    raised, unraised = (
        modes_agree(compiled(function, *inputs, debug=word), inputs, step=None)
        for word in ("", "no-raise")
    )
    for ours, plain in zip(raised, unraised, strict=True):
        expect_same(ours, plain, 1e7)


@pytest.mark.parametrize("seed", range(30))
def test_random_nests_of_loops_and_branches(seed):
    function, inputs = nested_control(seed)
    derivatives_agree(function, *inputs, roundings=1e5)


def newton(a, tolerance):
    def far(x):
        return jnp.max(jnp.abs(x * x - a)) > tolerance

    return lax.while_loop(far, lambda x: (x + a / x) / 2, a + 1)


@pytest.mark.parametrize("size", [1, 5, 3000])
def test_iterations_that_depend_on_data(size):
    derivatives_agree(
        newton, normal(size) ** 2 + 1, np.array(1e-13), wrt=[0], like=lambda a, _: jnp.sqrt(a)
    )


def test_a_loop_that_does_not_run():
    derivatives_agree(newton, normal(4), np.array(1e9), wrt=[0], like=lambda a, _: a + 1)


def test_inner_bounds_from_data():
    starts, columns = np.array([0, 3, 3, 8, 9, 14]), integers(0, 6, 14)

    def product(values, x, starts, columns):
        def row(i, y):
            def entry(p, total):
                return total + values[p] * x[columns[p]]

            return y.at[i].set(lax.fori_loop(starts[i], starts[i + 1], entry, 0.0))

        return lax.fori_loop(0, 5, row, jnp.zeros(5))

    rows = np.repeat(np.arange(5), np.diff(starts))
    derivatives_agree(
        product,
        normal(14),
        normal(6),
        starts,
        columns,
        like=lambda values, x, *_: jnp.zeros(5).at[rows].add(values * x[columns]),
    )


def recurrent(h, w, xs, steps=None):
    def step(i, h):
        return jnp.tanh(h @ w + xs[i])

    return lax.fori_loop(0, len(xs) if steps is None else steps, step, h)


RECURRENT = normal(9, 16), normal(16, 16) / 4, normal(7, 9, 16)


def test_counted_loop_over_arrays():
    assert "reversed on whole arrays" in derivatives_agree(recurrent, *RECURRENT).explain()


def test_uncounted_loop_over_arrays():
    derivatives_agree(recurrent, *RECURRENT, np.int32(7), like=lambda *all: recurrent(*all[:3]))


def diffuse(u, rate, steps=400):
    return lax.fori_loop(0, steps, lambda _, u: u + rate * jnp.sin(jnp.roll(u, 1) - u), u)


def check_checkpoints():
    for steps in ([], [np.int32(400)]):
        program = derivatives_agree(
            diffuse, normal(500), np.array(0.01), *steps, like=lambda *all: diffuse(*all[:2])
        )
        assert "is checkpointed" in program.explain()


def test_a_small_budget_gives_the_same_gradient():
    # A process reads its budget once.
    settings = {"COTAN_TAPE_BUDGET": "200K", "PYTHONPATH": os.pathsep.join(sys.path)}
    script = f"import {__name__} as tests; tests.check_checkpoints()"
    subprocess.run([sys.executable, "-Bc", script], env=os.environ | settings, check=True)


def test_branches_in_a_scan():
    def function(x, w, choices):
        def step(h, choice):
            sides = [lambda: h @ w, lambda: jnp.sqrt(h * h + 1), lambda: w[:9]]
            h = lax.switch(choice, sides)
            return h, h.sum()

        return lax.scan(step, x, choices, reverse=True)

    derivatives_agree(function, *RECURRENT[:2], integers(0, 3, 12))


def test_a_branch_that_is_not_taken_contributes_nothing():
    def function(x):
        def step(i, total):
            return total + lax.cond(x[i] > 0, lambda: jnp.sqrt(x[i]), lambda: x[i])

        return lax.fori_loop(0, x.size, step, 0.0)

    derivatives_agree(function, np.round(normal(50)))


@pytest.mark.parametrize("size", [40, 70_001])
@pytest.mark.parametrize("extreme", [jnp.maximum, jnp.minimum])
def test_ties_in_a_running_extreme_halve_at_each_step(extreme, size):
    def function(x, start):
        return lax.scan(lambda most, each: (extreme(most, each), None), start, x)[0]

    x = np.round(normal(size)).clip(-1, 1) * (np.arange(size) % (size // 20) == 0)
    for start in (0.0, 1.0, -1.0, 5.0):
        derivatives_agree(function, x, np.array(start))


@pytest.mark.parametrize(("dtype", "roundings"), [(np.complex128, 1024), (ml_dtypes.bfloat16, 4)])
def test_other_types_in_a_loop(dtype, roundings):
    def function(x, c):
        def step(i, y):
            return y.at[i].set(c * y[i - 1] + jnp.sin(x[i]) / (2 + c))

        return lax.fori_loop(1, x.size, step, x)

    derivatives_agree(function, normal(9, dtype=dtype), np.array(0.5, dtype), roundings=roundings)


def smoothed(x):
    def step(i, y):
        return y.at[i].set(jnp.sin(y[i - 1]) * x[i])

    return jnp.sum(lax.fori_loop(1, x.size, step, x) ** 2)


@pytest.mark.parametrize(
    "function",
    [smoothed, lambda h: recurrent(h.reshape(9, 16), *map(jnp.array, RECURRENT[1:])).sum()],
)
def test_second_derivatives_in_each_order(function):
    x, v, one = normal(144), normal(144, seed=1), np.array(1.0)
    program = compiled(function, x)
    expected = jax.jit(lambda: jax.jvp(jax.grad(function), [x], [v])[1])()
    expect_same(program.vjp().jvp()(x, one, v)[0], expected, 1e4)
    expect_same(program.vjp().vjp()(x, one, v)[0], expected, 1e4)
    expect_same(program.jvp().vjp()(x, v, one)[0], expected, 1e4)
    expect_same(program.jvp().jvp()(x, v, v)[0], v @ expected, 1e4)


def test_second_derivative_of_iterations_that_depend_on_data():
    a, one = np.array(3.0), np.array(1.0)
    gradient = compiled(newton, a, np.array(1e-14)).vjp()
    for second in (gradient.vjp(), gradient.jvp()):
        expect_same(second(a, 1e-14, one, one)[0], -(a**-1.5) / 4, 1e4)
