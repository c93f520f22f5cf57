"""Random statements. Each maker takes a scope, and returns its code and the scope after it."""

from dataclasses import replace

MAKERS = []


def maker(weight, allowed=lambda scope: True):
    def register(function):
        MAKERS.append((function, weight, allowed))
        return function

    return register


def may_nest(scope):
    return scope.depth < 3


def may_loop(scope):
    return may_nest(scope) and scope.loops < 2


def may_fill(scope):
    return may_loop(scope) and scope.targets


def sequence(scope, count):
    lines = []
    for _ in range(count):
        functions, weights = zip(*((f, w) for f, w, ok in MAKERS if ok(scope)), strict=True)
        code, scope = scope.rng.choices(functions, weights)[0](scope)
        lines.append(code)
    return "\n".join(lines), scope


def assignment(scope):
    places = [*scope.variables, *(f"{each}[{scope.index()}]" for each in scope.targets * 2)]
    if not places:
        return ""
    place = scope.pick(places)
    forms = ["{} = {};", "{} = {};", "{} += 0.1 * {};", "{} -= 0.1 * {};", "{} *= 0.8 + 0.2 * {};"]
    return scope.pick(forms).format(place, scope.value())


def block(scope):
    code, inner = sequence(scope, scope.rng.randint(0, 2))
    outer = replace(inner, variables=scope.variables, targets=scope.targets)
    return f"{{\n{code}\n{assignment(outer)}\n}}"


@maker(5, lambda scope: scope.variables or scope.targets)
def assign(scope):
    return assignment(scope), scope


@maker(3)
def declare(scope):
    name = scope.fresh("v")
    return f"double {name} = {scope.value()};", scope.with_variables(name)


@maker(2, lambda scope: scope.exits and scope.depth > 0)
def leave(scope):
    return f"if ({scope.test()}) {scope.pick(scope.exits)};", scope


@maker(2, may_nest)
def branch(scope):
    otherwise = f" else {block(scope.nested())}" if scope.chance(0.5) else ""
    return f"if ({scope.test()}) {block(scope.nested())}{otherwise}", scope


@maker(0.6, may_nest)
def switch(scope):
    inner = scope.nested()
    cases = f"case 0: {block(inner)}\ncase 1: {block(inner)} break;\ndefault: {block(inner)}"
    return f"switch (({scope.index()}) % 4) {{\n{cases}\n}}", scope


@maker(5, may_loop)
def counted(scope):
    i, kind = scope.fresh("i"), scope.pick(["int", "int", "long"])
    head = scope.pick(
        [
            f"{kind} {i} = 0; {i} < n; ++{i}",
            f"{kind} {i} = 0; {i} < n; ++{i}",
            f"{kind} {i} = n - 1; {i} >= 0; --{i}",
            f"{kind} {i} = {scope.index()}; {i} < n; {i} += {scope.rng.randint(1, 3)}",
            f"{kind} {i} = 0; {i} < {scope.index()}; ++{i}",
        ]
    )
    return f"for ({head}) {block(scope.in_loop(i))}", scope


@maker(1.2, may_loop)
def uncounted(scope):
    i = scope.fresh("i")
    inner = scope.in_loop(i)
    if scope.chance(0.5):
        return f"for (int {i} = 0; {i} < n && {inner.test()}; ++{i}) {block(inner)}", scope
    return f"int {i} = 0;\ndo {block(inner)} while (++{i} < n && {inner.test()});", scope


@maker(0.4, may_loop)
def two_entries(scope):
    i, top, middle = scope.fresh("i"), scope.fresh("top"), scope.fresh("middle")
    inner = scope.in_loop(i, exits=())
    return (
        f"{{\nint {i} = 0;\nif ({scope.test()}) goto {middle};\n{top}: {block(inner)}\n"
        f"{middle}: {block(inner)}\nif (++{i} < n) goto {top};\n}}"
    ), scope


@maker(1, may_fill)
def stencil(scope):
    i, source = scope.fresh("i"), scope.pick(scope.arrays)
    left, right = f"({i} > 0 ? {source}[{i} - 1] : 0)", f"({i} + 1 < n ? {source}[{i} + 1] : 0)"
    value = f"bounded({left} + {source}[{i}] * {right})"
    return f"for (long {i} = 0; {i} < n; ++{i}) {scope.pick(scope.targets)}[{i}] = {value};", scope


def corners(scope, i):
    """Many gathers from few arrays, with much arithmetic between them."""
    sources = [scope.pick(scope.arrays) for _ in range(2)]
    reads = [f"{sources[k % 2]}[links[{i} + {k // 2}]]" for k in range(12)]
    return " + ".join(f"std::sin({a} * {b})" for a, b in zip(reads, reads[1:], strict=False))


