"""JAX primitives that carry requests for derivatives to Cotan, as ops of the nn dialect.

StableHLO says nothing of `stop_gradient` or of custom rules, so they are marked before JAX drops
them. Outside Cotan, as under `jax.jit`, a request is answered by `jax.vjp`.
"""

import contextvars
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend import core
from jax.extend.mlir import ir
from jax.interpreters import ad, batching, mlir

Arrays = Sequence[Any]

# JAX lets its own terminator end only its own ops. And it finds no function from inside an unknown
# op with just one region, which might be a table of symbols, so each has a second that is empty.
_STAND_IN, _TERMINATOR = "nn.stand_in_for_return", "stablehlo.return"
_USERS_RULES = {"custom_jvp_call", "custom_vjp_call"}
# These become library calls or iterations, which JAX's rules do not go through.
_JAXS_RULES = {
    "bessel_i0e", "bessel_i1e", "custom_linear_solve", "eig", "igamma", "igammac", "qr",
    "tridiagonal_solve",
}  # fmt: skip

_for_cotan = contextvars.ContextVar("for_cotan", default=False)


def lower(traced: Any) -> str:
    """The text for Cotan of what `jax.jit(f).trace` returns."""
    token = _for_cotan.set(True)
    try:
        text: str = traced.lower(lowering_platforms=("cpu",)).as_text()
    finally:
        _for_cotan.reset(token)
    return re.sub(rf"{_STAND_IN}(.*\s*}}), {{\s*}}", rf"{_TERMINATOR}\1", text)


def is_inexact(aval: Any) -> bool:
    return hasattr(aval, "dtype") and bool(jax.numpy.issubdtype(aval.dtype, jax.numpy.inexact))


def _inexact(values: Arrays, avals: Arrays) -> list[Any]:
    return [value for value, aval in zip(values, avals, strict=True) if is_inexact(aval)]


def _avals(variables: Arrays) -> list[Any]:
    return [variable.aval for variable in variables]


def _run(jaxpr: Any, *args: Any) -> list[Any]:
    """The constants come first."""
    count = len(jaxpr.constvars)
    return list(jax.core.eval_jaxpr(jaxpr, args[:count], *args[count:]))


def _emit(ctx: Any, function: Callable[..., Arrays], avals: Arrays, values: Arrays) -> list[Any]:
    results = jax.make_jaxpr(function)(*avals).out_avals
    inner = ctx.replace(primitive=None, avals_in=avals, avals_out=results)
    return list(mlir.lower_fun(function)(inner, *values))


def _op(
    name: str, results: Arrays, operands: Arrays, arguments: Arrays, body: Callable[..., Arrays]
) -> list[Any]:
    """An op with a region. `results` are types, and `arguments` values of the types wanted."""
    ir.Context.current.allow_unregistered_dialects = True
    op = ir.Operation.create(name, list(results), list(operands), regions=2)
    block = op.regions[0].blocks.append(*(value.type for value in arguments))
    with ir.InsertionPoint(block):
        ir.Operation.create(_STAND_IN, [], list(body(*block.arguments)))
    return list(op.results)


def _primitive(name: str, types: Callable[..., Arrays], lowering: Callable[..., Arrays]) -> Any:
    primitive = core.Primitive(name)
    primitive.multiple_results = True
    primitive.def_abstract_eval(types)
    mlir.register_lowering(primitive, lowering)
    return primitive


def _lower_detach(ctx: Any, value: Any) -> Arrays:
    ir.Context.current.allow_unregistered_dialects = True
    return list(ir.Operation.create("nn.detach", [value.type], [value]).results)


def _lower_rule(ctx: Any, *values: Any, primal: Any, pullback: Any) -> Arrays:
    results = _emit(ctx, functools.partial(_run, primal), ctx.avals_in, values)
    inputs, outputs = _inexact(values, ctx.avals_in), _inexact(results, ctx.avals_out)
    types = [value.type for value in outputs]

    def adjoints(*seeds: Any) -> Arrays:
        return _emit(ctx, core.jaxpr_as_fun(pullback), pullback.in_avals, [*values, *seeds])

    def tangents(*given: Any) -> Arrays:
        return _op("nn.transposed", types, given, outputs, adjoints)

    ruled = iter(_op("nn.custom_jvp", types, [*outputs, *inputs], inputs, tangents))
    return [
        next(ruled) if is_inexact(a) else r for r, a in zip(results, ctx.avals_out, strict=True)
    ]


_detach = _primitive("cotan_detach", lambda aval: [aval], _lower_detach)
_rule = _primitive("cotan_rule", lambda *_, primal, pullback: _avals(primal.outvars), _lower_rule)


