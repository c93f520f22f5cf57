"""Programs of any size, in C++ and in StableHLO, whose compilation compile_time.py times."""

import random
from collections.abc import Callable
from functools import partial

ARRAY = 64

# Declaring libm by hand keeps the cost of parsing headers from hiding the growth.
PROLOGUE = """\
#ifndef PLAIN
#include <cotan/autodiff.hpp>
#endif
extern "C" double sin(double) noexcept, cos(double) noexcept, tanh(double) noexcept;
"""
EPILOGUE = """\
double primal(double *p, double x) { return f0(p, x); }
#ifndef PLAIN
double gradient(double *p, double *dp, double x) {
  return std::get<0>(cotan::reverse(f0, cotan::dup(p, dp), cotan::active(x)).gradient);
}
#endif
"""


def straight(size: int) -> list[str]:
    """One basic block. Each statement uses the one before, so that none is dead."""
    choose = random.Random(0)
    lines = ["static double f0(double *p, double v0) {"]
    for i in range(size):
        last, earlier = f"v{i}", f"v{choose.randint(max(0, i - 32), i)}"
        cell = f"p[{choose.randrange(ARRAY)}]"
        value = choose.choice(
            [
                f"{last} * {cell} + {earlier}",
                f"{last} / (2 + {earlier} * {earlier})",
                f"{choose.choice(['sin', 'cos', 'tanh'])}({last}) * {cell}",
                f"{cell} = 0.5 * {last} - {earlier}",
            ]
        )
        lines.append(f"  double v{i + 1} = {value};")
    return [*lines, f"  return v{size};", "}"]


def calls(size: int, callees: int, attribute: str = "") -> list[str]:
    """Functions that each call the next `callees`. With two, the paths are exponentially many."""
    lines: list[str] = []
    for i in reversed(range(size)):
        cell, other = f"p[{i % ARRAY}]", f"p[{(7 * i + 3) % ARRAY}]"
        lines.append(f"{attribute}static double f{i}(double *p, double x) {{")
        lines.append(f"  double y = {cell} = {cell} * x + {1 / (i + 2):.6f};")
        lines += [f"  y = f{j}(p, y) * x;" for j in range(i + 1, min(i + 1 + callees, size))]
        lines += [f"  return y * {other} + x;", "}"]
    return lines


def loops(size: int) -> list[str]:
    """One function of many loops, each over what the last one wrote."""
    lines = ["static double f0(double *p, double x) {"]
    for i in range(size):
        to, of = (f"p[{(i + k) % 3 * ARRAY} + i]" for k in (1, 0))
        lines.append(f"  for (int i = 1; i < {ARRAY - i % 7}; ++i)")
        lines.append(f"    x += {to} = {of} * (&{of})[-1] + {1 / (i + 2):.6f};")
    return [*lines, "  return x;", "}"]


def branches(size: int) -> list[str]:
    lines = ["static double f0(double *p, double x) {"]
    for i in range(size):
        cell, other = f"p[{i % ARRAY}]", f"p[{(7 * i + 3) % ARRAY}]"
        lines.append(f"  if (x > {cell}) {other} = sin(x) * {cell}; else x *= {other} + {i};")
    return [*lines, "  return x;", "}"]


MATRIX, ROW, NUMBER, INDEX = "tensor<32x32xf32>", "tensor<32xf32>", "tensor<f32>", "tensor<i32>"
# Each makes %x{next} from %x{this}, %x0 and %w.
ELEMENTS = """
  %a{this} = stablehlo.multiply %x{this}, %w : {M}
  %b{this} = stablehlo.tanh %a{this} : {M}
  %x{next} = stablehlo.add %b{this}, %x{this} : {M}"""
LAYER = """
  %a{this} = stablehlo.dot_general %x{this}, %w, contracting_dims = [1] x [0] : ({M}, {M}) -> {M}
  %b{this} = stablehlo.exponential %a{this} : {M}
  %c{this} = stablehlo.reduce(%b{this} init: %zero) applies stablehlo.add across dimensions = [1]
      : ({M}, {F}) -> {R}
  %d{this} = stablehlo.broadcast_in_dim %c{this}, dims = [0] : ({R}) -> {M}
  %x{next} = stablehlo.divide %b{this}, %d{this} : {M}"""
