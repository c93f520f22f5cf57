"""Runs functions that are written in JAX. JAX only traces them, and is imported when needed."""

import functools
import inspect
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, overload

import numpy as np

from cotan._program import Program, compile

Function = Callable[..., Any]


class _Specialisation(NamedTuple):
    """A function, compiled for one structure of arguments and their types."""

    program: Program
    results: Any
    # For each leaf that the program cannot take or return as it is: its place and what to do.
    prepare: list[tuple[int, Function]]
    finish: list[tuple[int, Function]]


def _type_of(leaf: Any) -> object:
    if hasattr(leaf, "shape") and hasattr(leaf, "dtype"):
        return leaf.shape, leaf.dtype, getattr(leaf, "weak_type", False)
    return type(leaf)


def _specialise(
    function: Function, tree: Any, leaves: list[Any], options: dict[str, Any]
) -> _Specialisation | None:
    """None if the function uses values that one of JAX's transformations is tracing."""
    import jax

    from cotan._primitives import lower

    def is_key(value: Any) -> bool:
        return jax.numpy.issubdtype(getattr(value, "dtype", bool), jax.dtypes.prng_key)

    results = []
    finish: list[tuple[int, Function]] = []

    def flat(*traced: Any) -> list[Any]:
        args, kwargs = jax.tree.unflatten(tree, traced)
        values, structure = jax.tree.flatten(function(*args, **kwargs))
        results.append(structure)
        for place, value in enumerate(values):
            if is_key(value):
                kind = jax.random.key_impl(value)
                finish.append((place, functools.partial(jax.random.wrap_key_data, impl=kind)))
        return values

    traced = jax.jit(flat, keep_unused=True).trace(*leaves)
    if len(traced.jaxpr.in_avals) > len(leaves):
        return None
    program = compile(lower(traced), **options)
    prepare: list[tuple[int, Function]] = []
    for place, (leaf, expected) in enumerate(zip(leaves, program.inputs, strict=True)):
        if is_key(leaf):
            prepare.append((place, jax.random.key_data))
        elif getattr(leaf, "dtype", None) != expected.dtype:
            # As JAX does with Python's scalars, and with 64 bits unless jax_enable_x64 is set.
            prepare.append((place, functools.partial(np.asarray, dtype=expected.dtype)))
    return _Specialisation(program, results[-1], prepare, finish)


def _static_parameters(
    function: Function, numbers: int | Iterable[int], names: str | Iterable[str]
) -> tuple[set[int], set[str]]:
    """A static parameter is static whether it is passed by position or by name."""
    places = {numbers} if isinstance(numbers, int) else set(numbers)
    keywords = {names} if isinstance(names, str) else set(names)
    if places or keywords:
        for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and (
                place in places or name in keywords
            ):
                places.add(place)
                keywords.add(name)
    return places, keywords


def _wrap(
    function: Function, places: set[int], keywords: set[str], options: dict[str, Any]
) -> Function:
    import jax

    known: dict[Hashable, _Specialisation] = {}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        static: dict[int | str, Any] = {}
        if places or keywords:
            static |= {i: x for i, x in enumerate(args) if {i, i - len(args)} & places}
            static |= {name: kwargs.pop(name) for name in sorted(keywords & kwargs.keys())}
            args = tuple(None if i in static else x for i, x in enumerate(args))
        leaves, tree = jax.tree.flatten((args, kwargs))

        def bound(*args: Any, **kwargs: Any) -> Any:
            named = {name: x for name, x in static.items() if isinstance(name, str)}
            return function(*(static.get(i, x) for i, x in enumerate(args)), **kwargs, **named)

        # Inside one of JAX's own transformations there are no values to run on.
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            return bound(*args, **kwargs)
        constants = tuple((name, type(x), x) for name, x in static.items())
        key = tree, tuple(map(_type_of, leaves)), constants, jax.enable_x64.value
        found = known.get(key)
        if found is None:
            found = _specialise(bound, tree, leaves, options)
            if found is None:
                return bound(*args, **kwargs)
            known[key] = found
        for place, step in found.prepare:
            leaves[place] = step(leaves[place])
        values = list(found.program(*leaves))
        for place, step in found.finish:
            values[place] = step(values[place])
        return jax.tree.unflatten(found.results, values)

    return call


@overload
def jit(
    function: Function,
    *,
    static_argnums: int | Iterable[int] = ...,
    static_argnames: str | Iterable[str] = ...,
    strict_fp: bool = ...,
    cpu: str = ...,
    device: str = ...,
    debug: str = ...,
) -> Function: ...


@overload
def jit(
    *,
    static_argnums: int | Iterable[int] = ...,
    static_argnames: str | Iterable[str] = ...,
    strict_fp: bool = ...,
    cpu: str = ...,
    device: str = ...,
    debug: str = ...,
) -> Callable[[Function], Function]: ...


def jit(
    function: Function | None = None,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    strict_fp: bool = False,
    cpu: str = "native",
    device: str = "cpu",
    debug: str = "",
) -> Function:
    """As `jax.jit`, but Cotan compiles the function, and its results are NumPy arrays.

    It is compiled once for each structure, shape and dtype of its arguments, and each value of the
    static ones. The other options are those of `cotan.compile`.
    """

    def decorate(function: Function) -> Function:
        places, keywords = _static_parameters(function, static_argnums, static_argnames)
        options = {"strict_fp": strict_fp, "cpu": cpu, "device": device, "debug": debug}
        return _wrap(function, places, keywords, options)

    return decorate if function is None else decorate(function)
