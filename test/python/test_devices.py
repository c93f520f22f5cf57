"""Tensor programs give what they do on the CPU on Vulkan, OpenGL, and CUDA if it is there."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import directions, expect_same, integers, is_inexact, normal
from jax import lax
from random_loops import loop_nest, nested_control, random_loops


def has_cuda():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@pytest.fixture(params=["vulkan", "opengl", *["cuda"] * has_cuda()])
def device(request):
    return request.param


def lowered(function, *inputs):
    return jax.jit(function, keep_unused=True).lower(*inputs)


def agrees(device, function, *inputs, derivatives=False, roundings=1e3):
    """Returns what `explain` says of the device."""
    here, there = (cotan.compile(lowered(function, *inputs), device=on) for on in ("cpu", device))
    calls = [(here, there, inputs)]
    if derivatives:
        wrt = [i for i, x in enumerate(inputs) if is_inexact(x)]
        seeds = directions(list(filter(is_inexact, here.outputs)))
        calls.append((here.vjp(wrt), there.vjp(wrt), (*inputs, *seeds)))
        calls.append(
            (here.jvp(wrt), there.jvp(wrt), (*inputs, *directions([inputs[i] for i in wrt])))
        )
    for reference, program, arguments in calls:
        for actual, expected in zip(program(*arguments), reference(*arguments), strict=True):
            expect_same(actual, expected, roundings)
    return there.explain("device")


def layer(x, weights, labels):
    logits = jnp.tanh(x @ weights) @ weights.T
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()


def test_a_network_stays_on_the_device(device):
    x, weights = normal(70, 33, dtype=np.float32), normal(33, 5, dtype=np.float32)
    plan = agrees(device, layer, x, weights, integers(0, 33, 70), derivatives=True)
    assert "launches" in plan
    assert "host" not in plan


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x.sum(), x.max(), jnp.argmin(x), (x > 0).sum(0)),
        lambda x: jnp.cumsum(x, 1) + jnp.roll(x, 3, 0),
        lambda x: jnp.zeros(7).at[(abs(x) * 3).astype(int)].add(x),
        lambda x: x * np.arange(x.size).reshape(x.shape),
        lambda x: (x.astype(jnp.float16), x.astype(jnp.bfloat16), x.astype(jnp.int8), x > 0),
        lambda x: jnp.exp(1j * x[0]) / (x[1] + 2j),
        lambda x: lax.while_loop(lambda y: abs(y).sum() > 9, lambda y: jnp.sin(y) * 0.7, x),
        lambda x: lax.cond(x[0, 0] > 0, lambda: x @ x.T, lambda: -x @ x.T),
        lambda x: lax.scan(lambda h, row: (jnp.tanh(h + row), h.sum()), x[0], x),
        lambda x: (x, x[:0]),
    ],
)
def test_kinds_of_op(device, function):
    assert "host" not in agrees(device, function, normal(90, 300), roundings=1e4)


@pytest.mark.parametrize(
    ("function", "what"),
    [
        (lambda x: jnp.sort(x * 2) + 1, "a sort"),
        (lambda x: lax.top_k(x[0] * 2, 3)[0] + 1, "a top-k"),
        (lambda x: abs(jnp.fft.fft(x * 2)) + 1, "the call to cotan_fft"),
        (lambda x: jnp.linalg.cholesky(x @ x.T) + 1, "the call to cotan_lapack_"),
        (lambda x: lax.lgamma(x * x) + 1, "the function lgamma"),
    ],
)
def test_what_falls_back_to_the_host(device, function, what):
    plan = agrees(device, function, normal(6, 40))
    assert f"device: {what}" in plan
    assert "runs on the host" in plan


@pytest.mark.parametrize("seed", range(8))
def test_random_nests(device, seed):
    function, inputs = loop_nest(seed, 40)
    agrees(device, function, *inputs, roundings=1e5)


@pytest.mark.parametrize(
    ("make", "seed"), [(random_loops, 0), (random_loops, 1), (nested_control, 1)]
)
def test_derivatives_of_random_loops(device, make, seed):
    function, inputs = make(seed)
    agrees(device, function, *inputs, derivatives=True, roundings=1e6)


def test_one_array_twice_and_from_several_threads(device):
    product, x = cotan.jit(lambda a, b: a * b[:5].sum(), device=device), normal(9)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: product(x, x[:7]), range(9)):
            expect_same(result, x * x[:5].sum())


def test_a_program_in_the_place_of_an_earlier_one(device):
    x = normal(9)
    for factor in (2.0, 3.0, 5.0):
        program = cotan.compile(lowered(lambda x, factor=factor: x * factor, x), device=device)
        expect_same(program(x)[0], x * factor)
        del program
        gc.collect()


def test_the_cache_keeps_devices_apart(monkeypatch, tmp_path):
    monkeypatch.setenv("COTAN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("COTAN_DEBUG", "")
    for device in ("cpu", "vulkan", "opengl", "cpu"):
        program = cotan.compile(lowered(jnp.negative, normal(3)), device=device)
        assert ("launches" in program.explain("device")) == (device != "cpu")
        expect_same(program(normal(3))[0], -normal(3))


def test_an_unknown_device():
    with pytest.raises(cotan.CompileError, match="there is no device called 'metal'"):
        cotan.compile(lowered(jnp.negative, normal(3)), device="metal")


def test_a_long_loop_is_right_or_an_error(device):
    def spin(x):
        return lax.fori_loop(0, 100_000, lambda _, state: 5 * state + 1, x)

    program = cotan.compile(lowered(spin, np.uint32(1)), device=device)
    try:
        is_sound = program(np.uint32(1))[0] == spin(np.uint32(1))
    except RuntimeError as error:
        is_sound = "had its loops cut short by the driver" in str(error)
    assert is_sound
    agrees(device, jnp.negative, normal(3))
