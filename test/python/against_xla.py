"""Runs a JAX function through Cotan and through XLA, and compares the results."""

import cotan
import jax
import ml_dtypes
import numpy as np

jax.config.update("jax_enable_x64", True)


def normal(*shape, dtype=np.float64, seed=0):
    random = np.random.default_rng([seed, *shape])
    values = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.normal(size=shape)
    return np.asarray(values).astype(dtype)


def integers(low, high, *shape, dtype=np.int32):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def run(function, *inputs):
    return cotan.compile(jax.jit(function, keep_unused=True).lower(*inputs))(*inputs)


def expect_same(actual, expected, roundings=64):
    """Floats may differ by so many roundings of the largest of them."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if "float" not in expected.dtype.name and expected.dtype.kind != "c":
        np.testing.assert_array_equal(actual, expected)
        return
    epsilon = float(ml_dtypes.finfo(expected.dtype).eps)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    actual, expected = actual.astype(wide), expected.astype(wide)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=roundings * epsilon * scale)


def agrees(function, *inputs, roundings=64):
    before = [np.copy(each) for each in inputs]
    results = run(function, *inputs)
    for actual, expected in zip(results, jax.tree.leaves(jax.jit(function)(*inputs)), strict=True):
        expect_same(actual, expected, roundings)
    for now, then in zip(inputs, before, strict=True):
        assert np.asarray(now).tobytes() == then.tobytes()


def is_inexact(value):
    return jax.numpy.issubdtype(value.dtype, np.inexact)


def directions(values, seed=1):
    return [normal(*v.shape, dtype=v.dtype, seed=seed + i) for i, v in enumerate(values)]


def partial(function, inputs, wrt):
    """From the arguments `wrt` to the floating results."""

    def chosen(*varied):
        given = dict(zip(wrt, varied, strict=True))
        results = function(*(given.get(i, x) for i, x in enumerate(inputs)))
        return list(filter(is_inexact, jax.tree.leaves(results)))

    return chosen


def derivatives_agree(function, *inputs, wrt=None, roundings=1024, like=None):
    """Both modes give what JAX does for `function`, or for `like`. Returns the reverse program."""
    wrt = wrt or [i for i, x in enumerate(inputs) if is_inexact(x)]
    program = cotan.compile(jax.jit(function, keep_unused=True).lower(*inputs), debug="verify")
    varied = [inputs[i] for i in wrt]
    tangents = directions(varied)
    seeds = directions(list(filter(is_inexact, program.outputs)), seed=9)

    @jax.jit
    def by_jax(inputs, tangents):
        chosen, varied = partial(like or function, inputs, wrt), [inputs[i] for i in wrt]
        return jax.jvp(chosen, varied, tangents)[1], jax.vjp(chosen, *varied)[1](seeds)

    pushed, pulled = by_jax(inputs, tangents)
    for actual, expected in zip(program.jvp(wrt)(*inputs, *tangents), pushed, strict=True):
        expect_same(actual, expected, roundings)
    for actual, expected in zip(program.vjp(wrt)(*inputs, *seeds), pulled, strict=True):
        expect_same(actual, expected, roundings)
    return program.vjp(wrt)
