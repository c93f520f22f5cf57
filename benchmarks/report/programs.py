"""Time the tensor programs of tensors.py with one tool, which the argument names."""

import statistics
import sys
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from figures import COTAN, START_UP, Figure, least_milliseconds, milliseconds
from tensors import CASES, Case

# Takes a function and its inputs, and returns what runs it on them and gives a list of results.
Compiler = Callable[[Callable[..., Any], list[Any]], Callable[[], Any]]


def with_cotan(function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    import cotan

    program = cotan.compile(jax.jit(function).lower(*inputs))
    return lambda: program(*inputs)


def with_xla(function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    program, placed = jax.jit(function).lower(*inputs).compile(), jax.device_put(inputs)
    return lambda: [x.block_until_ready() for x in jax.tree.leaves(program(*placed))]


def with_enzyme(function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    import enzyme_ad.jax

    return with_xla(enzyme_ad.jax.enzyme_jax_ir()(function), inputs)


def with_iree(function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    import iree.compiler
    import iree.runtime

    binary = iree.compiler.compile_str(
        jax.jit(function, keep_unused=True).lower(*inputs).as_text(),
        input_type="stablehlo",
        target_backends=["llvm-cpu"],
        extra_args=["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3"],
    )
    module = iree.runtime.load_vm_flatbuffer(binary, driver="local-task")
    device = iree.runtime.get_device("local-task")
    placed = [iree.runtime.asdevicearray(device, x) for x in inputs]
    return lambda: jax.tree.leaves(module.main(*placed))


COMPILERS: dict[str, Compiler] = {
    COTAN: with_cotan,
    "XLA": with_xla,
    "enzyme-ad": with_enzyme,
    "IREE": with_iree,
}


def measure(tool: str, name: str, case: Case) -> float:
    """Returns the milliseconds that tracing and compiling took."""
    function, shapes = case
    inputs = [np.random.default_rng(0).normal(size=shape).astype("f4") for shape in shapes]
    calls: list[Callable[[], Any]] = []
    compiling = milliseconds(lambda: calls.append(COMPILERS[tool](function, inputs)))
    checksum = sum(float(np.abs(np.asarray(x, "f8")).sum()) for x in calls[0]())
    Figure(name, tool, least_milliseconds(calls[0]), checksum).show()
    return compiling


def main() -> None:
    tool = sys.argv[1]
    COMPILERS[tool](lambda x: x + 1, [np.zeros(3, "f4")])()
    Figure(START_UP, tool, 0).show()
    compiling = []
    for name, case in CASES.items():
        try:
            compiling.append(measure(tool, name, case))
        except Exception as error:
            if tool == COTAN:
                raise
            print(f"{tool} cannot run {name}: {str(error).strip()[:150]}", file=sys.stderr)
    Figure("compiling, geometric mean", tool, statistics.geometric_mean(compiling)).show()


if __name__ == "__main__":
    main()
