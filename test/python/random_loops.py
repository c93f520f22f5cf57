"""Seeded random loops over elements, with offsets, guards, wrapping and indices out of range.

Each takes three arrays of float64, and JAX can differentiate it with respect to all of them.
"""

import random

import jax.numpy as jnp
import numpy as np
from against_xla import normal
from jax import lax


def random_loops(seed):
    """A JAX function and its inputs, small enough for XLA's quadratic gradients."""
    return long_loop(seed // 3, 300) if seed % 3 == 2 else loop_nest(seed, 12)


def loop_nest(seed, size):
    """Two or three loops around one statement on square arrays."""

    def program(x, y, out):
        choose = random.Random(seed)
        bounds = choose.choices([(0, size)] * 3 + [(1, size - 1), (-2, size + 2)], k=2 + seed % 2)

        def nest(counters, state):
            if len(counters) == len(bounds):
                return _statement(random.Random(seed), counters, (x, y), state)
            return lax.fori_loop(
                *bounds[len(counters)], lambda i, s: nest([*counters, i], s), state
            )

        return nest([], (out, *map(jnp.array, (0.0, 0.0, -1))))

    return program, [normal(size, size, seed=each) / 2 for each in range(3)]


def long_loop(seed, length):
    """One loop with up to three reductions, searches, scans, gathers and scatters."""

    def program(x, y, out):
        choose = random.Random(seed)
        bounds = choose.choice([(0, length)] * 2 + [(1, length - 1), (-2, length + 2)])

        def body(i, state):
            choose = random.Random(seed)
            steps = [_STEPS[seed % len(_STEPS)], *choose.sample(_STEPS, choose.choice([0, 1, 2]))]
            for step in steps:
                source = choose.choice([x] * 7 + [state["out"]])
                value = source[_index(choose, [i], length)] * y[i]
                state = _guarded(choose, step, i, value, state, y[i] > -0.5)
            return state

        scalars = {"sum": 0.5, "product": 1.5, "most": 0.0, "best": 0.0, "running": 0.25}
        state = {name: jnp.array(start) for name, start in (scalars | {"at": -1}).items()}
        return lax.fori_loop(*bounds, body, state | {"out": out, "bins": out[:13]})

    return program, [normal(length, seed=each) / 2 for each in range(3)]


def _index(choose, counters, size):
    counter, offset = choose.choice(counters), choose.choice([0, 0, 0, 0, 1, -1, 2, -3])
    forms = [counter + offset] * 5 + [(counter + offset) % size, size - 1 - counter, 2 * counter, 3]
    return choose.choice(forms)


def _statement(choose, counters, inputs, state):
    out, total, most, at = state
    size = out.shape[0]
    target = [_index(choose, [each], size) for each in choose.sample(counters, 2)]
    if choose.random() < 0.6:
        target = choose.sample(counters, 2)
    sources = choose.choices([*inputs, *inputs, out], k=2)
    a, b = (
        choose.choice([each, each, each.T])[tuple(_index(choose, counters, size) for _ in range(2))]
        for each in sources
    )
    value = choose.choice([a * b / 9, a / 2 - b / 4, jnp.sin(a) + inputs[0][tuple(target)]])
    if choose.random() < 0.3:
        guard = choose.choice(
            [counters[0] > 0, counters[-1] < size - 2, counters[0] != counters[1]]
        )
        value = lax.cond(guard, lambda: value, lambda: 0.0)
    element, wins = out.at[tuple(target)], value > most
    place = counters[0] * size + counters[-1]
    return choose.choice(
        [(element.set(value), total, most, at)] * 2
        + [(element.add(value / size), total, most, at)] * 2
        + [
            (out, total + value, most, at),
            (element.set(value), total, jnp.maximum(most, value), at),
            (out, total + value, jnp.where(wins, value, most), jnp.where(wins, place, at)),
        ]
    )


def _guarded(choose, step, i, value, state, guard):
    def changed():
        return state | step(choose, i, value, state)

    return lax.cond(guard, changed, lambda: state) if choose.random() < 0.25 else changed()


def _sum(choose, i, value, state):
    return {"sum": state["sum"] + value}


def _product(choose, i, value, state):
    return {"product": state["product"] * (1 + jnp.sin(value) / 64)}


def _extreme(choose, i, value, state):
    return {"most": choose.choice([jnp.maximum, jnp.minimum])(state["most"], value)}


def _search(choose, i, value, state):
    best = state["best"]
    tests = [(lax.lt, jnp.minimum), (lax.le, jnp.minimum), (lax.gt, jnp.maximum)]
    # The last of these keeps a value that its test does not look for.
    test, extreme = choose.choice([*tests, (lax.ge, jnp.maximum), (lax.lt, jnp.maximum)])
    wins = test(value, best)
    kept = choose.choice([jnp.where(wins, value, best), extreme(best, value)])
    return {"best": kept, "at": jnp.where(wins, i, state["at"])}


def _scan(choose, i, value, state):
    old = state["running"]
    new = choose.choice([old + value, old + value, jnp.maximum(old, value), old / 2 + value])
    return {"running": new, "out": state["out"].at[i].set(choose.choice([old, new]))}


def _scan_in_memory(choose, i, value, state):
    out = state["out"]
    previous = out[i - choose.choice([1, 1, 1, 2])]
    return {"out": out.at[i].set(previous + choose.choice([value, out[i]]) / 64)}


def _scatter(choose, i, value, state):
    bins = state["bins"]
    where = jnp.floor(jnp.sin(value * 99) * 20).astype(jnp.int32)
    element = bins.at[where]
    forms = [element.add(value)] * 3 + [element.set(value), element.add(value - bins[0] / 2)]
    return {"bins": choose.choice(forms)}


def _gather(choose, i, value, state):
    where = jnp.floor(jnp.sin(value * 99) * 20).astype(jnp.int32)
    return {"out": state["out"].at[i].set(state["bins"][where] * value)}


_STEPS = [_sum, _product, _extreme, _search, _scan, _scan_in_memory, _scatter, _gather]


def nested_control(seed):
    """Loops and branches inside each other, on whole arrays and on elements, which use values from
    any level outside."""

    def block(random, values, depth):
        def pick():
            return values[random.integers(len(values))]

        inner = random.integers(2**31, size=2)

        def part(which, *more):
            return block(np.random.default_rng(inner[which]), [*values, *more], depth - 1)

        x, y = pick(), pick()
        kind = random.integers(1, 6) if depth else 0
        if kind in (1, 2):
            x = lax.fori_loop(0, kind + 1, lambda i, z: part(0, z, z * i / 2) + z / 2, x)
        elif kind == 3:
            x = lax.cond(y[3] > y[5], lambda: part(0), lambda: part(1))
        elif kind == 4:
            x = lax.fori_loop(1, 9, lambda i, z: z.at[i].add(z[i - 1] * y[i] / 2), part(0))
        elif kind == 5:
            x = part(0, part(1))
        return jnp.sin(x) * jnp.cos(y) + jnp.roll(values[-1], 1) / 2

    inputs = np.random.default_rng(seed).normal(size=(2, 70))
    return lambda *arrays: block(np.random.default_rng(seed), list(arrays), 4), list(inputs)
