"""The rule of each op, in both modes, against JAX's."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from against_xla import derivatives_agree, integers, normal
from jax import lax

C128 = np.complex128
HOLOMORPHIC = [
    lax.exp, lax.expm1, lax.log, lax.log1p, lax.sqrt, lax.rsqrt, lax.logistic, lax.square, lax.neg,
    lax.sin, lax.cos, lax.tan, lax.asin, lax.acos, lax.atan,
    lax.sinh, lax.cosh, lax.tanh, lax.asinh, lax.atanh,
]  # fmt: skip
REAL = [lax.cbrt, lax.erf, lax.erfc, lax.erf_inv, lax.lgamma, lax.digamma, lax.abs]


def fractions(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 0.9, shape)


def ties(*shape, seed=0):
    return np.round(normal(*shape, seed=seed))


def test_real_functions():
    derivatives_agree(
        lambda x: [f(x) for f in HOLOMORPHIC + REAL] + [lax.acosh(x + 1)], fractions(9)
    )


def test_complex_functions():
    derivatives_agree(lambda z: [f(z) for f in HOLOMORPHIC], normal(9, dtype=C128))


def test_complex_acosh_in_the_left_half_plane():
    derivatives_agree(
        lax.acosh,
        normal(9, dtype=C128),
        like=lambda z: jnp.log(z + jnp.sqrt(z + 1) * jnp.sqrt(z - 1)),
    )


def test_complex_sign():
    derivatives_agree(jnp.sign, normal(9, dtype=C128), like=lambda z: z / jnp.abs(z))


def test_between_real_and_complex():
    def function(z, w, x, y):
        mixed = lax.complex(x, y) * w / z + x.astype(C128)
        return mixed, z.real, z.imag, jnp.conj(z), jnp.abs(z), z**w, jnp.angle(z)

    derivatives_agree(
        function, normal(5, dtype=C128), normal(5, dtype=C128, seed=1), normal(5), fractions(5)
    )


def test_functions_of_two():
    def function(x, y):
        plain = x - y, x * y, x * x, x / y, x**y, lax.atan2(x, y), lax.rem(7 * x, y)
        return *plain, lax.polygamma(2.0, x), jnp.floor(x) * y, lax.reduce_precision(x, 11, 52)

    derivatives_agree(function, fractions(9), fractions(9, seed=1))


def test_zeta():
    derivatives_agree(
        lambda q: lax.zeta(2.0, q), fractions(5), like=lambda q: lax.polygamma(1.0, q)
    )


def test_ties_and_kinks():
    def function(x, y, z):
        clamped = lax.clamp(x, y, x + z * z), lax.clamp(-1.0, y, 1.0)
        return jnp.maximum(x, y), jnp.minimum(x, y), jnp.abs(x), jnp.abs(x) ** 2.0, *clamped

    derivatives_agree(function, ties(60), ties(60, seed=1), ties(60, seed=2))


def test_clamp_between_scalars():
    derivatives_agree(
        lax.clamp,
        np.array(-1.0),
        ties(60),
        np.array(1.0),
        like=lambda low, x, high: lax.clamp(low + 0 * x, x, high + 0 * x),
    )


def test_a_clamped_read_has_the_derivative_of_the_element_that_it_gave():
    derivatives_agree(
        lambda x, i: x[i], normal(6), integers(0, 9, 11), like=lambda x, i: x[i.clip(0, 5)]
    )


def test_powers_of_zero():
    derivatives_agree(lax.pow, np.array([0.0, 0.0, 2.0]), np.array([2.0, 1.0, 0.0]))


def test_what_is_not_chosen_contributes_nothing():
    derivatives_agree(
        lambda x: jnp.where(x > 0, jnp.sqrt(x) * jnp.log(x), x),
        np.array([-1.0, 0.0, 2.0]),
        like=lambda x: jnp.where(x > 0, (lambda y: y**0.5 * jnp.log(y))(jnp.where(x > 0, x, 1)), x),
    )


def test_movement():
    def function(x, filler):
        return (
            x.transpose(2, 0, 1).reshape(6, 20)[::2, 3:17:5],
            jnp.flip(x, (0, 2)),
            lax.broadcast_in_dim(x[:, :1, 2], (2, 4, 3), (1, 2)),
            jnp.concatenate([x, 2 * x[:, :2], jnp.ones((4, 1, 6))], 1),
            lax.pad(x, filler, [(1, -1, 0), (-2, 3, 1), (0, 0, 2)]),
            x[1, 2, 3] * x[1, 2, 3:5],
            x[:0],
            x.astype(np.float32).astype(np.float64),
            lax.optimization_barrier((x, filler)),
        )

    derivatives_agree(function, normal(4, 5, 6), normal())


@pytest.mark.parametrize("start", [1, 9])
def test_dynamic_slices(start):
    def function(x, patch, i):
        read = lax.dynamic_slice(x, (i, i), (2, 3), allow_negative_indices=False)
        return lax.dynamic_update_slice(x, patch * read, (i, 0 * i)), read

    derivatives_agree(function, normal(4, 5), normal(2, 3), np.int32(start))


def test_gathers():
    def function(x, i):
        taken = [jnp.take(x, i, axis=0, mode=mode) for mode in ("clip", "wrap")]
        windows = jax.vmap(lambda row, j: lax.dynamic_slice(row, (j,), (2,)))(x, i[:6])
        return *taken, windows, x[i % 6, i % 4], x[i.astype(np.uint8) % 6]

    derivatives_agree(function, normal(6, 4), integers(-8, 9, 11))


@pytest.mark.parametrize("how", ["add", "set", "max", "min"])
def test_scatters_that_collide_and_drop(how):
    derivatives_agree(
        lambda x, u, i: getattr(x.at[i], how)(u, mode="drop"),
        ties(6, 3),
        ties(25, 3),
        integers(0, 8, 25),
    )


def test_scatter_of_products():
    derivatives_agree(
        lambda x, u: x.at[np.array([3, 0, 9])].mul(u, unique_indices=True), normal(5), normal(3)
    )


def test_reductions():
    def function(x, y):
        return x.sum((0, 2)), x.max(1), x.min((1, 2)), x.max(), y.prod(0), (x * y).prod(2), y.var(1)

    derivatives_agree(function, ties(3, 4, 7), normal(3, 4, 7))


def test_reduction_with_a_region_of_its_own():
    def larger(a, b):
        return tuple(jnp.where(a[0] > b[0], p, q) for p, q in zip(a, b, strict=True))

    derivatives_agree(
        lambda x, y: lax.reduce((x, y), (-np.inf, 0.0), larger, (1,)), normal(3, 9), fractions(3, 9)
    )


def test_scans():
    def function(x):
        return jnp.cumsum(x, 1), lax.cumsum(x, 0, True), jnp.cumprod(x, 1), lax.cummax(x, 1)

    derivatives_agree(function, normal(4, 9))


def test_long_running_maximum():
    derivatives_agree(lax.cummax, normal(300))


def test_windows():
    def function(x):
        return (
            lax.reduce_window(x, 0.0, lax.add, (2, 3), (2, 1), ((1, 0), (2, 2)), (1, 2), (2, 1)),
            lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 2), "VALID"),
        )

    derivatives_agree(function, ties(7, 9))


def test_windows_that_overlap():
    def function(x):
        return lax.reduce_window(x, np.inf, lax.min, (3, 2), (1, 2), "SAME")

    def by_reverse_mode(x):
        """At ties JAX's forward mode picks other elements than its reverse mode does."""
        return jnp.tensordot(jax.jacrev(function)(ties(7, 9)), x)

    derivatives_agree(function, ties(7, 9), like=by_reverse_mode)


