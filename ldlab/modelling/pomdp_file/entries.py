"""The body of a file: its T, O and R entries."""

from array import array
from collections import Counter
from collections.abc import Callable
from math import prod

import numpy as np

from ldlab._support.validation import ROW_SUM_TOLERANCE, unknown_label
from ldlab.modelling.pomdp_file.header import Header, Names, Statement, read_keyword, read_start
from ldlab.modelling.pomdp_file.rewards import Rewards
from ldlab.modelling.pomdp_file.tokens import NUMBER, Tokens, quoted

_SHORTHANDS = ("uniform", "identity", "reset")


class Entries:
    """Reads to the end of the file. `T[s,a,s']` and `O[s',a,o]` are checked; an MDP has no `O`."""

    def __init__(self, tokens: Tokens, header: Header) -> None:
        self._tokens, self._header = tokens, header
        S, A, O = header.states, header.actions, header.observations
        self._axes = {"T": [A, S, S], "R": [A, S, S, O] if O else [A, S, S]}
        self._tables = {"T": np.zeros((S.count, A.count, S.count))}
        if O:
            self._axes["O"], self._tables["O"] = [A, S, O], np.zeros((S.count, A.count, O.count))
        # The line that last wrote to each row, to point at if the row's sum is wrong.
        self._lines = {name: np.zeros((A.count, S.count), np.int32) for name in self._tables}
        self._rewards = Rewards([names.count for names in self._axes["R"]])
        self.p0 = np.full(S.count, 1 / S.count) if header.start is None else header.start
        self._start_is_settled = header.start is not None

        keyword = header.first_entry
        while keyword:
            self._read_statement(keyword)
            keyword = read_keyword(tokens)
        self.T, self.O = self._checked("T"), self._checked("O") if O else None
        self.R = self._rewards.expected(self.T, self.O)

    def _read_statement(self, keyword: str) -> None:
        tokens = self._tokens
        if keyword in self._axes:
            self._read_entry(keyword)
        elif keyword == "O":
            tokens.fail("an O entry needs an 'observations:' line in the header")
        elif keyword.startswith("start") and not self._start_is_settled:
            statement = Statement(keyword, tokens.line, tokens.words())
            self.p0 = read_start(tokens, statement, self._header.states)
            self._start_is_settled = True
        else:
            tokens.fail(f"'{keyword}:' must come once, before the first T, O or R entry")

    def _read_fields(self, table: str) -> list[int | None]:
        tokens, fields = self._tokens, list[int | None]()
        for names in self._axes[table]:
            word = tokens.peek()
            if fields and word.casefold() in _SHORTHANDS and word not in names.positions:
                return fields
            fields.append(None if tokens.take() == "*" else names.index(word, tokens.line))
            if not tokens.skip(":"):
                return fields
        # That colon may stand before the final number, but not before a further field.
        if not NUMBER.match(tokens.peek()) or NUMBER.fullmatch(tokens.peek(1)):
            form = " : ".join(names.kind for names in self._axes[table])
            why = " (the header has no 'observations:' line)" if "O" not in self._axes else ""
            tokens.fail(f"too many fields; the longest form is '{table}: {form} number'{why}")
        return fields

    def _read_entry(self, table: str) -> None:
        tokens, line = self._tokens, self._tokens.line
        fields = self._read_fields(table)
        rest = self._axes[table][len(fields) :]
        word = tokens.peek()
        is_name = rest and (word == "*" or word in rest[0].positions)
        if is_name and word.casefold() not in ("t", "o", "r", *_SHORTHANDS):
            tokens.fail(f"a colon is missing before the {rest[0].kind} {quoted(word)}")
        if len(rest) > 2:
            tokens.fail("R needs at least an action and a state: 'R: action : state'", line)
        if table == "R":
            self._rewards.add(fields, self._read_numbers(table, rest, line)[0])
            return
        where = tuple(slice(None) if field is None else field for field in fields)
        if rest and tokens.peek().isalpha() and not tokens.at_statement():
            values, lines = self._read_shorthand(table, rest), [line]
        else:
            numbers, lines = self._read_numbers(table, rest, line)
            values = np.asarray(numbers).reshape([names.count for names in rest])
        self._tables[table].swapaxes(0, 1)[where] = values
        self._lines[table][where[:2]] = lines[0] if len(lines) == 1 else lines

    def _read_shorthand(self, table: str, rest: list[Names]) -> np.ndarray:
        word, width = self._tokens.take(), rest[-1].count
        choices: dict[str, Callable[[], np.ndarray]] = {
            "uniform": lambda: np.full(width, 1 / width)
        }
        if len(rest) == 2 and rest[0].count == width:
            choices["identity"] = lambda: np.eye(width)
        if table == "T":
            choices["reset"] = lambda: self.p0
        if word.casefold() not in choices:
            unknown = unknown_label("word", word[:40], choices)
            self._tokens.fail(f"expected numbers; {unknown} (a comment must start with #)")
        self._start_is_settled |= word.casefold() == "reset"
        return choices[word.casefold()]()

    def _read_numbers(self, table: str, rest: list[Names], line: int) -> tuple[array, list[int]]:
        """The numbers of one entry, and the line on which each row of them starts."""
        tokens = self._tokens
        read = tokens.number if table == "R" else tokens.probability
        width, wanted = rest[-1].count if rest else 1, prod(names.count for names in rest)
        numbers, row_lines, per_line = array("d"), [], Counter[int]()
        while not tokens.at_statement():
            word = tokens.take()
            if len(numbers) % width == 0:
                row_lines.append(tokens.line)
            numbers.append(read(word, tokens.line))
            per_line[tokens.line] += 1
        if len(numbers) != wanted:
            shape = " × ".join(f"{names.count} {names.kind}s" for names in rest)
            needed = f"{wanted} numbers ({shape})" if rest else "1 number"
            cause = f"this {table} entry needs {needed}, but has {len(numbers)}"
            uneven = [at for at, count in per_line.items() if count != width]
            if len(per_line) > 1 and len(uneven) == 1:
                cause += f"; line {uneven[0]} has {per_line[uneven[0]]}"
            if NUMBER.fullmatch(tokens.peek()) or tokens.peek() == "*":
                cause += f"; a stray colon follows {quoted(tokens.peek())}"
            tokens.fail(cause + "".join(dict.fromkeys(names.hint for names in rest)), line)
        return numbers, row_lines

    def _checked(self, name: str) -> np.ndarray:
        table, lines = self._tables[name], self._lines[name]
        sums = table.sum(axis=2, keepdims=True)
        error = abs(sums - 1)
        for a, s in np.argwhere(error[..., 0].T > ROW_SUM_TOLERANCE + 1e-12):
            actions, states = self._header.actions, self._header.states
            row = f"{actions.describe(a)} {'from' if name == 'T' else 'into'} {states.describe(s)}"
            if not lines[a, s]:
                cause = f"no {name} entry covers {row}, so that row sums to 0, not 1"
                self._tokens.fail(cause + states.hint + actions.hint, int(lines.max()))
            self._tokens.fail(f"{name} sums to {sums[s, a, 0]:.9g}, not 1, for {row}", lines[a, s])
        table /= np.where(error > 1e-14, sums, 1)
        return table
