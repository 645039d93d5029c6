"""Exact rational functions, on a budget.

SymPy expressions go in and come out. In between, FLINT does the polynomial arithmetic: SymPy's own
greatest common divisor takes time exponential in the number of symbols, and cannot be interrupted.
"""

import math
import operator
import time
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import Any

import flint
import numpy as np
import sympy

from ldlab._support.validation import ModelError, TooBigError

# The budget. Higher limits answer more problems, but take longer to refuse the others.
MAX_SECONDS = 5
MAX_UNKNOWNS = 250
_MAX_TERMS = 20_000  # in one polynomial
_MAX_TERM_PRODUCTS = 20_000_000  # in one multiplication, which the clock cannot interrupt
_MAX_TERMS_TO_FACTOR = 500  # a longer polynomial is left expanded


def as_fraction(number: float) -> Fraction:
    """The simple fraction that a float stands for, as 2/3 or 3/20; failing one, its digits."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if math.isclose(simple, number, rel_tol=2e-14) else Fraction(repr(float(number)))


def as_expression(name: str, value: Any) -> sympy.Expr:
    """A SymPy expression with no floats in it. Strings are refused: SymPy would run them."""
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expression = None
    if not isinstance(expression, sympy.Expr):
        raise ModelError(f"{name} must hold numbers or SymPy expressions, not {value!r}")
    if expression.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        raise ModelError(f"{name} is NaN or infinite")
    floats = expression.atoms(sympy.Float)
    return expression.xreplace({x: sympy.Rational(as_fraction(float(x))) for x in floats})


class Field:
    """The rational functions of some symbols. Its clock starts when it is made."""

    def __init__(self, symbols: Iterable[sympy.Symbol]) -> None:
        self.symbols = sorted(set(symbols), key=sympy.default_sort_key)
        self._ring: Any = flint.fmpz_mpoly_ctx.get(("x", max(1, len(self.symbols))), "lex")
        # With no symbols a polynomial is a whole number, and FLINT is far quicker on those.
        self._constant: Any = self._ring.constant if self.symbols else flint.fmpz
        self._cpu_deadline = time.process_time() + MAX_SECONDS
        self._deadline = time.monotonic() + MAX_SECONDS
        self.zero, self.one = self(0), self(1)

    def __call__(self, value: Any) -> "Exact":
        if isinstance(value, Exact):
            return value
        if isinstance(value, int | Fraction | sympy.Rational):
            parts = value.numerator, value.denominator
            return Exact(self, *(self._constant(int(part)) for part in parts))
        value = as_expression("a value", value)
        if value.is_Rational:
            return self(value)
        if value in self.symbols:
            return Exact(self, self._ring.gen(self.symbols.index(value)), self.one.numerator)
        if value.is_Add or value.is_Mul:
            return reduce(operator.add if value.is_Add else operator.mul, map(self, value.args))
        if value.is_Pow and value.exp.is_Integer:
            return self(value.base) ** int(value.exp)
        raise ModelError(f"{value} is not a ratio of polynomials with rational coefficients")

    def array(self, values: Any) -> np.ndarray:
        """An array of `Exact`, on which `@`, `*` and `sum` work as usual."""
        values = np.asarray(values)
        known = {value: self(value) for value in set(values.ravel().tolist())}
        return np.vectorize(known.__getitem__, otypes=[object])(values)

    def multiply(self, a: Any, b: Any) -> Any:
        """The product of two polynomials, unless the budget is spent."""
        # CPU time is the budget, but it costs more to read than a small product takes.
        if time.monotonic() > self._deadline and time.process_time() > self._cpu_deadline:
            raise TooBigError(f"no answer after {MAX_SECONDS} seconds")
        if self.symbols:
            longest = max(len(a), len(b))
            if len(a) * len(b) > _MAX_TERM_PRODUCTS or longest > _MAX_TERMS:
                raise TooBigError(f"a formula has grown to {longest:,} terms")
        return a * b

    def polynomial(self, part: Any) -> Any:
        """A numerator or a denominator as a polynomial, even if it is a whole number."""
        return part if self.symbols else self._ring.constant(part)

    def expression(self, polynomial: Any) -> sympy.Expr:
        """A polynomial for SymPy, factored if it is short enough to read."""
        constant, factors = 1, [(polynomial, 1)]
        if len(polynomial) <= _MAX_TERMS_TO_FACTOR:
            constant, factors = polynomial.factor()
        return sympy.Mul(int(constant), *(self._expanded(f) ** int(k) for f, k in factors))

    def _expanded(self, polynomial: Any) -> sympy.Expr:
        terms = zip(polynomial.monoms(), polynomial.coeffs(), strict=True)
        return sympy.Add(
            *(sympy.Mul(int(c), *map(pow, self.symbols, map(int, powers))) for powers, c in terms)
        )


def _cancelled(a: Any, b: Any) -> tuple[Any, Any]:
    """Two polynomials, less their common factors."""
    common = a.gcd(b)
    return (a, b) if common == 1 else (a / common, b / common)


class Exact:
    """A ratio of polynomials in lowest terms. It is false if it is identically zero."""

    __slots__ = ("denominator", "field", "numerator")

    def __init__(self, field: Field, numerator: Any, denominator: Any) -> None:
        self.field, self.numerator, self.denominator = field, numerator, denominator

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __float__(self) -> float:
        """A TypeError if it has symbols in it."""
        top, bottom = self.polynomials()
        if not (top.is_constant() and bottom.is_constant()):
            raise TypeError("a formula is not a number")
        return int(sum(top.coeffs())) / int(sum(bottom.coeffs()))

    def __neg__(self) -> "Exact":
        return Exact(self.field, -self.numerator, self.denominator)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other, times = self.field(other), self.field.multiply
        if not self or not other:
            return self or other
        shared = self.denominator.gcd(other.denominator)
        mine, theirs = self.denominator / shared, other.denominator / shared
        numerator = times(self.numerator, theirs) + times(other.numerator, mine)
        common = numerator.gcd(shared)
        return Exact(self.field, numerator / common, times(mine, other.denominator / common))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other, times = self.field(other), self.field.multiply
        if not self or not other:
            return self.field.zero
        if other.numerator == other.denominator:  # many tables hold only 0 and 1
            return self
        my_top, their_bottom = _cancelled(self.numerator, other.denominator)
        their_top, my_bottom = _cancelled(other.numerator, self.denominator)
        return Exact(self.field, times(my_top, their_top), times(my_bottom, their_bottom))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __pow__(self, exponent: int) -> "Exact":
        if exponent < 0 and not self:
            raise ModelError("the formula divides by zero")
        base = self if exponent >= 0 else Exact(self.field, self.denominator, self.numerator)
        return math.prod((base for _ in range(abs(exponent))), start=self.field.one)

    def __truediv__(self, other: Any) -> "Exact":
        return self * self.field(other) ** -1

    def polynomials(self) -> tuple[Any, Any]:
        return self.field.polynomial(self.numerator), self.field.polynomial(self.denominator)

    def expression(self) -> sympy.Expr:
        top, bottom = map(self.field.expression, self.polynomials())
        return top / bottom


def as_matrix(table: np.ndarray) -> sympy.Matrix:
    """A SymPy matrix from an array of `Exact` with one or two axes."""
    terms = sum(len(part) for x in table.flat for part in x.polynomials())
    if terms > _MAX_TERMS + 2 * table.size:
        raise TooBigError(f"the answer has {terms:,} terms")
    return sympy.Matrix(len(table), table.size // len(table), [x.expression() for x in table.flat])


def square_root(value: Exact) -> sympy.Expr:
    """Left unsimplified unless it is a short fraction: SymPy would try to factor a long one."""
    square = as_matrix(np.array([value]))[0]
    return sympy.sqrt(square, evaluate=bool(square.is_Rational and max(square.p, square.q) < 2**64))


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` for two matrices of `Exact`, skipping the zeros that fill most tables."""
    product = np.full((len(left), right.shape[1]), left.flat[0].field.zero)
    columns = [np.flatnonzero(row) for row in right]
    for i, k in np.argwhere(left):
        product[i, columns[k]] += left[i, k] * right[k, columns[k]]
    return product


