"""`cotan.grad`, `cotan.value_and_grad`, and the errors of `Program.vjp` and `Program.jvp`."""

import cotan
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from against_xla import expect_same, normal
from jax import lax


def same_trees(ours, theirs, roundings=4096):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for actual, expected in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        expect_same(np.asarray(actual), expected, roundings)


def as_jax(function, *args, **options):
    same_trees(
        cotan.value_and_grad(function, **options)(*args),
        jax.jit(jax.value_and_grad(function, **options))(*args),
    )


def loss(weights, x, scale=2.0):
    return scale * jnp.sum(jax.nn.gelu(x @ weights["w"] + weights["b"]) ** 2)


WEIGHTS, X = {"w": normal(4, 3), "b": normal(3)}, normal(5, 4)


@pytest.mark.parametrize("argnums", [0, -1, (2, 0), (1,), (1, 1)])
def test_trees_and_argnums(argnums):
    expected = jax.grad(lambda *a: loss(*a), (0, 1, 2))(WEIGHTS, X, 0.5)
    chosen = expected[argnums] if isinstance(argnums, int) else tuple(expected[i] for i in argnums)
    same_trees(cotan.grad(loss, argnums)(WEIGHTS, X, 0.5), chosen)


def test_keywords_and_static_arguments():
    ours = cotan.grad(loss, static_argnames="scale")(WEIGHTS, X, scale=3)
    same_trees(ours, jax.grad(loss)(WEIGHTS, X, scale=3))


def test_auxiliary_results():
    def function(x):
        return jnp.sum(x**3), {"most": x.argmax(), "sine": jnp.sin(x)}

    as_jax(function, X, has_aux=True)
    same_trees(cotan.grad(function, has_aux=True)(X), jax.grad(function, has_aux=True)(X))


def test_complex_argument():
    as_jax(lambda z: jnp.sum(jnp.abs(z * z + 1j)), normal(4, dtype=np.complex128))


def test_stop_gradient():
    as_jax(lambda x: jnp.sum(x * lax.stop_gradient(jnp.sin(x))), X)
    as_jax(lambda x: lax.fori_loop(0, 4, lambda i, s: s * lax.stop_gradient(s) + x[i, i], 1.0), X)


def test_jaxs_own_custom_rules():
    x = np.array([-900.0, -1, 0, 2, 900])
    as_jax(lambda x: jnp.sum(jax.nn.relu(x) + jnp.logaddexp(x, 0) + jax.nn.softmax(x) ** 2), x)


@jax.custom_vjp
def clipped(x):
    return x


clipped.defvjp(lambda x: (x, None), lambda _, seed: (seed.clip(-0.5, 0.5),))


@jax.custom_jvp
def straight_through(x):
    return jnp.round(x)


straight_through.defjvp(lambda x, t: (straight_through(*x), t[0] * x[0]))


def test_the_users_rules():
    as_jax(lambda x: jnp.sum(clipped(x) ** 3 + straight_through(x) ** 2), X)


def test_rules_in_a_loop_over_arrays():
    def function(x):
        return lax.fori_loop(0, 3, lambda _, y: clipped(y) * straight_through(y) / 3, x).sum()

    as_jax(function, normal(20, 20))


def test_rules_in_a_loop_over_elements():
    def function(x):
        return lax.fori_loop(
            0, x.size, lambda i, s: jax.nn.relu(s / 2 + straight_through(x[i])), 0.0
        )

    as_jax(function, normal(30))


def test_a_rule_that_is_not_linear_in_a_loop_over_elements():
    as_jax(lambda x: lax.fori_loop(0, x.size, lambda i, s: 3 * clipped(s) + x[i], 0.0), normal(9))


def until_small(step):
    return lambda x: lax.while_loop(lambda s: s > 0.1, step, x)


def test_a_rule_in_a_loop_of_unknown_length():
    assert cotan.grad(until_small(lambda s: jax.nn.relu(s) / 2))(1.0) == 1 / 16
    with pytest.raises(cotan.CompileError, match=r"(?s)has a custom rule.*constant number of"):
        cotan.grad(until_small(lambda s: clipped(s) / 2))(1.0)


