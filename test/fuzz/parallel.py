"""Random OpenMP constructs. Each writes only a new array and a new sum, so none has a race."""

from statements import block, corners, maker


def may_fork(scope):
    return scope.may_fork and scope.loops < 2 and scope.depth < 2


def construct(weight):
    """The function is given the scope inside, and the names of the array and the sum."""

    def register(function):
        def make(scope):
            out, owner, total = scope.fresh("a"), scope.fresh("owner"), scope.fresh("v")
            return (
                f"std::vector<double> {owner}(n); double *{out} = {owner}.data(), {total} = 0;\n"
                f"{function(scope.shared(), out, total)}\n{total} = bounded({total} / n);"
            ), scope.with_array(out).with_variables(total)

        return maker(weight, may_fork)(make)

    return register


def loop(scope, finish):
    """`finish` makes the last statement from the counter and a value."""
    i, own = scope.fresh("i"), scope.fresh("v")
    inner = scope.in_loop(i, exits=("continue",))
    work = block(inner.with_variables(own))
    return (
        f"for (int {i} = 0; {i} < n; ++{i}) {{\ndouble {own} = {inner.value()};\n{work}\n"
        f"{finish(i, own)}\n}}"
    )


@construct(2)
def shared_loop(scope, out, total):
    clause = scope.pick(
        ["", "", "schedule(static, 2)", "schedule(monotonic : dynamic)", "if(n > 9)"]
    )
    body = loop(scope, lambda i, own: f"{out}[{i}] = {own}; {total} += {own} * {own};")
    return f"#pragma omp parallel for reduction(+ : {total}) {clause}\n{body}"


@construct(0.5)
def in_lanes(scope, out, total):
    i = scope.fresh("i")
    inner = scope.in_loop(i)
    head, body = "#pragma omp parallel for simd", f"{out}[{i}] = {inner.value()};"
    # Clang 22 itself gets the sum of a `parallel for simd` wrong at -O1.
    if scope.chance(0.6):
        head, body = (
            f"#pragma omp simd reduction(+ : {total})",
            f"{body} {total} += {inner.value()};",
        )
    return f"{head}\nfor (long {i} = 0; {i} < n; ++{i}) {{ {body} }}"


@construct(0.7)
def scatter(scope, out, total):
    guard = scope.pick(["atomic", "atomic", "critical"])
    body = loop(scope, lambda i, own: f"#pragma omp {guard}\n{out}[links[{i}]] += 0.2 * {own};")
    return f"#pragma omp parallel for\n{body}"


@construct(0.4)
def shared_mesh(scope, out, total):
    i = scope.fresh("i")
    body = f"{out}[{i}] = 0.1 * ({corners(scope, i)});"
    return f"#pragma omp parallel for\nfor (int {i} = 0; {i} < n; ++{i}) {body}"


@construct(0.4)
def collapsed(scope, out, total):
    i, j = scope.fresh("i"), scope.fresh("i")
    return (
        f"#pragma omp parallel for collapse(2) reduction(+ : {total})\n"
        f"for (int {i} = 0; {i} < n; ++{i}) for (int {j} = 0; {j} < n; ++{j}) "
        f"{total} += {scope.in_loop(i).in_loop(j).value()} / n;"
    )


@construct(0.7)
def region(scope, out, total):
    first = loop(scope, lambda i, own: f"{out}[{i}] = {own};")
    second = loop(scope, lambda i, own: f"{total} += {own} * {out}[n - 1 - {i}];")
    between = scope.pick(["", f"#pragma omp single\n{out}[0] *= {scope.value(1)};"])
    return (
        f"#pragma omp parallel\n{{\n#pragma omp for\n{first}\n{between}\n"
        f"#pragma omp for reduction(+ : {total})\n{second}\n}}"
    )


@construct(0.4)
def sections(scope, out, total):
    return (
        f"#pragma omp parallel sections\n{{\n#pragma omp section\n{out}[0] = {scope.value()};\n"
        f"#pragma omp section\n{total} = {scope.value()};\n}}"
    )


@construct(0.5)
def tasks(scope, out, total):
    i = scope.fresh("i")
    task = f"#pragma omp task firstprivate({i})\n{out}[{i}] = {scope.in_loop(i).value()};"
    return (
        f"#pragma omp parallel\n#pragma omp single\n{{\nfor (int {i} = 0; {i} < n; ++{i}) {{\n"
        f"{task}\n}}\n#pragma omp taskwait\n{total} = {out}[0] * {out}[n - 1];\n}}"
    )