@maker(0.6, lambda scope: may_fill(scope) and scope.loops == 0)
def mesh(scope):
    i, target = scope.fresh("i"), scope.pick(scope.targets)
    add = f"{target}[links[{i} + 1]] += 0.01 * ({corners(scope, i)});"
    return f"for (int {i} = 0; {i} < n; ++{i}) {add}", scope


@maker(2, may_loop)
def allocate(scope):
    name, owner, i = scope.fresh("a"), scope.fresh("owner"), scope.fresh("i")
    storage = scope.pick(
        [
            f"std::vector<double> {owner}(n); double *{name} = {owner}.data();",
            f"auto {owner} = std::make_unique<double[]>(n); double *{name} = {owner}.get();",
            f"double {name}[longest];",
            f"Block {owner}(n); double *{name} = {owner}.data;",
        ]
    )
    fill = f"for (int {i} = 0; {i} < n; ++{i}) {name}[{i}] = {scope.in_loop(i).value(1)};"
    return f"{storage}\n{fill}", scope.with_array(name)


@maker(1, lambda scope: scope.targets)
def alias(scope):
    name, first, second = scope.fresh("p"), scope.pick(scope.targets), scope.pick(scope.targets)
    return f"double *{name} = {scope.test()} ? {first} : {second};", scope.with_array(name)


@maker(0.7, may_fill)
def rotate_buffers(scope):
    p, q, step, i = (scope.fresh(stem) for stem in "pqii")
    inner = replace(scope.in_loop(step).in_loop(i), arrays=(p,))
    return (
        f"double *{p} = {scope.pick(scope.targets)}, *{q} = {scope.pick(scope.targets)};\n"
        f"for (int {step} = 0; {step} < n; ++{step}) {{\n"
        f"for (int {i} = 0; {i} < n; ++{i}) {q}[{i}] = {inner.value()};\nstd::swap({p}, {q});\n}}"
    ), scope.with_array(p)


@maker(1.2, may_fill)
def algorithm(scope):
    to, source = scope.pick(scope.targets), scope.pick(scope.arrays)
    calls = [
        f"std::memmove({to} + 1, {source}, (n - 1) * sizeof(double));",
        f"std::memmove({to}, {source} + n / 2, n / 2 * sizeof(double));",
        f"std::memset({to}, 0, n / 3 * sizeof(double));",
        f"std::fill_n({to}, n / 2, {scope.value(1)});",
        f"std::reverse({to}, {to} + n);",
        f"std::swap({to}[0], {to}[{scope.index()}]);",
        f"{to}[0] = bounded(std::accumulate({source}, {source} + n, 0.0) / n);",
    ]
    return scope.pick(calls), scope


@maker(1)
def record(scope):
    name, other = scope.fresh("r"), scope.fresh("r")
    array = scope.pick(scope.arrays)
    made = f"Record {other}{{3, {scope.value(1)}, {{{scope.value(1)}, 0.5}}, {array}}};"
    copy = scope.pick([other, f"turned({other})", f"{scope.test()} ? {other} : turned({other})"])
    after = scope.with_variables(f"{name}.weight", f"{name}.pair[0]", f"{name}.pair[1]")
    return f"{made}\nRecord {name} = {copy};", replace(
        after, arrays=(*after.arrays, f"{name}.data")
    )


@maker(0.8, lambda scope: scope.loops == 0)
def container(scope):
    name, total, i = scope.fresh("c"), scope.fresh("v"), scope.fresh("i")
    inner = scope.in_loop(i)
    kind, add, item = scope.pick(
        [
            ("vector<double>", ".push_back({})", "each"),
            ("list<double>", ".push_front({})", "each"),
            ("vector<std::pair<int, double>>", ".emplace_back(1, {})", "each.second"),
            ("map<long, double>", f"[{inner.index()}] += {{}}", "each.second"),
        ]
    )
    return (
        f"std::{kind} {name};\nfor (int {i} = 0; {i} < n; ++{i}) if ({inner.test()}) "
        f"{name}{add.format(inner.value())};\ndouble {total} = 0.1;\n"
        f"for (const auto &each : {name}) {total} = bounded({total} + {item});"
    ), scope.with_variables(total)


@maker(1.2, lambda scope: may_fill(scope) and scope.procedures and scope.loops < 2)
def call(scope):
    arrays = f"{scope.pick(scope.targets)}, {scope.pick(scope.targets)}"
    return f"{scope.pick(scope.procedures)}({arrays}, n);", scope


@maker(0.5, may_nest)
def closure(scope):
    name = scope.fresh("f")
    body = block(scope.nested(exits=(), may_fork=False))
    return f"const auto {name} = [&] {body};\n{name}();\nif ({scope.test()}) {name}();", scope
