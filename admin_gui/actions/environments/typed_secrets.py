"""Finds the passwords that someone has typed into a package's code or its files of settings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from admin_gui.sdk import shared_files
from admin_gui.sdk.credentials import credentials_in, is_secret_name, is_switch

_SETTINGS_SUFFIXES = (".cfg", ".conf", ".ini", ".json", ".properties", ".toml", ".yaml", ".yml")
#: A larger file is data, and was not typed.
_MOST_BYTES = 2**20
#: `name = value`, `name: value` or `"name": "value"`.
_SETTING = re.compile(r"""([\w.-]{1,100})["']?[ \t]{0,20}[=:][ \t]{0,20}["']?([^\s"',]+)""")
#: How a place begins that is filled in later: `{name}`, `${name}`, `%s` or `<name>`.
_PLACEHOLDER_STARTS = ("{", "${", "%s", "%(", "<")


def lines_with_secrets(path: Path) -> list[int]:
    """Returns the numbers of a file's lines that seem to hold a secret."""
    suffix = path.suffix.lower()
    if suffix != ".py" and suffix not in _SETTINGS_SUFFIXES:
        return []
    try:
        if path.stat().st_size > _MOST_BYTES:
            return []
        content = shared_files.read_bytes(path)
    except OSError:
        return []  # whatever copies the file says so
    if suffix == ".py":
        return sorted(set(_in_code(content)))
    return list(_in_settings(content))


def _in_settings(content: bytes) -> Iterator[int]:
    for number, line in _numbered_lines(content):
        is_named = any(_is_secret(name, value) for name, value in _SETTING.findall(line))
        if is_named or _has_credential(line):
            yield number


def _in_code(content: bytes) -> Iterator[int]:
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from _in_settings(content)
        return
    for number, line in _numbered_lines(content):
        _, _, comment = line.partition("#")
        if _has_credential(comment):
            yield number
    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and _has_credential(_text_of(node)):
            yield node.lineno
        for name, value in _named_values(node):
            if _is_secret(_name_of(name), _text_of(value)):
                yield value.lineno


def _numbered_lines(content: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(content.splitlines(), start=1):
        yield number, line.decode(errors="replace")


def _named_values(node: ast.AST) -> Iterator[tuple[ast.AST | None, ast.expr]]:
    """Yields each expression to which a piece of code gives a name, after what holds the name."""
    match node:
        case ast.Assign():
            yield from ((target, node.value) for target in node.targets)
        case ast.AnnAssign(value=ast.expr() as value):
            yield node.target, value
        case ast.keyword():
            yield node, node.value
        case ast.Dict():
            yield from zip(node.keys, node.values, strict=True)
        case ast.arguments():
            positional = [*node.posonlyargs, *node.args]
            yield from zip(reversed(positional), reversed(node.defaults), strict=False)
        case ast.Call(func=ast.Attribute(attr="get" | "getenv"), args=[name, default]):
            yield name, default


def _name_of(node: ast.AST | None) -> str:
    match node:
        case ast.Name():
            return node.id
        case ast.Attribute():
            return node.attr
        case ast.Subscript():
            return _text_of(node.slice)
        case ast.keyword() | ast.arg():
            return node.arg or ""
    return _text_of(node)


def _text_of(node: ast.AST | None) -> str:
    """Returns a text that is written out, and for anything else the empty one."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=bytes(content)):
            return content.decode(errors="replace")
        case ast.Tuple(elts=[_, password]):  # auth=("ann", "...")
            return _text_of(password)
    return ""


def _is_secret(name: str, value: str) -> bool:
    if is_switch(value) or value.startswith(_PLACEHOLDER_STARTS):
        return False
    is_only_a_key = value.casefold() == name.casefold()  # PASSWORD = "password"
    return is_secret_name(name) and not is_only_a_key


def _has_credential(text: str) -> bool:
    found = credentials_in(text, may_be_code="\n" in text)
    return any(not text.startswith(_PLACEHOLDER_STARTS, each.start) for each in found)
