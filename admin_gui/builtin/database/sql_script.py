"""Splits the text of preSql or postSql into statements."""

from __future__ import annotations

import re

from admin_gui.sdk import AdminError

_TOKENS = r"""
    (?P<comment> --[^\n]* | /\*(?!M?!).*?\*/ {hash} )
  | (?<!\w)[eE]'(?:[^'\\]|\\.|'')*' | {strings} | `[^`]*` | /\*.*?\*/
  | (?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$
  | (?P<open> ['"`] | /\* )
  | (?P<end> ; ) | \w+ | \S
"""
_STANDARD = re.compile(
    _TOKENS.format(hash="", strings=r"""'[^']*' | "[^"]*" """), re.VERBOSE | re.DOTALL
)
_BRACKETED = re.compile(rf"\[[^\]]*\] | {_STANDARD.pattern}", re.VERBOSE | re.DOTALL)
_MYSQL = re.compile(
    _TOKENS.format(hash=r"| \#[^\n]*", strings=r"""'(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" """),
    re.VERBOSE | re.DOTALL,
)
_GRAMMARS = {"mysql": _MYSQL, "mssql": _BRACKETED, "sqlite": _BRACKETED}
_ROUTINES = {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}


def statements(text: str | None, dialect: str, label: str) -> list[str]:
    """A semicolon ends a statement, unless it is in quotes, in a comment or between BEGIN and END."""
    text = text or ""
    found: list[str] = []
    words: list[str] = []
    start = 0
    for token in _GRAMMARS.get(dialect, _STANDARD).finditer(text):
        if token["open"]:
            line = text.count("\n", 0, token.start()) + 1
            raise AdminError(f"{label}, line {line}: the {token[0]} is never closed.")
        if token["end"] and not _is_inside_block(words):
            if words:
                # PL/SQL needs the semicolon after its END, and Oracle refuses one after plain SQL.
                found.append(
                    text[
                        start : token.end()
                        if dialect == "oracle" and _is_block(words)
                        else token.start()
                    ]
                )
            words = []
        elif not token["comment"]:
            start = start if words else token.start()
            words.append(token[0].upper())
    return [each.strip() for each in ([*found, text[start:]] if words else found)]


def _is_block(words: list[str]) -> bool:
    if words[:1] == ["CREATE"]:
        return "BEGIN" in words and not _ROUTINES.isdisjoint(words[:10])
    if words[:1] == ["BEGIN"]:
        return len(words) > 1 and words[1] not in ("TRANSACTION", "TRAN", "WORK", "IMMEDIATE")
    return words[:1] == ["DECLARE"] and words[1:2] not in (["@"], ["GLOBAL"])


def _is_inside_block(words: list[str]) -> bool:
    if not _is_block(words):
        return False
    depth = 0
    for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        depth += word == "BEGIN" or (word == "CASE" and previous != "END")
        depth -= word == "END" and following not in ("IF", "LOOP", "WHILE", "REPEAT", "FOR")
    return depth > 0 or "BEGIN" not in words