def solve_chain(P: np.ndarray, b: np.ndarray) -> np.ndarray:
    """x = b + P x for a vector or matrix b, by sparse elimination. An endless loop gets x = 0."""
    n, field = len(b), b.flat[0].field
    table = np.column_stack([P, b])
    table[range(n), range(n)] -= field.one  # each row now says that its terms sum to 0
    rows = [{int(j): row[j] for j in np.flatnonzero(row)} for row in table]
    for k in range(n):
        # In a chain, only an endless loop has no pivot. With matrices as discounts any row may
        # lack one, and then it changes places with a later row.
        if not rows[k].get(k) and any(j < n and entry for j, entry in rows[k].items()):
            other = next((i for i in range(k, n) if rows[i].get(k)), k)
            rows[k], rows[other] = rows[other], rows[k]
        pivot = -rows[k].pop(k, field.zero)
        rows[k] = {j: entry / pivot for j, entry in rows[k].items()} if pivot else {}
        for row in rows[k + 1 :]:
            if share := row.pop(k, None):
                for j, entry in rows[k].items():
                    row[j] = row.get(j, field.zero) + share * entry
    x = np.full((n, table.shape[1] - n), field.zero)
    for k in reversed(range(n)):
        for j, entry in rows[k].items():
            if j < n:
                x[k] += entry * x[j]
            else:
                x[k, j - n] += entry
    return x.reshape(b.shape)
