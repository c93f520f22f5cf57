"""Functions written in JAX."""

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def without_doubles():
    with jax.enable_x64(False):
        yield


def test_pytrees_and_keywords():
    @cotan.jit
    def f(pair, unused, *, extra):
        return {"sum": pair[0] + pair[1]["x"], "rest": (None, extra * 2)}

    result = f((jnp.ones(2), {"x": np.arange(2.0)}), 0, extra=3)
    assert result["sum"].dtype == np.float32 and result["sum"].tolist() == [1, 2]
    assert result["rest"] == (None, 6)


def test_one_trace_for_each_type_and_static_value():
    traces = []

    @cotan.jit(static_argnames="n")
    def f(x, n):
        traces.append(n)
        return jnp.tile(x, n)

    for _ in range(2):
        assert f(np.ones(2), 2).shape == (4,)
        assert f(np.ones(2), n=3).shape == (6,)
        assert f(np.ones(1), 2).shape == (2,)
        with jax.enable_x64():
            assert f(np.ones(1), 2).dtype == np.float64
    assert traces == [2, 3, 2, 2]


def test_python_scalars_are_weak():
    f = cotan.jit(lambda x, y: x * y)
    assert f(jnp.ones(2, jnp.bfloat16), 2.0).dtype == jnp.bfloat16
    assert f(jnp.ones(2, jnp.bfloat16), np.float32(2)).dtype == np.float32


def test_random_keys():
    def f(key):
        key, other = jax.random.split(key)
        return key, jax.random.bits(other, (3,))

    (key, bits), expected = cotan.jit(f)(jax.random.key(1)), f(jax.random.key(1))
    assert key == expected[0] and np.array_equal(bits, expected[1])


def test_inside_jax():
    assert jax.grad(cotan.jit(lambda x: x * x))(3.0) == 6
    inner = cotan.jit(lambda x: x + 1)
    assert cotan.jit(lambda x: inner(x) * inner(2.0))(1.0) == 6


def test_a_lowered_function_keeps_its_unused_arguments():
    x = np.ones(2, "f4")
    lowered = jax.jit(lambda unused, y: y + 1).lower(x, x)
    program = cotan.compile(lowered)
    assert program(x, 2 * x)[0].tolist() == [3, 3]
    with pytest.raises(ValueError, match="argument 1 is"):
        program(x, x[:1])
    with pytest.raises(TypeError, match="keep_unused"):
        cotan.compile(lowered.as_text())(x, x)
