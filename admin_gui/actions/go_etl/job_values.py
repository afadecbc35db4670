"""Turns the values of a go-etl writer into the texts of settings. Each raises `InvalidValue`."""

from __future__ import annotations

import re
from decimal import Decimal

from admin_gui.sdk.errors import InvalidValue

_MICROSECONDS = {
    "h": 3600 * 10**6,
    "m": 60 * 10**6,
    "s": 10**6,
    "ms": 1000,
    "us": 1,
    "µs": 1,
    "μs": 1,
}
_DURATION_PART = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?(h|ms|m|s|us|µs|μs)")
_WHOLE_NUMBER = re.compile(r"\s*(\d{1,12})(\.0{1,2})?\s*", re.ASCII)


def as_text(value: object) -> str:
    """Returns a value that is text. The job's numbers were read as text too."""
    if not isinstance(value, str):
        raise InvalidValue("It must be text.")
    return value


def as_file_name(value: object) -> str:
    """Returns a table's name as the one file that a target takes."""
    name = as_text(value).strip()
    if re.search("[,;]", name):
        raise InvalidValue("The table's name would read as a list of files.")
    return name


def as_columns(value: object) -> str:
    """Returns the names of columns with commas between them."""
    names = _as_texts(value)
    if isinstance(value, list) and any("," in name for name in names):
        raise InvalidValue("A name in it has a comma. All columns are written until you list them.")
    return ", ".join(names)


def as_batch_size(value: object) -> str:
    """Returns a whole number, or nothing for 0, which stands for the default."""
    found = _WHOLE_NUMBER.fullmatch(as_text(value))
    if not found:
        raise InvalidValue("It must be a whole number, so 1000 is set.")
    size = int(found[1])
    if size:
        return str(size)
    return ""


def as_duration(value: object) -> str:
    """Returns a time such as 1m30s in one unit, or nothing for 0, which stands for the default."""
    text = as_text(value).strip().lower()
    if text != "0" and _DURATION_PART.sub("", text):
        raise InvalidValue("It must be a time such as 500ms or 1m30s, so 1s is set.")
    parts = _DURATION_PART.findall(text)
    microseconds = int(sum(Decimal(number) * _MICROSECONDS[unit] for number, unit in parts))
    if not microseconds:
        return ""
    unit = next(each for each in ("s", "ms", "us") if microseconds % _MICROSECONDS[each] == 0)
    return f"{microseconds // _MICROSECONDS[unit]}{unit}"


def as_statements(value: object) -> str:
    """Returns SQL statements one below the other, each ending in a semicolon."""
    return "\n".join(map(_with_semicolon, _as_texts(value)))


def _with_semicolon(statement: str) -> str:
    last_line = statement.rpartition("\n")[2]
    if re.search("--|#", last_line):
        return f"{statement}\n;"  # a comment would swallow it on the same line
    return f"{statement.removesuffix(';')};"


def _as_texts(value: object) -> list[str]:
    """Returns the texts that are not blank, of a list or of a single value."""
    values = value if isinstance(value, list) else [value]
    texts = [as_text(each).strip() for each in values if each is not None]
    return [text for text in texts if text]
