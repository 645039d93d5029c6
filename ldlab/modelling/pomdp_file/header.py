"""The header of a file: discount, values, the three sets of names, and the start."""

import re
from typing import NamedTuple

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.validation import ROW_SUM_TOLERANCE, ModelError, unknown_label
from ldlab.modelling.pomdp_file.tokens import (
    KEYWORDS,
    NUMBER,
    WHOLE,
    Tokens,
    Word,
    diagnosis,
    quoted,
)

_KEYWORDS = {keyword.casefold(): keyword for keyword in KEYWORDS}
_REQUIRED = {  # with what to do if it is missing
    "discount": "add one, such as 'discount: 0.95', or pass gamma",
    "values": "add 'values: reward' or 'values: cost'",
    "states": "add a count or a list of names",
    "actions": "add a count or a list of names",
}


class Statement(NamedTuple):
    keyword: str
    line: int
    words: list[Word]


class Names:
    """The states, actions or observations, declared by a count or by a list.

    If the list runs over several lines, `hint` warns that a stray title may have joined it.
    """

    def __init__(self, tokens: Tokens, statement: Statement) -> None:
        self._tokens, self.kind = tokens, statement.keyword[:-1]
        self.line, words = statement.line, statement.words
        self.positions: dict[str, int] = {}
        self.count, self.hint = len(words), ""
        if len(words) == 1 and WHOLE.fullmatch(words[0][0]):
            self.count = int(words[0][0])
        elif [word for word, _ in words] != list(map(str, range(len(words)))):
            self._read_names(words)
        if not self.count:
            tokens.fail(f"there must be at least one {self.kind}", self.line)

    def _read_names(self, words: list[Word]) -> None:
        fail = self._tokens.fail
        if WHOLE.fullmatch(words[0][0]) and words[-1][1] > words[0][1]:
            word, line = next(pair for pair in words if pair[1] > words[0][1])
            if not NUMBER.fullmatch(word):
                fail(f"unexpected {quoted(word)} after the count; {diagnosis(word)}", line)
        for word, line in words:
            if NUMBER.fullmatch(word):
                fail(
                    f"{self.kind}s takes one whole count or a list of names; "
                    f"the number {quoted(word)} cannot be a name, as it would read as an index",
                    line,
                )
            if not word.isprintable() or re.search(r"""[,;"“”]|^['‘\[]""", word):
                fail(f"{quoted(word)} cannot be a name; {diagnosis(word)}", line)
            if word == "*":
                fail("'*' means any, and cannot be a name or part of one", line)
            if word in self.positions:
                fail(f"the {self.kind} {quoted(word)} is listed twice", line)
            self.positions[word] = len(self.positions)
        if words[0][1] != words[-1][1]:
            self.hint = (
                f" (the {self.kind}s run on to {quoted(words[-1][0])} on line {words[-1][1]}; "
                "a title or comment must start with #)"
            )

    def labels(self) -> list[str]:
        return list(self.positions) or [f"{self.kind[0]}{i}" for i in range(self.count)]

    def describe(self, i: int) -> str:
        return f"{self.kind} {self.labels()[i]!r}" if self.positions else f"{self.kind} {i}"

    def index(self, word: str, line: int) -> int:
        if word in self.positions:
            return self.positions[word]
        if WHOLE.fullmatch(word) and int(word) < self.count:
            return int(word)
        if not word or word == ":":
            cause = f"the {self.kind} is missing before {quoted(word)}"
        elif NUMBER.fullmatch(word) or not self.positions:
            cause = f"there is no {self.kind} {quoted(word)}; indices run 0 to {self.count - 1}"
        else:
            cause = unknown_label(self.kind, word[:200], self.positions)
        if "," in word:
            cause += f" ({diagnosis(word)})"
        self._tokens.fail(cause, line)


def read_keyword(tokens: Tokens) -> str:
    """The keyword that opens the next statement, with its colon; empty at the end of the file."""
    is_statement, word = tokens.at_statement(), tokens.take()
    if not word:
        return ""
    if not is_statement:
        tokens.fail(f"expected a keyword and a colon, found {quoted(word)}; {diagnosis(word)}")
    if word.casefold() not in _KEYWORDS:
        if not word.isprintable():
            tokens.fail(diagnosis(word))
        unknown = unknown_label("keyword", word[:40], KEYWORDS)
        tokens.fail(f"{unknown} (a title or comment must start with #)")
    keyword = _KEYWORDS[word.casefold()]
    if not tokens.skip(":"):
        keyword += f" {tokens.take().casefold()}"
        tokens.take()
    return keyword


