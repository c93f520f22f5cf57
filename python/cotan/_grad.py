"""Gradients of functions that are written in JAX."""

import functools
from collections.abc import Sequence
from typing import Any

from cotan._jit import Function, jit


def _traced_value_and_grad(
    function: Function, argnums: int | Sequence[int], has_aux: bool
) -> Function:
    import jax

    from cotan._primitives import is_inexact, pull_back

    @functools.wraps(function)
    def traced(*args: Any, **kwargs: Any) -> Any:
        numbers = [argnums] if isinstance(argnums, int) else list(argnums)
        if not all(-len(args) <= i < len(args) for i in numbers):
            raise TypeError(f"argnums is {argnums}, but {len(args)} arguments came by position")
        places = sorted({i % len(args) for i in numbers})
        leaves, tree = jax.tree.flatten([args[i] for i in places])
        for leaf in leaves:
            if not is_inexact(jax.typeof(leaf)):
                raise TypeError(
                    f"cannot differentiate with respect to {jax.typeof(leaf).str_short()}: give "
                    "floats or complex numbers, or leave that argument out of argnums"
                )
        structures = []

        def flat(*leaves: Any) -> list[Any]:
            given = dict(zip(places, jax.tree.unflatten(tree, leaves), strict=True))
            result = function(*(given.get(i, x) for i, x in enumerate(args)), **kwargs)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError("with has_aux, the function must return a value and one more thing")
            _check_scalar(result[0] if has_aux else result)
            values, structure = jax.tree.flatten(tuple(result) if has_aux else result)
            structures.append(structure)
            return values

        values, gradients = pull_back(flat, leaves)
        by_place = dict(zip(places, jax.tree.unflatten(tree, gradients), strict=True))
        chosen = tuple(by_place[i % len(args)] for i in numbers)
        return (
            jax.tree.unflatten(structures[-1], values),
            chosen[0] if isinstance(argnums, int) else chosen,
        )

    return traced


def _check_scalar(value: Any) -> None:
    import jax
    from jax.extend.core import valid_jaxtype

    kind = jax.typeof(value) if valid_jaxtype(value) else None
    if kind is None or kind.shape or not jax.numpy.issubdtype(kind.dtype, jax.numpy.floating):
        found = type(value).__name__ if kind is None else kind.str_short()
        raise TypeError(
            f"a gradient needs a function that returns one real number, not {found}: sum it, or "
            "use has_aux, or Program.vjp"
        )


def value_and_grad(
    function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False, **options: Any
) -> Function:
    """As `jax.value_and_grad`, but Cotan differentiates and compiles the function.

    Its loops may have any number of iterations. The options are those of `cotan.jit`.
    """
    return jit(_traced_value_and_grad(function, argnums, has_aux), **options)


def grad(
    function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False, **options: Any
) -> Function:
    """As `cotan.value_and_grad`, without the value."""
    both = _traced_value_and_grad(function, argnums, has_aux)

    @functools.wraps(function)
    def traced(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return jit(traced, **options)
