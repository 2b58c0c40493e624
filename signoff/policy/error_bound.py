"""The one-sided 95% Clopper-Pearson upper bound of an error rate."""

import math

RISK = 0.05
"""How often the true rate lies above the bound."""


def upper_bound(errors: int, trials: int) -> float:
    """The rate at which so few errors would be seen only `RISK` of the time."""
    if errors >= trials:
        return 1.0
    low, high = errors / trials, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(errors, trials, middle) > RISK else (low, middle)
    return high


def trials_for(bound: float) -> int:
    """How many it takes to reach this bound, if none is an error."""
    return math.ceil(math.log(RISK) / math.log1p(-bound))


def percent(bound: float) -> str:
    """To one decimal, or to two digits if it is smaller than 1%."""
    return f"{round(bound * 100, 1):g}%" if bound >= 0.01 else f"{bound * 100:.2g}%"


def _at_most(errors: int, trials: int, rate: float) -> float:
    """The binomial distribution, for a `rate` above `errors / trials`. Its terms then shrink."""
    if rate >= 1:
        return 0.0
    ways = math.lgamma(trials + 1) - math.lgamma(errors + 1) - math.lgamma(trials - errors + 1)
    term = math.exp(ways + errors * math.log(rate) + (trials - errors) * math.log1p(-rate))
    total = term
    for count in range(errors, 0, -1):
        term *= count / (trials - count + 1) * (1 - rate) / rate
        total += term
        if term <= total * 1e-16:
            break
    return total
