"""The words, numbers and colons of a file, each with its line."""

import io
import json
import math
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from ldlab._support.validation import ROW_SUM_TOLERANCE, ModelError

Word = tuple[str, int]  # with its line

NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?")
WHOLE = re.compile(r"[0-9]{1,18}")
KEYWORDS = ("discount", "values", "states", "actions", "observations", "start", "T", "O", "R")
_SIGNS = ("-", "+", "−")
_TOKEN = re.compile(r"[:*]|[^\s:*\ufeff\u200b\x1a]+")
# Bytes that are not UTF-8 are most often accents saved on Windows.
_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return data.decode(encoding, errors).translate(_WINDOWS)


def quoted(word: str) -> str:
    if not word:
        return "the end of the file"
    return repr(word if len(word) <= 40 else word[:37] + "...")


def diagnosis(word: str) -> str:
    """The likely reason why `word` is not the number or keyword that was due."""
    if not word.isprintable():
        return "it holds control characters, so this is not plain text"
    if re.fullmatch(r"[-+−]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?", word):
        return "write a decimal point, not a decimal comma, and no thousands separator"
    if "," in word or ";" in word:
        return "separate entries with spaces, not with commas or semicolons"
    if re.fullmatch(r"[-+0-9.]+/[0-9.]+|[-+0-9.]*%", word):
        return "write a decimal number, not a fraction or a percentage"
    if word.lstrip("+-").casefold() in ("nan", "inf", "infinity"):
        return "numbers must be finite"
    if word.casefold() in map(str.casefold, KEYWORDS):
        return "a keyword needs a colon after it"
    if word.startswith(("<", "{")):
        return "this looks like XML, HTML, RTF or JSON, not like the .POMDP format"
    if word[:1] in tuple("\"'“‘[("):
        return "the format has no quotes or brackets"
    if re.match(r"[-+.]?[0-9]", word):
        return "this is not a number as the format writes them, such as 0.25 or -1e3"
    return "a title or comment must start with #"


def _words(text: str) -> Iterator[Word]:
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        content = unicodedata.normalize("NFC", line.partition("#")[0])
        yield from ((word, number) for word in _TOKEN.findall(content))


def _with_signs_joined(words: Iterator[Word]) -> Iterator[Word]:
    """In pomdp-solve's grammar a sign is a token of its own, so `- 1` is -1."""
    sign: Word | None = None
    for word, line in words:
        if sign and word[0] not in _SIGNS and NUMBER.fullmatch(word):
            word = sign[0] + word
        elif sign:
            yield sign
        sign = (word, line) if word in _SIGNS else None
        if not sign:
            yield word, line
    if sign:
        yield sign


class Tokens:
    """A stream with lookahead. The end of the file reads as the empty word."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self.line = 1  # of the word taken last
        self._words = _with_signs_joined(_words(text))
        self._ahead: deque[Word] = deque()

    def peek(self, skip: int = 0) -> str:
        self._ahead.extend(islice(self._words, max(0, skip + 1 - len(self._ahead))))
        return self._ahead[skip][0] if skip < len(self._ahead) else ""

    def take(self) -> str:
        if not self.peek():
            return ""
        word, self.line = self._ahead.popleft()
        return word

    def skip(self, word: str) -> bool:
        return self.peek() == word and bool(self.take())

    def at_statement(self) -> bool:
        """Does a new statement, or the end of the file, come next?"""
        if not self.peek() or self.peek(1) == ":":
            return True
        return (
            self.peek().casefold() == "start"
            and self.peek(1).casefold() in ("include", "exclude")
            and self.peek(2) == ":"
        )

    def words(self) -> list[Word]:
        """Everything up to the next statement."""
        found = []
        while not self.at_statement():
            found.append((self.take(), self.line))
        return found

    def number(self, word: str, line: int) -> float:
        if not NUMBER.fullmatch(word):
            self.fail(f"expected a number, found {quoted(word)}; {diagnosis(word)}", line)
        value = float(word.replace("−", "-"))
        if math.isinf(value):
            self.fail(f"the number {quoted(word)} is too large", line)
        return value

    def probability(self, word: str, line: int) -> float:
        value = self.number(word, line)
        if not 0 <= value <= 1 + ROW_SUM_TOLERANCE:
            self.fail(f"a probability must be between 0 and 1, not {quoted(word)}", line)
        return value

    def fail(self, cause: str, line: int | None = None) -> NoReturn:
        raise ModelError(f"{self.source}, line {line or self.line}: {cause}") from None
