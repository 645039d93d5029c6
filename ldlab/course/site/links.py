"""Finding links and headings in Markdown, and leaving alone what only looks like one."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

_CODE = r"^[ \t>]*(?P<fence>```+|~~~+)(?s:.*?)(?P=fence)|(?P<ticks>`+).+?(?P=ticks)"
_VERBATIM = rf"(?P<verbatim>{_CODE}|<!--(?s:.*?)-->|\$\$(?s:.*?)\$\$|\$[^$\s](?:[^$\n]*[^$\s])?\$)"
_LINK = re.compile(
    rf"{_VERBATIM}"
    r"|(?P<image>!?)\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"""\(\s*(?:<(?P<bracketed>[^<>\n]*)>|(?P<bare>(?:[^()"\n]|\([^()\n]*\))*?))\s*(?:"[^"]*")?\)"""
    r"""|(?P<tag><(?:img|a)\s[^>]*?\b(?:src|href)=)(?P<quote>["'])(?P<attribute>.*?)(?P=quote)""",
    re.MULTILINE,
)
_HEADING = re.compile(rf"{_VERBATIM}|^(?P<level>#+)[ \t]+(?P<text>.*\S)", re.MULTILINE)
_ELSEWHERE = re.compile(r"(?!attachment:)[a-z][a-z\d+.-]*:|/", re.IGNORECASE)


class Link(NamedTuple):
    """A link to a file, or to a heading of the same page if `path` is empty."""

    path: str
    anchor: str
    text: str
    is_image: bool
    tag: str  # if it is written in HTML, the tag up to the address


def replace_links(markdown: str, replace: Callable[[Link], str | None]) -> str:
    """Where `replace` returns None, the link stays as it is."""

    def replacement(found: re.Match[str]) -> str:
        if found["verbatim"]:
            return found[0]
        address = found["bracketed"] or found["bare"] or html.unescape(found["attribute"] or "")
        text = found["text"] or ""
        if not address or _ELSEWHERE.match(address):  # its text may still hold an image
            return found[0].replace(text, replace_links(text, replace), 1) if text else found[0]
        path, _, anchor = address.partition("#")
        text = replace_links(text, replace)
        new = replace(Link(unquote(path), anchor, text, bool(found["image"]), found["tag"] or ""))
        return found[0] if new is None else new

    return _LINK.sub(replacement, markdown)


def links(markdown: str) -> list[Link]:
    found: list[Link] = []
    replace_links(markdown, found.append)
    return found


def headings(markdown: str) -> list[re.Match[str]]:
    """Each has the groups `level`, such as "##", and `text`."""
    return [found for found in _HEADING.finditer(markdown) if found["level"]]
