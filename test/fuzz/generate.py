"""Print the random programs of the given seeds, as one C++ file that checks them."""

import itertools
import random
import sys
from dataclasses import replace

import parallel  # noqa: F401
from scope import Scope
from statements import block, sequence


def linkage(scope):
    return scope.pick(["static", "static", "[[gnu::noinline]] static"])


def add_function(scope):
    name = scope.fresh("g")
    inner = replace(scope, arrays=("y",), depth=1, loops=1, may_fork=False, exits=("return t",))
    body, inner = sequence(inner.with_variables("t"), 2)
    again = f"s > -1 && s < 0.831 ? {name}(s + 0.7, y, n) : " if scope.chance(0.3) else ""
    head = f"{linkage(scope)} double {name}(double t, const double *y, int n)"
    scope.prelude.append(
        f"{head} {{\nconst double s = t;\n{body}\nreturn {again}{inner.value()};\n}}"
    )
    if scope.chance(0.25):
        other = scope.pick([*scope.functions, "first"])
        name = f"(links[n] % 2 ? {name} : {other})"
    return replace(scope, functions=(*scope.functions, name))


def add_procedure(scope):
    name = scope.fresh("h")
    inner = replace(scope, depth=1, loops=1, may_fork=False, exits=("return",))
    body = block(inner.with_array("y").with_array("z"))
    scope.prelude.append(f"{linkage(scope)} void {name}(double *y, double *z, int n) {body}")
    return replace(scope, procedures=(*scope.procedures, name))


def program(seed):
    scope = Scope(random.Random(seed), itertools.count())
    for _ in range(scope.rng.randint(0, 2)):
        scope = scope.pick([add_function, add_procedure])(scope)
    scope = replace(scope, exits=("return v",)).with_array("x").with_variables("v")
    body, scope = sequence(scope, scope.rng.randint(3, 5))
    sums = [f"weighted({each}, n)" for each in scope.arrays[1:] if scope.chance(0.7)]
    result = " + ".join([*(f"square({each})" for each in scope.reals), *sums])
    return "\n".join(
        [
            f"namespace program{seed} {{",
            *scope.prelude,
            f"static double f(double *x, int n) {{\ndouble v = x[0];\n{body}\nreturn {result};\n}}",
            "}",
        ]
    )


def source(seeds):
    checks = [f"  check<program{seed}::f>({seed});" for seed in seeds]
    lines = ['#include "harness.h"', *map(program, seeds), "int main() {", *checks]
    return "\n".join([*lines, "  return finish();", "}", ""])


if __name__ == "__main__":
    print(source([int(word) for word in sys.argv[1:]]))
