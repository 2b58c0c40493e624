"""Arithmetic on a model's or a user's text, without `eval`, in bounded time and memory."""

import ast
import decimal
import operator
from collections.abc import Callable
from decimal import Decimal
from math import floor

_LONGEST = 300
# A result past 10^100 overflows before it is worked out, and whole numbers below it stay exact.
_LIMITS = decimal.Context(prec=110, Emax=99, Emin=-99)
_SHOWN = decimal.Context(prec=15)
_ONLY_ARITHMETIC = "The calculator takes only numbers, brackets and + - * / // % **."
_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    # Decimal's own // and % round towards zero, unlike Python's.
    ast.FloorDiv: lambda left, right: Decimal(floor(left / right)),
    ast.Mod: lambda left, right: left - right * floor(left / right),
}


class Refusal(ValueError):
    """Why there is no result, in one sentence."""


def calculate(expression: str) -> str:
    if len(expression) > _LONGEST:
        raise Refusal(f"The calculator takes at most {_LONGEST} characters.")
    source = " ".join(expression.replace("^", "**").split())
    try:
        tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError):
        raise Refusal(_ONLY_ARITHMETIC) from None
    try:
        with decimal.localcontext(_LIMITS):
            result = _value(tree.body, source)
    except decimal.Overflow:
        raise Refusal("That is too large: the calculator stops at 100 digits.") from None
    except ArithmeticError:
        result = Decimal("NaN")
    if not result.is_finite():
        raise Refusal("That has no value, as when dividing by zero.")
    return str(int(result)) if result == int(result) else f"{result.normalize(_SHOWN):f}"


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(value=number) if type(number) in (int, float):
            # A float is read from its digits, so that 0.1 + 0.2 is 0.3.
            digits = str(number if type(number) is int else ast.get_source_segment(source, node))
            return +Decimal(digits)
        case ast.UnaryOp(op=ast.UAdd()):
            return _value(node.operand, source)
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand, source)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_value(node.left, source), _value(node.right, source))
    raise Refusal(_ONLY_ARITHMETIC)