LOOP = """
  %n{this}, %x{next} = stablehlo.while(%i = %first, %y = %x{this}) : {I}, {M} cond {{
    %go = stablehlo.compare LT, %i, %end : ({I}, {I}) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  }} do {{
    %row = stablehlo.dynamic_slice %y, %i, %first, sizes = [1, 32] : ({M}, {I}, {I}) -> {S}
    %new = stablehlo.sine %row : {S}
    %z = stablehlo.dynamic_update_slice %y, %new, %i, %first : ({M}, {S}, {I}, {I}) -> {M}
    %j = stablehlo.add %i, %one : {I}
    stablehlo.return %j, %z : {I}, {M}
  }}"""
UPDATE = """
  %i{this} = stablehlo.constant dense<{row}> : {I}
  %a{this} = stablehlo.dynamic_slice %x{this}, %one, %first, sizes = [1, 32]
      : ({M}, {I}, {I}) -> {S}
  %b{this} = stablehlo.sine %a{this} : {S}
  %x{next} = stablehlo.dynamic_update_slice %x{this}, %b{this}, %i{this}, %first
      : ({M}, {S}, {I}, {I}) -> {M}"""


def repeated(step: str, size: int) -> list[str]:
    types = {"M": MATRIX, "R": ROW, "F": NUMBER, "I": INDEX, "S": "tensor<1x32xf32>"}
    lines = [f"func.func @main(%x0: {MATRIX}, %w: {MATRIX}) -> {MATRIX} {{"]
    lines.append(f"  %zero = stablehlo.constant dense<0.0> : {NUMBER}")
    for name, value in [("first", 0), ("one", 1), ("end", 32)]:
        lines.append(f"  %{name} = stablehlo.constant dense<{value}> : {INDEX}")
    lines += [step.format(this=i, next=i + 1, row=i % 32, **types) for i in range(size)]
    return [*lines, f"  return %x{size} : {MATRIX}", "}"]


def arrays(size: int) -> list[str]:
    """As many inputs and results, as in the step of an optimiser."""
    types = [f"tensor<{8 + i % 50}xf32>" for i in range(size)]
    inputs = ", ".join(f"%x{i}: {each}" for i, each in enumerate(types))
    lines = [f"func.func @main({inputs}) -> ({', '.join(types)}) {{"]
    lines += [f"  %y{i} = stablehlo.multiply %x{i}, %x{i} : {each}" for i, each in enumerate(types)]
    return [
        *lines,
        f"  return {', '.join(f'%y{i}' for i in range(size))} : {', '.join(types)}",
        "}",
    ]


def weights(size: int) -> list[str]:
    kind, digits = f"tensor<{size}xf32>", random.Random(0).randbytes(4 * size).hex()
    return [
        f"func.func @main(%x: {kind}) -> {kind} {{",
        f'  %w = stablehlo.constant dense<"0x{digits}"> : {kind}',
        f"  %y = stablehlo.multiply %x, %w : {kind}",
        f"  return %y : {kind} }}",
    ]


# Each kind's generator, and its size at scale 1.
Kinds = dict[str, tuple[Callable[[int], list[str]], int]]
CPP: Kinds = {
    "straight": (straight, 1000),
    "loops": (loops, 20),
    "branches": (branches, 100),
    "chain": (partial(calls, callees=1), 100),
    "dag": (partial(calls, callees=2), 100),
    "dag-noinline": (partial(calls, callees=2, attribute="[[gnu::noinline]] "), 100),
}
STABLEHLO: Kinds = {
    "elements": (partial(repeated, ELEMENTS), 200),
    "layers": (partial(repeated, LAYER), 50),
    "whiles": (partial(repeated, LOOP), 20),
    "updates": (partial(repeated, UPDATE), 100),
    "arrays": (arrays, 200),
    "weights": (weights, 1_000_000),
}