def _with_rule(jaxpr: Any, equation: Any) -> Any:
    """The equation, with the pullback that JAX has for it."""
    inputs = list(dict.fromkeys(v for v in equation.invars if isinstance(v, core.Var)))
    outputs = [core.Var(variable.aval) for variable in equation.outvars]
    primal = jaxpr.replace(
        constvars=[],
        invars=inputs,
        outvars=outputs,
        eqns=[equation.replace(outvars=outputs)],
        debug_info=jaxpr.debug_info.with_unknown_names(),
    )
    avals = _avals(inputs)

    def pullback(args: Arrays, seeds: Arrays) -> Any:
        def partial(*varied: Any) -> Arrays:
            left = iter(varied)
            given = [next(left) if is_inexact(a) else x for x, a in zip(args, avals, strict=True)]
            return _inexact(_run(primal, *given), _avals(outputs))

        return jax.vjp(partial, *_inexact(args, avals))[1](list(seeds))

    seeds = list(filter(is_inexact, _avals(outputs)))
    if not seeds or not any(map(is_inexact, avals)):
        return equation
    try:
        traced = jax.make_jaxpr(pullback)(avals, seeds)
    except NotImplementedError:
        if equation.primitive.name in _USERS_RULES:
            raise
        # Cotan reports the call, if the gradient needs it.
        return equation
    params = {"primal": primal, "pullback": traced}
    return equation.replace(primitive=_rule, invars=inputs, params=params)


def _marked(item: Any) -> Any:
    """Marks the rules in any jaxpr in `item`, to one more order than they are marked already."""
    if isinstance(item, core.ClosedJaxpr):
        return item.replace(jaxpr=_marked(item.jaxpr))
    if type(item) is tuple:
        return tuple(map(_marked, item))
    if not isinstance(item, core.Jaxpr):
        return item

    def mark(equation: Any) -> Any:
        if equation.primitive.name == "stop_gradient":
            inexact = is_inexact(equation.outvars[0].aval)
            return equation.replace(primitive=_detach) if inexact else equation
        if equation.primitive.name in _USERS_RULES | _JAXS_RULES:
            return _with_rule(item, equation)
        fixed = "primal" if equation.primitive is _rule else None
        params = {k: v if k == fixed else _marked(v) for k, v in equation.params.items()}
        return equation.replace(params=params)

    return item.replace(eqns=list(map(mark, item.eqns)))


def _by_jax(*args: Any, jaxpr: Any) -> Arrays:
    count = len(jaxpr.constvars)

    def split(*varied: Any) -> tuple[Any, Arrays]:
        value, *rest = _run(jaxpr, *args[:count], *varied)
        return value, rest

    value, pullback, rest = jax.vjp(split, *args[count:], has_aux=True)
    return [value, *rest, *pullback(jax.numpy.ones_like(value))]


def _lower_request(ctx: Any, *values: Any, jaxpr: Any) -> Arrays:
    if not _for_cotan.get():
        return list(mlir.lower_fun(_by_jax)(ctx, *values, jaxpr=jaxpr))
    count, results = len(jaxpr.constvars), _avals(jaxpr.outvars)
    marked = _marked(jaxpr)

    def seeds() -> Arrays:
        first, *rest = filter(is_inexact, results)
        return [
            jax.numpy.ones(first.shape, first.dtype),
            *(jax.numpy.zeros(a.shape, a.dtype) for a in rest),
        ]

    def body(*varied: Any) -> Arrays:
        return _emit(ctx, functools.partial(_run, marked), ctx.avals_in, [*values[:count], *varied])

    types = [mlir.aval_to_ir_type(ctx.module_context, aval) for aval in ctx.avals_out]
    varied = values[count:]
    return _op("nn.vjp", types, [*varied, *_emit(ctx, seeds, [], [])], varied, body)


# The results of a jaxpr, and then the gradients of the sum of its first.
_request = _primitive(
    "cotan_vjp", lambda *_, jaxpr: _avals([*jaxpr.outvars, *jaxpr.invars]), _lower_request
)
_request.def_impl(_by_jax)


def pull_back(function: Callable[..., Arrays], args: Arrays) -> tuple[Arrays, Arrays]:
    """The results of `function`, and the gradients of its first."""
    traced = jax.make_jaxpr(function)(*args)
    values = _request.bind(*traced.consts, *args, jaxpr=traced.jaxpr)
    return values[: len(traced.out_avals)], values[len(traced.out_avals) :]


def _batched(args: Arrays, axes: Sequence[int | None], *, jaxpr: Any) -> tuple[Arrays, list[int]]:
    """Each member of the batch needs a gradient of its own, so each gets its own arguments."""
    size = next(x.shape[axis] for x, axis in zip(args, axes, strict=True) if axis is not None)
    count = len(jaxpr.constvars)

    def function(*varied: Any) -> Any:
        in_axes = (*axes[:count], *[0] * len(varied))
        return jax.vmap(functools.partial(_run, jaxpr), in_axes)(*args[:count], *varied)

    pairs = zip(args[count:], axes[count:], strict=True)
    values, gradients = pull_back(function, [batching.bdim_at_front(*p, size) for p in pairs])
    return [*values, *gradients], [0] * (len(values) + len(gradients))


def _pushed_forward(args: Arrays, tangents: Arrays, *, jaxpr: Any) -> Any:
    given = tuple(map(ad.instantiate_zeros, tangents))
    return jax.jvp(functools.partial(_by_jax, jaxpr=jaxpr), tuple(args), given)


batching.primitive_batchers[_request] = _batched
ad.primitive_jvps[_request] = _pushed_forward
