"""Loops over elements give the same results raised, unraised and in XLA."""

import itertools

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import agrees, expect_same, normal
from jax import lax
from random_loops import long_loop, loop_nest, random_loops

# Enough for threads, and no multiple of a number of chunks.
LONG = 70_001


def agrees_three_ways(function, *inputs, roundings=1e5):
    jitted = jax.jit(function, keep_unused=True)
    lowered = jitted.lower(*inputs)
    raised, unraised = (cotan.compile(lowered, debug=word)(*inputs) for word in ("", "no-raise"))
    for ours, plain, xla in zip(raised, unraised, jax.tree.leaves(jitted(*inputs)), strict=True):
        expect_same(ours, plain, roundings)
        expect_same(plain, xla, roundings)


def gradient_of(function):
    def loss(*inputs):
        results = jax.tree.leaves(function(*inputs))
        return sum(jnp.sum(jnp.sin(each)) for each in results if each.dtype.kind == "f")

    return lambda *inputs: jax.grad(loss, range(len(inputs)))(*inputs)


@pytest.mark.parametrize("seed", range(120))
def test_random_nest(seed):
    function, inputs = loop_nest(seed, 40 if seed % 4 else 150)
    agrees_three_ways(function, *inputs)


@pytest.mark.parametrize("seed", range(80))
def test_random_long_loop(seed):
    function, inputs = long_loop(seed, LONG)
    agrees_three_ways(function, *inputs, roundings=1e7)


@pytest.mark.parametrize("seed", range(36))
def test_jaxs_gradient_of_random_loops(seed):
    function, inputs = random_loops(seed)
    agrees_three_ways(gradient_of(function), *inputs, roundings=1e7)


@pytest.mark.parametrize(
    "read",
    [
        lambda x, i, j: x.T[j, i + 2],
        lambda x, i, j: x[i - 9][j],
        lambda x, i, j: x[2:, 1:][i, j],
        lambda x, i, j: x.reshape(5, 14)[j, 3 * i],
        lambda x, i, j: x.reshape(14, 5)[i].sum() * x[0, 0],
        lambda x, i, j: x[jnp.array([i, j, i]), j].sum(),
        lambda x, i, j: lax.switch(i - j, [lambda: x[i, j], lambda: 1.0, lambda: x.sum()]),
    ],
)
def test_jaxs_gradient_of_reads_through_views(read):
    def total(x):
        def row(i, s):
            return lax.fori_loop(0, 8, lambda j, s: s + read(x, i, j) ** 2 / 99, s)

        return lax.fori_loop(0, 9, row, 0.0)

    agrees_three_ways(jax.grad(total), normal(7, 10))


def test_strict_floating_point_still_adds_zeros():
    def spread(a):
        return lax.fori_loop(0, 2, lambda i, a: a + jnp.zeros(4).at[i].set(1.0), a)

    a = np.full(4, -0.0)
    assert not np.signbit(cotan.compile(jax.jit(spread).lower(a), strict_fp=True)(a)[0]).any()


@pytest.mark.parametrize("test", [lax.lt, lax.le, lax.gt, lax.ge])
@pytest.mark.parametrize("form", ["where", "inverted", "extreme", "cond"])
def test_a_search_settles_ties_and_nan_as_its_loop_does(test, form):
    def search(x, start):
        def step(i, state):
            best, at = state
            if form == "cond":
                return lax.cond(test(x[i], best), lambda: (x[i], i), lambda: state)
            if form == "inverted":
                keeps = test(best, x[i])
                return jnp.where(keeps, best, x[i]), jnp.where(keeps, at, i)
            wins = test(x[i], best)
            extreme = jnp.minimum if test in (lax.lt, lax.le) else jnp.maximum
            kept = extreme(best, x[i]) if form == "extreme" else jnp.where(wins, x[i], best)
            return kept, jnp.where(wins, i, at)

        return lax.fori_loop(0, x.size, step, (start, -1))

    ties = np.round(normal(LONG).clip(-3, 3))
    lowered = jax.jit(search).lower(ties, np.array(0.0))
    raised, unraised = cotan.compile(lowered), cotan.compile(lowered, debug="no-raise")
    holes = [np.where(np.arange(LONG) == at, np.nan, ties) for at in (0, 5, LONG // 2, LONG - 1)]
    for x, start in itertools.product([ties, ties * 0, *holes], [0.0, 3.0, -9.0, np.nan]):
        for ours, plain in zip(
            raised(x, np.array(start)), unraised(x, np.array(start)), strict=True
        ):
            assert ours.tobytes() == plain.tobytes()


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "u8"])
def test_long_loops_of_integers(dtype):
    def all_kinds(x):
        def search(i, state):
            return lax.cond(x[i] > state[0], lambda: (x[i], i), lambda: state)

        steps = [
            (search, (x[0], 0)),
            (lambda i, p: p * (x[i] | 1), x[0]),
            (lambda i, y: y.at[i].add(y[i - 1]), x),
            (lambda i, bins: bins.at[x[i] % 11].add(x[i]), x[:9]),
        ]
        return [lax.fori_loop(1, x.size, *each) for each in steps]

    agrees_three_ways(all_kinds, (normal(LONG) * 40).astype("i8").astype(dtype))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_product_in_any_order_of_loops(order):
    def product(a, b, c):
        def nest(counters, c):
            if len(counters) < 3:
                depth = order[len(counters)]
                return lax.fori_loop(
                    0, (21, 35, 17)[depth], lambda n, c: nest({**counters, depth: n}, c), c
                )
            i, j, k = (counters[each] for each in range(3))
            return c.at[i, j].set(c[i, j] + a[i, k] * b[k, j])

        return nest({}, c)

    agrees(product, normal(21, 17), normal(17, 35), normal(21, 35))


def test_strict_floating_point_keeps_the_order_of_a_sum():
    x = normal(5000, dtype="f4") * 10.0 ** np.arange(-4, 4, dtype="f4").repeat(625)
    lowered = jax.jit(lambda x: lax.fori_loop(0, x.size, lambda i, s: s + x[i], x[0] * 0)).lower(x)
    assert cotan.compile(lowered, strict_fp=True)(x)[0] == np.cumsum(x)[-1]
