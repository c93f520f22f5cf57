"""What a random program may name at one place, and the expressions that it can make of that.

Every array has `n` doubles, every index is below `n`, and every stored value is small, so a program
has no undefined behaviour and differences can check it.
"""

import itertools
import random
from dataclasses import dataclass, field, replace

UNARY = [
    "std::sin({})",
    "std::cos({})",
    "std::tanh({})",
    "std::atan({})",
    "std::sqrt(1 + square({}))",
    "std::log(2 + square({}))",
    "std::exp(-square({}))",
    "std::fabs({} - 0.3712)",
    "std::fmax({}, 0.4371)",
    "std::min<double>({}, 0.9113)",
    "(-{})",
    "(0.7 * {})",
]
BINARY = ["({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / (2 + square({})))"]
BOUNDS = ["std::sin({})", "bounded({})", "bounded({})"]


@dataclass(frozen=True)
class Scope:
    rng: random.Random
    names: itertools.count
    #: Doubles and arrays that may be read, and those of them that may be written.
    reals: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    #: Integers from 0 to below n.
    counters: tuple[str, ...] = ()
    #: Each takes a double, an array that it only reads, and n.
    functions: tuple[str, ...] = ()
    #: Each takes two arrays that it may write, and n.
    procedures: tuple[str, ...] = ()
    #: The statements that leave the place early.
    exits: tuple[str, ...] = ()
    depth: int = 0
    loops: int = 0
    may_fork: bool = True
    #: Declarations that go before the function.
    prelude: list[str] = field(default_factory=list)

    def fresh(self, stem):
        return f"{stem}{next(self.names)}"

    def pick(self, choices):
        return self.rng.choice(choices)

    def chance(self, probability):
        return self.rng.random() < probability

    def with_variables(self, *names):
        return replace(self, reals=self.reals + names, variables=self.variables + names)

    def with_array(self, name):
        return replace(self, arrays=(*self.arrays, name), targets=(*self.targets, name))

    def nested(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)

    def in_loop(self, counter, exits=("break", "continue")):
        kept = tuple(each for each in self.exits if each.startswith("return"))
        counters = (*self.counters, counter)
        return self.nested(counters=counters, loops=self.loops + 1, exits=kept + exits)

    def shared(self):
        """For code that runs beside other code, and so may write nothing of what there is."""
        return replace(self, variables=(), targets=(), exits=(), may_fork=False)

    def index(self):
        if not self.counters or self.chance(0.1):
            return self.pick(["0", "n - 1", "n / 2"])
        i, j, k = self.counters[-1], self.pick(self.counters), self.rng.randint(1, 5)
        forms = [f"({j} + {k}) % n", f"n - 1 - {i}", f"({i} * {k} + {j}) % n", f"links[{i} + {k}]"]
        return self.pick([i, i, i, j, *forms])

    def element(self):
        return f"{self.pick(self.arrays)}[{self.index()}]"

    def test(self):
        if self.chance(0.5):
            return f"{self.real(1)} > {self.rng.uniform(0.1, 1.1):.5f}"
        return self.pick(["({}) % 3 == 1", "{} > 2", "{} + 2 < n", "{} != n / 2"]).format(
            self.index()
        )

    def real(self, size=2):
        roll = self.rng.random()
        if size <= 0 or roll < 0.1:
            return self.pick(self.reals) if self.reals and self.chance(0.45) else self.element()
        if roll < 0.35:
            return self.pick(UNARY).format(self.real(size - 1))
        if roll < 0.43:
            return f"({self.test()} ? {self.real(size - 1)} : {self.real(size - 1)})"
        if roll < 0.5 and self.functions and self.loops < 2:
            return (
                f"{self.pick(self.functions)}({self.real(size - 1)}, {self.pick(self.arrays)}, n)"
            )
        return self.pick(BINARY).format(self.real(size - 1), self.real(size - 1))

    def value(self, size=2):
        """From -1 to 1."""
        return self.pick(BOUNDS).format(self.real(size))