def read_start(tokens: Tokens, statement: Statement, states: Names) -> np.ndarray:
    keyword, line, words = statement
    texts = [word for word, _ in words]
    if not words:
        tokens.fail(f"nothing follows '{keyword}:'", line)
    if keyword == "start" and not any(word in states.positions for word in texts):
        if texts[0].casefold() == "uniform":
            _only_word(tokens, statement)
            return np.full(states.count, 1 / states.count)
        if _is_vector(texts, states.count):
            return _start_vector(tokens, statement, states)
    chosen = np.zeros(states.count, dtype=bool)
    for word, at in words:
        chosen[slice(None) if word == "*" else states.index(word, at)] = True
    if keyword == "start exclude":
        chosen = ~chosen
    if not chosen.any():
        tokens.fail("start excludes every state", line)
    return chosen / chosen.sum()


def _is_vector(texts: list[str], count: int) -> bool:
    """Probabilities, or indices? Several 0s and 1s are probabilities, as in pomdp-solve."""
    if not all(map(WHOLE.fullmatch, texts)):
        return bool(re.match(r"[-+−.0-9]", texts[0]))
    if len(texts) == 1:
        return count == 1 and int(texts[0]) == 1
    return len(texts) >= count or len(set(texts)) < len(texts) or max(map(int, texts)) <= 1


def _start_vector(tokens: Tokens, statement: Statement, states: Names) -> np.ndarray:
    p0 = np.array([tokens.probability(*word) for word in statement.words])
    if len(p0) != states.count:
        tokens.fail(
            f"start has {len(p0)} probabilities for {states.count} states{states.hint}; "
            "to list states, write 'start include:'",
            statement.line,
        )
    if abs(p0.sum() - 1) > ROW_SUM_TOLERANCE + 1e-12:
        tokens.fail(f"start sums to {p0.sum():.9g}, not 1", statement.line)
    return p0 / p0.sum() if abs(p0.sum() - 1) > 1e-14 else p0


def _only_word(tokens: Tokens, statement: Statement) -> Word:
    if not statement.words:
        tokens.fail(f"nothing follows '{statement.keyword}:'", statement.line)
    if len(statement.words) > 1:
        word, line = statement.words[1]
        cause = "" if NUMBER.fullmatch(word) else f"; {diagnosis(word)}"
        tokens.fail(f"unexpected {quoted(word)} after the {statement.keyword}{cause}", line)
    return statement.words[0]


class Header:
    """Reads up to the first T, O or R, whose keyword is left in `first_entry`."""

    def __init__(self, tokens: Tokens, gamma: float | None) -> None:
        found: dict[str, Statement] = {}
        sets: dict[str, Names] = {}
        self.discount: float | None = None
        while (keyword := read_keyword(tokens)) not in ("", "T", "O", "R"):
            key, statement = keyword.split()[0], Statement(keyword, tokens.line, tokens.words())
            if key in found:
                tokens.fail(f"{key} was already given on line {found[key].line}", statement.line)
            found[key] = statement
            if key == "discount":
                self.discount = _discount(tokens, statement)
            elif key == "values":
                self.is_cost = _is_cost(tokens, statement)
            elif key != "start":
                sets[key] = Names(tokens, statement)
        for key, advice in _REQUIRED.items():
            if key not in found and (key != "discount" or gamma is None):
                tokens.fail(f"the header ends here with no '{key}:' line; {advice}")
        self.first_entry = keyword
        self.states, self.actions = sets["states"], sets["actions"]
        self.observations = sets.get("observations")
        try:
            check_size(
                self.states.count, self.actions.count, (self.observations or self.states).count
            )
        except ModelError as error:
            tokens.fail(str(error), max(sets.values(), key=lambda names: names.count).line)
        self.start = read_start(tokens, found["start"], self.states) if "start" in found else None


def _discount(tokens: Tokens, statement: Statement) -> float:
    discount = tokens.number(*_only_word(tokens, statement))
    if not 0 <= discount <= 1:
        tokens.fail(f"the discount must be between 0 and 1, not {discount:.12g}", statement.line)
    return discount


def _is_cost(tokens: Tokens, statement: Statement) -> bool:
    word, line = _only_word(tokens, statement)
    kind = word.casefold().removesuffix("s")
    if kind not in ("reward", "cost"):
        tokens.fail(unknown_label("kind of values", word[:40], ("reward", "cost")), line)
    return kind == "cost"
