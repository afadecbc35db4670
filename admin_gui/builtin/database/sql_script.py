"""Splits the text of preSql or postSql into statements."""

from __future__ import annotations

import re

from admin_gui.sdk import AdminError

_FLAGS = re.VERBOSE | re.DOTALL
#: In this order: a comment; text or a name in quotes, and MySQL's /*! hint */; PostgreSQL's
#: $tag$ text $tag$; a quote that is never closed; the end of a statement; any other word or sign.
_TOKENS = r"""
    (?P<comment> --[^\n]* | /\*(?!M?!).*?\*/ {more_comments} )
  | (?<!\w)[eE]'(?:[^'\\]|\\.|'')*' | {strings} | `[^`]*` | /\*.*?\*/
  | (?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$
  | (?P<unclosed> ['"`] | /\* )
  | (?P<end> ; )
  | \w+ | \S
"""
_STANDARD_STRINGS = r"""'[^']*' | "[^"]*" """
_MYSQL_STRINGS = r"""'(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" """
_STANDARD = re.compile(_TOKENS.format(more_comments="", strings=_STANDARD_STRINGS), _FLAGS)
_WITH_BRACKETS = re.compile(rf"\[[^\]]*\] | {_STANDARD.pattern}", _FLAGS)
_MYSQL = re.compile(_TOKENS.format(more_comments=r"| \#[^\n]*", strings=_MYSQL_STRINGS), _FLAGS)
_GRAMMARS = {"mysql": _MYSQL, "mssql": _WITH_BRACKETS, "sqlite": _WITH_BRACKETS}

_ROUTINES = {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}
#: After BEGIN, these begin a transaction and no block.
_TRANSACTION_WORDS = ("TRANSACTION", "TRAN", "WORK", "IMMEDIATE")
#: After END, these end something that no BEGIN has opened.
_CONTROL_WORDS = ("IF", "LOOP", "WHILE", "REPEAT", "FOR")


def statements(text: str | None, backend: str, label: str) -> list[str]:
    """Splits at each semicolon that is not in quotes, in a comment or between BEGIN and END."""
    text = text or ""
    found: list[str] = []
    words: list[str] = []
    start = 0
    for token in _GRAMMARS.get(backend, _STANDARD).finditer(text):
        if token["unclosed"]:
            line = text.count("\n", 0, token.start()) + 1
            raise AdminError(f"{label}, line {line}: the {token[0]} is never closed.")
        if token["comment"]:
            continue
        if not token["end"] or _is_inside_block(words):
            if not words:
                start = token.start()
            words.append(token[0].upper())
            continue
        # PL/SQL needs the semicolon after its END, and Oracle refuses one after plain SQL.
        if backend == "oracle" and _is_block(words):
            found.append(text[start : token.end()])
        elif words:
            found.append(text[start : token.start()])
        words = []
    if words:
        found.append(text[start:])
    return [statement.strip() for statement in found]


def _is_block(words: list[str]) -> bool:
    """Tells whether a statement that begins so holds other statements."""
    match words:
        case ["CREATE", *_]:
            return "BEGIN" in words and not _ROUTINES.isdisjoint(words[:10])
        case ["BEGIN", second, *_]:
            return second not in _TRANSACTION_WORDS
        case ["DECLARE", "@" | "GLOBAL", *_]:
            return False
        case ["DECLARE", *_]:
            return True
    return False


def _is_inside_block(words: list[str]) -> bool:
    if not _is_block(words):
        return False
    if "BEGIN" not in words:
        return True
    depth = 0
    for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word == "BEGIN" or (word == "CASE" and previous != "END"):
            depth += 1
        elif word == "END" and following not in _CONTROL_WORDS:
            depth -= 1
    return depth > 0
