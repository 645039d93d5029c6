"""Appendix A, from the n-step return to Equation 4 and V^λ, with every line checked.

The formula that is displayed is the formula that is checked. Pairs (s, a) and (o, a) are single
indices here, so that every letter is a matrix; W is the paper's W^A = W ⊗ I.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import sympy
from sympy import Mul, Sum, oo
from sympy.printing.latex import LatexPrinter

from ldlab.symbolic.series import ORDER, expand, gamma, lam

_NAMES = {
    "I": "I",
    "T": "T",
    "R": "R",
    "W": "W",
    "F": "F",
    "Phi": r"\Phi",
    "Pi": r"\Pi",
    "Pi_S": r"\Pi^S",
    "W_Pi": r"W^\Pi",
    "Q": r"Q^\lambda",
    "V": r"V^\lambda",
    "Q_n": "Q_n",
}
I, T, R, W, F, Phi, Pi, Pi_S, W_Pi, Q, V, Q_n = sympy.symbols(list(_NAMES), commutative=False)
n, k = sympy.symbols("n k", integer=True)


def _times(*factors: Any) -> sympy.Expr:
    """A product left just as it is written."""
    return Mul(*factors, evaluate=False)


def _plus(*terms: Any) -> sympy.Expr:
    return sympy.Add(*terms, evaluate=False)


def _power(base: sympy.Expr, exponent: Any) -> sympy.Expr:
    return sympy.Pow(base, exponent, evaluate=False)


def _resolvent(*factors: Any) -> sympy.Expr:
    return _power(_plus(I, _times(-1, *factors)), -1)


_MEANINGS = {I: sympy.S.One, F: _resolvent(lam, gamma, T, Pi_S), W_Pi: Pi * W}


class _Printer(LatexPrinter):
    """Prints terms and factors in the order written, where SymPy would sort them."""

    def _bracketed(self, part: sympy.Expr, needed: bool) -> str:
        return rf"\left({self._print(part)}\right)" if needed else self._print(part)

    def _print_Symbol(self, letter: sympy.Symbol, style: str = "plain") -> str:
        return _NAMES.get(letter.name) or super()._print_Symbol(letter)

    def _print_Add(self, total: sympy.Expr, order: None = None) -> str:
        terms = sorted(map(self._print, total.args), key=lambda term: term.startswith("-"))
        return " + ".join(terms).replace("+ -", "- ")

    def _print_Mul(self, product: sympy.Expr) -> str:
        negative = product.args[0] == -1
        *front, last = product.args[1:] if negative else product.args
        shown = [self._bracketed(f, f.is_Add or isinstance(f, Sum)) for f in front]
        text = " ".join([*shown, self._bracketed(last, last.is_Add)])
        return f"-{text}" if negative else text

    def _print_Pow(self, power: sympy.Expr) -> str:
        return f"{self._bracketed(power.base, not power.base.is_Atom)}^{{{self._print(power.exp)}}}"


@dataclass(frozen=True)
class Step:
    """One line, `left = right`, and why it follows from the `previous` one."""

    title: str
    why: str
    left: sympy.Expr
    right: sympy.Expr
    previous: "Step | None" = field(default=None, repr=False)
    degree: ClassVar[int] = ORDER  # in λ and γ together, up to which `check` compares

    @property
    def latex(self) -> str:
        return f"{_Printer().doprint(self.left)} = {_Printer().doprint(self.right)}"

    def with_right(self, right: sympy.Expr) -> "Step":
        """This step with another right-hand side, to see whether that would follow too."""
        return replace(self, right=right)

    def check(self) -> bool:
        """Does this line follow from the one before, as series in λ and γ, for any model?"""
        before = self.previous
        if before is None:
            return _unrolls(self.right)
        if before.left == Q_n:
            return _same(self.right, (1 - lam) * Sum(lam ** (n - 1) * before.right, (n, 1, oo)))
        if self.left == V:
            return _same(self.right, Pi * before.right)
        if before.right.has(Q) and not self.right.has(Q):
            # A contraction has one fixed point, so it is enough that this is one.
            return _same(self.right, before.right, {Q: self.right})
        return _same(self.right, before.right)

    def _verdict(self) -> str:
        source = "the line before" if self.previous else "the definition"
        return f"✓ follows from {source}" if self.check() else f"✗ does not follow from {source}"

    def __repr__(self) -> str:
        return f"{self.title}: {self.latex}  ({self._verdict()})"

    def _repr_markdown_(self) -> str:
        return f"**{self.title}.** {self.why}\n\n$${self.latex}$$\n\n{self._verdict()}"


def _same(one: sympy.Expr, other: sympy.Expr, unknowns: dict[Any, Any] | None = None) -> bool:
    meanings = _MEANINGS | (unknowns or {})
    return expand(one, meanings) == expand(other, meanings)


def _unrolls(n_step: sympy.Expr) -> bool:
    """One step earns R and bootstraps; each further step puts one more reward in front."""
    from_state = R + gamma * T * Phi * Pi * Q
    for steps in range(1, 7):
        if not _same(n_step.subs(n, steps), W * from_state):
            return False
        from_state = R + gamma * T * Pi_S * from_state
    return True


def _lines() -> list[tuple[str, str, sympy.Expr, sympy.Expr]]:
    rest = 1 - lam
    true_step, faded_step = _times(gamma, T, Pi_S), _times(lam, gamma, T, Pi_S)
    bootstrap = (gamma, T, Phi, Pi, Q)
    reward_k = _times(_power(true_step, k), R)
    rewards = Sum(reward_k, (k, 0, n - 1))
    n_step = _times(W, _plus(rewards, _times(_power(true_step, n - 1), *bootstrap)))
    weight = _power(lam, n - 1)
    reward_part = _times(rest, W, Sum(_times(weight, rewards), (n, 1, oo)))
    value_part = _times(rest, W, Sum(_power(faded_step, n - 1), (n, 1, oo)), *bootstrap)
    summed_value = _times(rest, W, F, *bootstrap)
    swapped = Sum(_times(Sum(weight, (n, k + 1, oo)), reward_k), (k, 0, oo))
    mixture = _plus(_times(lam, Pi_S), _times(rest, Phi, W_Pi))
    return [
        (
            "The n-step return",
            "Take n true steps, then trust the estimate at whatever is observed; "
            "W averages over the hidden starting state.",
            Q_n,
            n_step,
        ),
        (
            "The fixed point of TD(λ)",
            r"Average the n-step returns with weights $(1-\lambda)\lambda^{n-1}$, "
            "and ask for an estimate that this leaves unchanged.",
            Q,
            _times(rest, Sum(_times(weight, n_step), (n, 1, oo))),
        ),
        (
            "Rewards and values apart",
            r"Split the sum. In the value part, $\lambda^{n-1}$ moves inside the power.",
            Q,
            _plus(reward_part, value_part),
        ),
        (
            "The value part is geometric",
            r"Its series sums to $F = (I - \lambda\gamma T\Pi^S)^{-1}$.",
            Q,
            _plus(reward_part, summed_value),
        ),
        (
            "Swap the sums",
            "The reward k steps ahead appears in every return with n > k.",
            Q,
            _plus(_times(rest, W, swapped), summed_value),
        ),
        (
            "Sum the weights",
            r"Those returns together weigh $(1-\lambda)\sum_{n>k}\lambda^{n-1} = \lambda^k$.",
            Q,
            _plus(_times(W, Sum(_power(faded_step, k), (k, 0, oo)), R), summed_value),
        ),
        (
            "The reward part is geometric too",
            "It is the same series, so F factors out.",
            Q,
            _times(W, F, _plus(R, _times(rest, *bootstrap))),
        ),
        (
            "Solve for Q",
            r"Gather both $Q^\lambda$ on the left, and invert.",
            Q,
            _times(_resolvent(rest, gamma, W, F, T, Phi, Pi), W, F, R),
        ),
        (
            "Push W through",
            r"$(I - WB)^{-1}W = W(I - BW)^{-1}$, and $\Pi W$ is called $W^\Pi$.",
            Q,
            _times(W, _resolvent(rest, gamma, F, T, Phi, W_Pi), F, R),
        ),
        (
            "Absorb F",
            r"$(I - FB)^{-1}F = (F^{-1} - B)^{-1}$.",
            Q,
            _times(W, _power(_plus(_power(F, -1), _times(-1, rest, gamma, T, Phi, W_Pi)), -1), R),
        ),
        (
            "Equation 4",
            r"Write out $F^{-1} = I - \lambda\gamma T\Pi^S$ and collect $\gamma T$.",
            Q,
            _times(W, _resolvent(gamma, T, mixture), R),
        ),
        (
            "State values",
            r"Average over the policy's action: $V^\lambda = \Pi Q^\lambda$.",
            V,
            _times(W_Pi, _resolvent(gamma, T, mixture), R),
        ),
    ]


def appendix_a() -> list[Step]:
    """The derivation of Equation 4. Each step displays itself with the result of its `check()`."""
    steps: list[Step] = []
    for line in _lines():
        steps.append(Step(*line, previous=steps[-1] if steps else None))
    return steps


def appendix_a_as_printed() -> Step:
    """The preprint's version of "Push W through", which lacks a factor F and fails its check."""
    step = next(step for step in appendix_a() if step.title == "Push W through")
    printed = _times(W, _resolvent(1 - lam, gamma, T, Phi, W_Pi), F, R)
    return replace(step, title="As printed", why="The inverse has no F in it.", right=printed)