def test_gradients_of_loops_inside_a_loop():
    def energy(q):
        return lax.fori_loop(1, q.size, lambda i, e: jnp.sin(e) + q[i] * q[i - 1], 0.0)

    def descent(grad):
        return lambda q: lax.fori_loop(0, 5, lambda _, q: q - grad(energy)(q) / 9, q).prod()

    q = normal(7)
    same_trees(cotan.grad(descent(cotan.grad))(q), jax.grad(descent(jax.grad))(q))


def test_library_calls_have_jaxs_rules():
    def function(a):
        q, r = jnp.linalg.qr(a)
        solved = jnp.linalg.solve(a.T @ a, a[0])
        return jnp.sum(q**3) + jnp.sum(r**3) + solved.sum() + jax.scipy.special.i0e(a).sum()

    as_jax(function, X)


def test_iterations_that_depend_on_data():
    def root(a):
        return lax.while_loop(lambda x: abs(x * x - a) > 1e-14, lambda x: (x + a / x) / 2, a)

    assert cotan.grad(root)(4.0) == pytest.approx(1 / 4)
    assert cotan.grad(cotan.grad(root))(4.0) == pytest.approx(-1 / 32)
    roots = cotan.jit(jax.vmap(cotan.grad(root)))(np.array([4.0, 16.0]))
    assert roots == pytest.approx([1 / 4, 1 / 8])


def test_nesting_keeps_the_orders_apart():
    assert cotan.grad(lambda x: x * cotan.grad(lambda y: x + y)(1.0))(1.0) == 1
    third = cotan.grad(cotan.grad(cotan.grad(lambda x: jnp.sin(x) * jax.nn.softplus(x))))
    expected = jax.grad(jax.grad(jax.grad(lambda x: jnp.sin(x) * jax.nn.softplus(x))))
    assert third(0.3) == pytest.approx(float(expected(0.3)))


def test_a_step_of_training_in_one_program():
    def step(gradient):
        return lambda w, x: jax.tree.map(lambda p, g: p - 0.1 * g, w, gradient(loss)(w, x))

    same_trees(cotan.jit(step(cotan.grad))(WEIGHTS, X), step(jax.grad)(WEIGHTS, X))


def test_gradients_of_each_example():
    def each(gradient):
        return jax.vmap(gradient(loss), (None, 0))

    same_trees(cotan.jit(each(cotan.grad))(WEIGHTS, X), each(jax.grad)(WEIGHTS, X))


def test_inside_jaxs_transformations():
    def hessian(gradient):
        return jax.jit(jax.jacfwd(gradient(lambda x: jnp.sum(jnp.sin(x) * x[0]))))(X[0])

    same_trees(hessian(cotan.grad), hessian(jax.grad))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cotan.grad(jnp.sin)(X), r"returns one real number, not float64\[5,4\]: sum it"),
        (lambda: cotan.grad(jnp.sum)(np.arange(3)), r"with respect to int64\[3\]: give floats"),
        (lambda: cotan.grad(jnp.sum, 1)(X), "argnums is 1, but 1 arguments came by position"),
        (lambda: cotan.grad(jnp.sum, has_aux=True)(X), "must return a value and one more thing"),
    ],
)
def test_misuse(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_arguments_that_a_program_does_not_have():
    program = cotan.compile(jax.jit(lambda x, unused, y: x * y).lower(X, X, X))
    same_trees(program.vjp(-1)(X, X, 2 * X, X), (X * X,))
    with pytest.raises(IndexError, match="wrt names argument 3, but"):
        program.vjp(3)
    with pytest.raises(ValueError, match="which JAX left out as unused"):
        program.jvp(1)


def test_a_call_with_no_rule_is_an_error_only_if_it_is_needed():
    program = cotan.compile(jax.jit(lambda a, x: jnp.linalg.qr(a)[1] * x).lower(X, 1.0))
    same_trees(program.jvp(1)(X, 1.0, 1.0), (jnp.linalg.qr(X)[1],))
    with pytest.raises(cotan.CompileError, match=r"(?s)known for 'lapack_dgeqrf_ffi'.*cotan\.grad"):
        program.vjp(0)


def test_a_transform_in_an_uncounted_loop():
    def function(x, n):
        return lax.fori_loop(0, n, lambda _, x: jnp.fft.irfft(jnp.fft.rfft(x) ** 2), x)

    with pytest.raises(
        cotan.CompileError, match="give the loop around it a constant number of iterations"
    ):
        cotan.compile(jax.jit(function).lower(X, 2)).vjp()
