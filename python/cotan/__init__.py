"""Compile StableHLO, and functions written in JAX, to native code."""

from cotan._arrays import ArrayType
from cotan._grad import grad, value_and_grad
from cotan._jit import jit
from cotan._native import CompileError, release_memory
from cotan._native import version as __version__
from cotan._program import Program, compile

__all__ = [
    "ArrayType",
    "CompileError",
    "Program",
    "__version__",
    "compile",
    "grad",
    "jit",
    "release_memory",
    "value_and_grad",
]
