"""Compiled programs."""

import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from cotan import _native
from cotan._arrays import ArrayType, conform


class Lowered(Protocol):
    """What `jax.jit(f).lower(...)` returns."""

    def as_text(self) -> str: ...


class _Recipe(NamedTuple):
    """The arguments of `_native.Executable`."""

    text: bytes
    name: bytes
    strict_fp: bool
    cpu: str
    device: str
    debug: str
    derivatives: tuple[tuple[bool, tuple[int, ...]], ...] = ()


class Program:
    """Native code for one tensor program. Any number of threads may call it at once."""

    def __init__(self, recipe: _Recipe, used: Sequence[bool] | None = None) -> None:
        """Made by `cotan.compile`. `used` says which of a caller's arguments the code takes."""
        self._recipe = recipe
        self._derivatives: dict[_Recipe, Program] = {}
        self._executable = _native.Executable(*recipe)
        self._inputs = tuple(ArrayType(*pair) for pair in self._executable.input_types())
        self._outputs = tuple(ArrayType(*pair) for pair in self._executable.output_types())
        if used is not None and recipe.derivatives:
            used = [*used, *[True] * (len(self._inputs) - sum(used))]
        if used is not None and sum(used) != len(self._inputs):
            used = None
        self._count = len(self._inputs if used is None else used)
        self._places = [i for i in range(self._count) if used is None or used[i]]
        self._drops = len(self._places) != self._count

    @property
    def inputs(self) -> tuple[ArrayType, ...]:
        """The types of the arguments that the code reads."""
        return self._inputs

    @property
    def outputs(self) -> tuple[ArrayType, ...]:
        return self._outputs

    @property
    def workspace_bytes(self) -> int:
        """The memory that a call needs for its temporaries."""
        return self._executable.workspace_bytes()

    def __call__(self, *arguments: object) -> tuple[NDArray[Any], ...]:
        """Run the program. The arguments are read where they are, and never changed."""
        if len(arguments) != self._count:
            raise TypeError(
                f"{self} takes {self._count} argument{'s' * (self._count != 1)}, "
                f"but got {len(arguments)}"
                + (
                    "; JAX leaves out those that are not used unless jit has keep_unused=True"
                    if len(arguments) > self._count
                    else ""
                )
            )
        if self._drops:
            arguments = tuple(arguments[i] for i in self._places)
        return self._executable.call(arguments, self._convert)

    def _convert(self, index: int, value: object) -> NDArray[Any]:
        return conform(f"argument {self._places[index]}", value, self._inputs[index])

    def vjp(self, wrt: int | Iterable[int] = 0) -> "Program":
        """The program from the arguments, and a cotangent for each floating result, to the
        gradients with respect to the arguments `wrt`."""
        return self._derivative(True, wrt)

    def jvp(self, wrt: int | Iterable[int] = 0) -> "Program":
        """The program from the arguments, and a tangent for each of the arguments `wrt`, to the
        tangent of each floating result."""
        return self._derivative(False, wrt)

    def _derivative(self, reverse: bool, wrt: int | Iterable[int]) -> "Program":
        places = [operator.index(i) for i in (wrt if isinstance(wrt, Iterable) else [wrt])]
        for place in places:
            if not -self._count <= place < self._count:
                raise IndexError(f"wrt names argument {place}, but {self} takes {self._count}")
            if place % self._count not in self._places:
                raise ValueError(
                    f"wrt names argument {place}, which JAX left out as unused; "
                    "give jit keep_unused=True"
                )
        step = reverse, tuple(self._places.index(place % self._count) for place in places)
        recipe = self._recipe._replace(derivatives=(*self._recipe.derivatives, step))
        if recipe not in self._derivatives:
            used = [i in self._places for i in range(self._count)]
            self._derivatives[recipe] = Program(recipe, used)
        return self._derivatives[recipe]

    def explain(self, *topics: str) -> str:
        """What the compiler decided, on all topics or on those such as "fusion" and "loops"."""
        return "".join(
            f"{place}: {text}\n"
            for topic, place, text in self._executable.remarks()
            if not topics or topic in topics
        )

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, types)) for types in (self._inputs, self._outputs))
        return f"<cotan.Program ({inputs}) -> ({outputs})>"


def _used_arguments(lowered: Any) -> list[bool] | None:
    """Which arguments JAX kept. It has no public way to ask, so this may not know."""
    try:
        kept = lowered._lowering.compile_args["kept_var_idx"]
        return [i in kept for i in range(lowered.in_tree.num_leaves)]
    except (AttributeError, KeyError):
        return None


def _is_path(source: str) -> bool:
    """Any program has a brace, and hardly any path does."""
    return bool(source) and "\n" not in source and ("{" not in source or os.path.isfile(source))


def compile(
    source: str | bytes | os.PathLike[str] | Lowered,
    *,
    strict_fp: bool = False,
    cpu: str = "native",
    device: str = "cpu",
    debug: str = "",
) -> Program:
    """Compile StableHLO: its text, the path of a file, or what JAX's `lower` returns.

    `strict_fp` keeps the order of the floating-point reductions that are written as loops. `cpu` is
    a name that Clang's -march takes. `device` is "cpu", "vulkan", "opengl" or "cuda".
    `debug` is a list such as "verify,time", as in COTAN_DEBUG.
    """
    name, used = b"<program>", None
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        name, text = os.fsencode(source), Path(source).read_bytes()
    elif isinstance(source, str):
        text = source.encode(errors="replace")
    elif isinstance(source, bytes):
        text = source
    elif hasattr(source, "as_text"):
        text, used = source.as_text().encode(), _used_arguments(source)
    else:
        raise TypeError(
            f"cannot compile a {type(source).__name__}: give StableHLO text, a path or the result "
            "of jax.jit(f).lower(...), or use cotan.jit on a function"
        )
    return Program(_Recipe(text, name, strict_fp, cpu, device, debug), used)
