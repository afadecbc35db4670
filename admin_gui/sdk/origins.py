"""Origins: where a file really is, such as `12/11` (database and file) or `shop.north`."""

from __future__ import annotations

import re
from functools import lru_cache

_NUMBERED = re.compile(r"(-?\d*)/(-?\d*)")


@lru_cache(maxsize=4096)
def numbered_origin(dbid: int | None, fnr: int | None) -> str | None:
    """Returns the origin of a database number and a file number. A missing one stays empty."""
    if dbid is None and fnr is None:
        return None
    numbers = ["" if number is None else str(number) for number in (dbid, fnr)]
    return "/".join(numbers)


def numbers_of(origin: str | None) -> tuple[int | None, int | None]:
    """Returns the database number and the file number in an origin, as far as it has them."""
    found = _NUMBERED.fullmatch(origin or "")
    if found is None:
        return None, None
    dbid, fnr = (int(digits) if digits.strip("-") else None for digits in found.groups())
    return dbid, fnr


def may_be_same(one: str | None, other: str | None) -> bool:
    """Tells whether two origins agree as far as each is known, as `12/` does with `12/11`."""
    if one is None or other is None or one == other:
        return True
    first = _NUMBERED.fullmatch(one)
    second = _NUMBERED.fullmatch(other)
    if not first or not second:
        return False
    for number, other_number in zip(first.groups(), second.groups(), strict=True):
        if number and other_number and number != other_number:
            return False
    return True


def names_origin(written: str, origin: str) -> bool:
    """Tells whether a text names an origin: whole, or by its schema or its database alone."""
    written = written.strip().casefold()
    origin = origin.casefold()
    if may_be_same(written, origin):
        return True
    names_schema = origin.endswith(f".{written}")
    names_database = origin.startswith((f"{written}/", f"{written}."))
    return names_schema or names_database


def names_file(written: str, file_name: str, origin: str | None) -> bool:
    """Tells whether `FILE` or `ORIGIN:FILE` names a file. An unknown origin fits any."""
    written = written.strip().casefold()
    file_name = file_name.casefold()
    if written == file_name:
        return True
    if not written.endswith(f":{file_name}"):
        return False
    return origin is None or names_origin(written.removesuffix(f":{file_name}"), origin)