def test_gradient_of_pooling_has_derivatives():
    def pooled(x):
        return jnp.sum(lax.reduce_window(x, -np.inf, lax.max, (3,), (2,), "SAME") ** 3)

    derivatives_agree(jax.grad(pooled), normal(11))


def test_sorting():
    def function(x, y):
        return jnp.sort(x, 0), lax.sort((x, y), num_keys=1), lax.top_k(y, 3)

    derivatives_agree(function, ties(5, 8), normal(5, 8))


@pytest.mark.parametrize("dtype", [np.float32, C128])
def test_contractions(dtype):
    def function(a, b, v):
        return jnp.einsum("ibkl,lbjk->jbi", a, b), a @ v, v @ v, jnp.outer(v, v)

    inputs = [(2, 3, 4, 5), (5, 3, 6, 4), (5,)]
    derivatives_agree(function, *(normal(*shape, dtype=dtype) for shape in inputs))


def test_product_that_is_wider_than_its_factors():
    derivatives_agree(
        lambda a, b: jnp.matmul(a, b, preferred_element_type=np.float32).astype(a.dtype),
        normal(3, 4, dtype=ml_dtypes.bfloat16),
        normal(4, 5, dtype=ml_dtypes.bfloat16),
        roundings=2,
    )


@pytest.mark.parametrize(
    ("inputs", "settings"),
    [
        (4, {"window_strides": (1, 1), "padding": "SAME"}),
        (4, {"window_strides": (2, 3), "padding": "SAME"}),
        (4, {"window_strides": (2, 1), "padding": [(-1, 2), (3, 0)], "rhs_dilation": (1, 2)}),
        (4, {"window_strides": (3, 2), "padding": [(2, 2), (0, 1)], "lhs_dilation": (2, 3)}),
        (2, {"window_strides": (2, 1), "padding": "VALID", "feature_group_count": 2}),
        (4, {"window_strides": (1, 2), "padding": "VALID", "batch_group_count": 2}),
    ],
)
@pytest.mark.parametrize("layout", [("NHWC", "HWIO", "NHWC"), ("CWNH", "OHIW", "HCNW")])
def test_convolutions(inputs, settings, layout):
    image = {"N": 6, "H": 7, "W": 8, "C": 4}
    kernel = {"H": 3, "W": 2, "I": inputs, "O": 6}
    derivatives_agree(
        lambda x, w: lax.conv_general_dilated(x, w, dimension_numbers=layout, **settings),
        normal(*map(image.get, layout[0])),
        normal(*map(kernel.get, layout[1])),
    )


