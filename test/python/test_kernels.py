"""Ops on whole arrays, at sizes that bring in tiles, threads, vectors and their edges."""

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import agrees, expect_same, integers, normal, run
from jax import lax


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "i4"])
@pytest.mark.parametrize(
    "spec", ["ik,kj->ij", "ki,jk->ji", "bik,bkj->jbi", "ibk,kjl->lbij", "ik,k->i", "kl,klj->j"]
)
def test_contractions(spec, dtype):
    sizes = {"i": 67, "j": 45, "k": 33, "b": 3, "l": 5}
    shapes = [[sizes[letter] for letter in side] for side in spec.split("->")[0].split(",")]
    operands = [(4 * normal(*shape)).astype(dtype) for shape in shapes]
    agrees(lambda a, b: jnp.einsum(spec, a, b) * 2 + 1, *operands)


@pytest.mark.parametrize("rows", [1, 3, 7, 200])
@pytest.mark.parametrize("columns", [1, 5, 16, 33])
def test_products_of_awkward_sizes(rows, columns):
    def layer(x, weights, bias):
        y = x @ weights + bias
        return y, jnp.tanh(y.T)

    shapes = (rows, 70), (70, columns), (columns,)
    agrees(layer, *(normal(*shape, dtype="f4") / 4 for shape in shapes))


@pytest.mark.parametrize("layout", [("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")])
@pytest.mark.parametrize(("stride", "dilation", "groups"), [(1, 1, 1), (2, 2, 1), (1, 1, 4)])
def test_convolutions_and_their_gradients(layout, stride, dilation, groups):
    sizes = {"N": 3, "H": 13, "W": 19, "C": 8}, {"H": 3, "W": 2, "I": 8 // groups, "O": 20}
    x, kernel = (
        normal(*(size[c] for c in order)) for size, order in zip(sizes, layout, strict=False)
    )

    def loss(x, kernel):
        padding = [(2, 1), (-1, 3)]
        y = lax.conv_general_dilated(
            x, kernel, (stride, 1), padding, None, (1, dilation), layout, groups
        )
        return jnp.sum(jnp.sin(y))

    agrees(jax.value_and_grad(loss, (0, 1)), x, kernel, roundings=1000)


@pytest.mark.parametrize("axis", [None, 0, 1, 2, (0, 2), (1, 2)])
def test_reductions(axis):
    def reduce(x, n):
        reals = x.sum(axis), x.max(axis), (1 + x / 99).prod(axis), x.astype("f4").min(axis)
        whole = n.sum(axis), n.min(axis), (n > -99).all(axis), (n == 5).any(axis)
        return reals, whole, x.argmax(axis if isinstance(axis, int) else None)

    agrees(reduce, normal(37, 29, 131), integers(-100, 100, 37, 29, 131), roundings=2000)


@pytest.mark.parametrize("rows", [2304, 2503])
def test_long_sums_and_transpositions_in_blocks(rows):
    def sums(a, b, v):
        return jnp.tanh(a.T @ b / 50), v @ a, (a * a).sum(0) + 3, (a > 0).sum(0), a.T + v

    agrees(sums, normal(rows, 75), normal(rows, 32), normal(rows), roundings=500)


def test_a_maximum_finds_nan_in_any_lane():
    x = np.where(np.eye(75, 70), np.nan, normal(75, 70))
    expect_same(run(lambda x: x.max(1), x)[0], x.max(1))


def test_rows_that_run_together():
    def normalise(x, gain):
        for _ in range(2):
            x = jax.nn.softmax(x * gain) + (x - x.mean(-1, keepdims=True)) / x.std(
                -1, keepdims=True
            )
        return x, x - x.mean(0), jnp.exp(x) - jnp.roll(jnp.exp(x), 1, 0)

    agrees(normalise, normal(50, 3, 300), normal(300), roundings=1000)


def test_windows_and_running_totals():
    def pool(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 2), (1, 2, 2), "SAME")

    def windows(x):
        totals = [lax.cumsum(x, axis, reverse) for axis in range(3) for reverse in (False, True)]
        return pool(x), jax.grad(lambda x: (pool(x) ** 2).sum())(x), totals, lax.cummax(x, 2)

    agrees(windows, normal(5, 21, 40))


def test_edges_of_shifted_arrays():
    def shifted(x):
        padded = jnp.pad(x, ((1, 2), (3, 20)), constant_values=2)
        joined = jnp.concatenate([x[:, :30], -x, x[:, 5:6], x[:, ::-3]], 1)
        spread = lax.pad(x, 1.0, [(-1, 2, 1), (2, -3, 2)])
        return padded, joined, spread, jnp.roll(x, 7, 1) - jnp.roll(x, (-1, -1), (0, 1))

    agrees(shifted, normal(9, 100))


def test_a_long_chain_of_concatenations_compiles():
    def rotate(x):
        for step in range(60):
            x = jnp.roll(x, 1 + step % 3)
        return x

    agrees(rotate, normal(50))


def test_reshapes_between_other_ops():
    def reshaped(x):
        y = jnp.exp(x).reshape(6, 4, 10).transpose(1, 0, 2).reshape(8, 30)
        return y + 1, jnp.sin(y).reshape(240)[::7], jnp.tile(x[0], 3), x[:0].sum(0)

    agrees(reshaped, normal(24, 10))


def test_indices_out_of_bounds():
    def index(x, rows):
        reads = x[rows], x.at[rows].get(mode="fill"), jnp.take_along_axis(x, rows[:20, None], 1)
        added = x.at[rows].add(x[rows] * 2), x.at[rows, rows].max(3.0)
        each = jax.vmap(lambda row, at: row.at[at].add(1))(x, rows.reshape(20, 3))
        return reads, added, each, lax.dynamic_update_slice(x, x[:4, :30], (rows[0], rows[1]))

    agrees(index, normal(20, 50), integers(-60, 60, 60))


@pytest.mark.parametrize("size", [1, 2, 9, 300, 1111])
def test_sorting_is_stable(size):
    def order(x):
        best = [lax.top_k(x, k) for k in {1, (size + 9) // 10, size}]
        return jnp.argsort(x), jnp.sort(x, 0), lax.sort((x, -x, x * x), num_keys=2), best

    agrees(order, np.round(3 * normal(6, size, dtype="f4")))


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("dtype", ["f64", "complex<f64>"])
def test_cholesky(lower, dtype):
    a = normal(2, 9, 9, dtype="f8" if dtype == "f64" else "c16")
    a = a @ a.conj().mT + np.eye(9)
    tensor = f"tensor<2x9x9x{dtype}>"
    (factor,) = cotan.compile(f"""func.func @main(%a: {tensor}) -> {tensor} {{
      %0 = stablehlo.cholesky %a, lower = {str(lower).lower()} : {tensor}
      return %0 : {tensor} }}""")(a)
    expect_same(factor, np.linalg.cholesky(a, upper=not lower))


def test_random_numbers_of_jax():
    def draw(seed):
        key = jax.random.key(seed)
        return jax.random.normal(key, (501,), "f4"), jax.random.permutation(key, 40)

    agrees(draw, np.int32(7))
