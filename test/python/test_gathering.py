"""Which loops are reversed by gathering, and that their gradients are right."""

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import derivatives_agree, normal
from jax import lax


def clamped(x, *indices):
    return lax.dynamic_slice(x, indices, [1] * x.ndim, allow_negative_indices=False).reshape(())


def filtered(term, rows=41, taps=5):
    """Element i of the result is the sum over k of `term`."""

    def function(x, w):
        def row(i, y):
            return y.at[i].set(lax.fori_loop(0, taps, lambda k, s: s + term(x, w, i, k), 0.0))

        return lax.fori_loop(0, rows, row, jnp.zeros(rows))

    return function


def plan_of(function, *inputs):
    return derivatives_agree(function, *inputs).explain("derivatives")


@pytest.mark.parametrize("size", [30, 41, 60])
@pytest.mark.parametrize(
    "term",
    [
        lambda x, w, i, k: clamped(x, i + k - 2) * w[k],
        lambda x, w, i, k: clamped(x, i - 3 * k) * w[4 - k],
        lambda x, w, i, k: clamped(x, 43 - i + k) * w[k],
        lambda x, w, i, k: clamped(x, i + 9) * clamped(w, k - 1),
        lambda x, w, i, k: x[(i + 1) % x.size] / w[k],
        lambda x, w, i, k: lax.cond(i + k > 6, lambda: clamped(x, i + k - 7), lambda: w[k]),
        lambda x, w, i, k: lax.cond(i < 20, lambda: clamped(x, i + 10) * w[k], lambda: x[3]),
    ],
)
def test_filters_with_any_edges(term, size):
    assert "by gathering" in plan_of(filtered(term), normal(size), normal(5))


@pytest.mark.parametrize(
    "term",
    [
        lambda x, w, i, k: clamped(x, i + k - 2, k) * w[k],
        lambda x, w, i, k: clamped(x, k + 1, i - k) * w[k],
    ],
)
def test_a_shift_by_a_counter_that_another_index_gives(term):
    assert "by gathering" in plan_of(filtered(term), normal(40, 40), normal(5))


@pytest.mark.parametrize(
    "term",
    [
        lambda x, w, i, k: x[i, i] * w[k],
        lambda x, w, i, k: x[2 * i, k],
        lambda x, w, i, k: clamped(x, i + k, i - k),
        lambda x, w, i, k: x[(w[k] * 9).astype(int), i],
    ],
)
def test_indices_that_cannot_be_solved_are_taped(term):
    assert "with a tape" in plan_of(filtered(term), normal(50, 50), normal(5))


def test_a_recurrence_is_taped():
    def function(x):
        return lax.fori_loop(1, x.size, lambda i, y: y.at[i].multiply(y[i - 1]), x)

    program = cotan.compile(jax.jit(function).lower(normal(9))).vjp()
    assert "with a tape" in program.explain("derivatives")


def test_the_gradient_of_three_loops_is_two_tiled_products():
    def product(a, b):
        def row(i, c):
            def entry(j, c):
                return c.at[i, j].set(lax.fori_loop(0, 48, lambda k, s: s + a[i, k] * b[k, j], 0.0))

            return lax.fori_loop(0, 64, entry, c)

        return lax.fori_loop(0, 32, row, jnp.zeros((32, 64)))

    plan = derivatives_agree(product, normal(32, 48), normal(48, 64)).explain("schedule")
    assert plan.count("in tiles") == 2


def energy(x, stiffness):
    n, m = x.shape

    def point(i, j, total):
        force = stiffness * x[i, j]
        force -= lax.cond(i > 0, lambda: x[i - 1, j], lambda: 0.0)
        force -= lax.cond(j < m - 1, lambda: x[i, j + 1], lambda: 0.0)
        return total + force * x[i, j]

    return lax.fori_loop(
        0, n, lambda i, s: lax.fori_loop(0, m, lambda j, s: point(i, j, s), s), 0.0
    )


@pytest.mark.parametrize("shape", [(1, 7), (6, 6), (23, 70)])
def test_a_guarded_stencil(shape):
    assert "by gathering" in plan_of(energy, normal(*shape), np.array(4.5))


def test_a_zero_cotangent_stays_zero_beside_infinities():
    x = np.full((9, 9), np.inf)
    gradient = cotan.compile(jax.jit(energy).lower(x, 1.0)).vjp([0, 1])
    assert not any(each.any() for each in gradient(x, np.inf, 0.0))


def test_a_zero_element_stays_zero_under_an_infinite_factor():
    def function(x, factor, w):
        return lax.fori_loop(0, 9, lambda i, s: s + (x * factor)[i] @ w[i], 0.0)

    def stencil(x, factor, w):
        return jnp.sum(w * (x * factor) + jnp.pad(x, ((1, 1), (0, 0)))[2:] * jnp.roll(w, 1, 0))

    x, w = normal(9, 40), np.eye(9, 40)
    for each in (function, stencil):
        (gradient,) = cotan.compile(jax.jit(each).lower(x, 1.0, w)).vjp()(x, np.inf, w, 1.0)
        assert (np.isinf(gradient) == (w == 1)).all()
        assert not np.isnan(gradient).any()
