"""Power series in λ and γ whose coefficients are words in matrices that do not commute.

Two formulas with the same series agree on every model, up to the order that was compared.
"""

from collections import Counter
from collections.abc import Mapping
from functools import reduce

import sympy

Monomial = tuple[int, int, tuple[str, ...]]  # the power of λ, the power of γ, the word
Series = dict[Monomial, int]

ORDER = 10  # the highest degree compared: a higher one checks more, and is slower
_ONE: Monomial = (0, 0, ())
lam, gamma = sympy.symbols("lambda gamma")


def _add(left: Series, right: Series) -> Series:
    total = Counter(left)
    total.update(right)
    return {monomial: count for monomial, count in total.items() if count}


def _multiply(left: Series, right: Series) -> Series:
    product: Counter[Monomial] = Counter()
    for (i, j, word), count in left.items():
        for (k, l, other), times in right.items():
            if i + j + k + l <= ORDER:
                product[i + k, j + l, word + other] += count * times
    return _add({}, product)


def _inverse(series: Series) -> Series:
    """(1 - x)⁻¹ = 1 + x + x² + ..., for an x that vanishes with λ and γ."""
    x = _add({_ONE: 1}, _multiply({_ONE: -1}, series))
    if any(i + j == 0 for i, j, _ in x):
        raise ValueError("only an inverse of the form (I - small)⁻¹ has a power series")
    inverse = {_ONE: 1}
    for _ in range(ORDER):
        inverse = _add({_ONE: 1}, _multiply(x, inverse))
    return inverse


def expand(formula: sympy.Basic, meanings: Mapping[sympy.Symbol, sympy.Expr]) -> Series:
    """The terms of degree up to ORDER in λ and γ together. `meanings` defines some letters."""
    if formula in meanings:
        return expand(meanings[formula], meanings)
    if formula.is_Integer:
        return _add({}, {_ONE: int(formula)})
    if formula in (lam, gamma):
        return {(int(formula == lam), int(formula == gamma), ()): 1}
    if formula.is_Symbol:
        return {(0, 0, (formula.name,)): 1}
    if formula.is_Add or formula.is_Mul:
        parts = (expand(part, meanings) for part in formula.args)
        return reduce(_add if formula.is_Add else _multiply, parts)
    if formula.is_Pow:
        base, power = expand(formula.base, meanings), int(formula.exp.doit())
        return reduce(_multiply, [base if power >= 0 else _inverse(base)] * abs(power), {_ONE: 1})
    if isinstance(formula, sympy.Sum):
        return _expand_sum(formula, meanings)
    raise ValueError(f"cannot expand {formula}")


def _expand_sum(formula: sympy.Sum, meanings: Mapping[sympy.Symbol, sympy.Expr]) -> Series:
    *inner, (index, first, last) = formula.limits
    term = sympy.Sum(formula.function, *inner) if inner else formula.function
    first = int(first.doit())
    stop = first + ORDER + 2 if last == sympy.oo else int(last.doit()) + 1
    terms = [expand(term.subs(index, i), meanings) for i in range(first, stop)]
    if last == sympy.oo and terms[-1]:
        raise ValueError(f"the terms of {formula} do not shrink by a factor of λ or γ each")
    return reduce(_add, terms, {})
