"""Time tensor programs beside XLA in one process, after checking that both give the same values.

Run it with the Python of `make python`, once JAX is installed there.
"""

import argparse
import fnmatch
import os
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Case = tuple[Callable[..., Any], list[tuple[int, ...]]]


def convolve(
    x: Array, kernel: Array, layout: str = "NHWC", stride: int = 1, groups: int = 1
) -> Array:
    names = (layout, "HWIO" if layout == "NHWC" else "OIHW", layout)
    return lax.conv_general_dilated(x, kernel, (stride, stride), "SAME", None, None, names, groups)


def convolution_gradients(x: Array, kernel: Array) -> Any:
    return jax.grad(lambda x, k: jnp.sum(convolve(x, k, stride=2) ** 2), (0, 1))(x, kernel)


def perceptron_gradients(x: Array, *weights: Array) -> Any:
    def loss(weights: tuple[Array, ...]) -> Array:
        y = x
        for each in weights:
            y = jnp.tanh(y @ each / 16)
        return jnp.mean(y * y)

    return jax.grad(loss)(weights)


def diffuse(u: Array) -> Array:
    def step(_: int, u: Array) -> Array:
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u.at[1:-1, 1:-1].set(0.25 * around)

    result: Array = lax.fori_loop(0, 20, step, u)
    return result


def pair_forces(x: Array) -> Array:
    apart = x[:, None] - x[None]
    return jnp.sum(apart / (jnp.sum(apart**2, -1, keepdims=True) + 1) ** 1.5, 1)


def pool_gradient(x: Array) -> Any:
    window = (1, 2, 2, 1)
    return jax.grad(
        lambda x: lax.reduce_window(x, -jnp.inf, lax.max, window, window, "VALID").sum()
    )(x)


def histogram(x: Array) -> Array:
    return jnp.zeros((64, x.shape[1])).at[(abs(x[:, 0]) * 16).astype(int)].add(x)


CASES: dict[str, Case] = {
    "product_128": (jnp.matmul, [(128, 128), (128, 128)]),
    "product_1024": (jnp.matmul, [(1024, 1024), (1024, 1024)]),
    "product_transposed": (lambda a, b: a.T @ b.T, [(1024, 512), (512, 1024)]),
    "product_deep": (lambda a, b: a.T @ b, [(50000, 64), (50000, 96)]),
    "product_batch": (jnp.matmul, [(20000, 4, 4), (20000, 4, 4)]),
    "matrix_vector": (lambda a, x: (a @ x, x @ a), [(2048, 2048), (2048,)]),
    "convolution": (convolve, [(8, 56, 56, 64), (3, 3, 64, 64)]),
    "convolution_planar": (lambda x, k: convolve(x, k, "NCHW"), [(8, 64, 56, 56), (64, 64, 3, 3)]),
    "convolution_depthwise": (
        lambda x, k: convolve(x, k, groups=64),
        [(8, 56, 56, 64), (3, 3, 1, 64)],
    ),
    "convolution_gradients": (convolution_gradients, [(8, 48, 48, 32), (3, 3, 32, 64)]),
    "pool_gradient": (pool_gradient, [(8, 96, 96, 32)]),
    "perceptron_gradients": (perceptron_gradients, [(512, 256), (256, 512), (512, 512), (512, 10)]),
    "transpose": (lambda x: x.T + 1, [(2048, 2048)]),
    "sums": (lambda x: (x.sum(0), x.var(1), abs(x).max()), [(3000, 1000)]),
    "argmax": (lambda x: x.argmax(1), [(100, 30000)]),
    "softmax": (jax.nn.softmax, [(4000, 1000)]),
    "cumulative_sum": (lambda x: (x.cumsum(0), x.cumsum(1)), [(1000, 1000)]),
    "diffusion": (diffuse, [(512, 512)]),
    "pair_forces": (pair_forces, [(1000, 3)]),
    "histogram": (histogram, [(50000, 32)]),
    "sort": (jnp.sort, [(300000,)]),
    "normal": (lambda x: x * jax.random.normal(jax.random.key(0), x.shape), [(1000, 1000)]),
}


def best_milliseconds(call: Callable[[], Any]) -> float:
    # The other side's threads go on spinning for a while.
    time.sleep(0.25)
    times = []
    for _ in range(15):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def measure(name: str, case: Case) -> None:
    # Peers use CASES too, in processes that should not load it.
    import cotan

    function, shapes = case
    inputs = [np.random.default_rng(0).normal(size=shape).astype("f4") for shape in shapes]
    lowered, placed = jax.jit(function).lower(*inputs), jax.device_put(inputs)
    start = time.perf_counter()
    ours = cotan.compile(lowered)
    middle = time.perf_counter()
    theirs = lowered.compile()
    end = time.perf_counter()
    for actual, expected in zip(ours(*inputs), jax.tree.leaves(theirs(*placed)), strict=True):
        np.testing.assert_allclose(actual, expected, atol=3e-4 * float(abs(expected).max()))
    own = best_milliseconds(lambda: ours(*inputs))
    other = best_milliseconds(
        lambda: [x.block_until_ready() for x in jax.tree.leaves(theirs(*placed))]
    )
    print(f"| {name} | {own:.2f} | {other / own:.2f} | {middle - start:.2f} | {end - middle:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="*", help="a pattern of names")
    pattern = parser.parse_args().only
    os.environ["COTAN_CACHE_DIR"] = ""
    print("| Program | ms | Speed over XLA's | Compile, s | XLA's, s |\n|---|---|---|---|---|")
    for name in fnmatch.filter(CASES, pattern):
        measure(name, CASES[name])


if __name__ == "__main__":
    main()