@pytest.mark.parametrize("length", [6, 7])
def test_fourier_transforms(length):
    def function(x, z):
        real = jnp.fft.rfft(x), jnp.fft.rfft2(x), jnp.fft.irfft(z, length)
        return (
            *real,
            jnp.fft.irfft2(jnp.fft.rfft2(x) ** 2, x.shape),
            jnp.fft.fft2(z),
            jnp.fft.ifft(z),
        )

    derivatives_agree(function, normal(3, length), normal(3, 4, dtype=C128))


def square(*shape, dtype=np.float64):
    return normal(*shape, dtype=dtype) + 4 * np.eye(*shape[-2:])


@pytest.mark.parametrize("dtype", [np.float64, C128])
def test_triangular_solves(dtype):
    def function(a, b):
        solve = lax.linalg.triangular_solve
        return (
            solve(a, b, left_side=True, lower=True),
            solve(a, b, transpose_a=True, unit_diagonal=True),
            solve(a, b, lower=True, transpose_a=True, conjugate_a=True),
        )

    derivatives_agree(function, square(2, 4, 4, dtype=dtype), normal(2, 4, 4, dtype=dtype, seed=1))


@pytest.mark.parametrize("dtype", [np.float64, C128])
def test_factorisations(dtype):
    def function(a, b):
        hermitian = a @ a.conj().mT
        w, v = jnp.linalg.eigh(hermitian)
        root = (v * jnp.sqrt(w)[..., None, :]) @ v.conj().mT
        solved = jnp.linalg.solve(a[:, ::-1], b), jnp.linalg.inv(a), jnp.linalg.slogdet(a)[1]
        return jnp.linalg.cholesky(hermitian), root, *solved

    derivatives_agree(
        function, square(2, 4, 4, dtype=dtype), normal(2, 4, 3, dtype=dtype), roundings=1e5
    )


@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
@pytest.mark.parametrize("dtype", [np.float64, C128])
def test_rectangular_factorisations(shape, dtype):
    def function(a):
        u, s, vh = jnp.linalg.svd(a, full_matrices=False)
        return lax.linalg.lu(a)[0], (u * s**3) @ vh, jnp.linalg.svd(a, compute_uv=False)

    derivatives_agree(function, normal(*shape, dtype=dtype), roundings=1e5)
