"""Writes a format buffer that leaves nothing open, for the subscription on the mainframe."""

from __future__ import annotations

from collections.abc import Iterator

from admin_gui.builtin.replicator.definitions.fdt import Fdt, FdtField

USUAL_OCCURRENCES = 10
#: Two bytes hold the count of any file.
_COUNT = "C,2,B"


def explicit_buffer(fdt: Fdt, occurrences: int = USUAL_OCCURRENCES) -> str:
    """Returns a buffer with every field, length, format, count and null indicator.

    Each range goes up to `occurrences`. Large objects are left out: the replicator refuses them.
    """
    items: list[str] = []
    for field in fdt.fields.values():
        if field.name == field.periodic_group:
            items.append(field.name + _COUNT)
        elif not field.is_group and "LB" not in field.options:
            items += _items(field, occurrences)
    return ",".join(items) + "."


def _items(field: FdtField, occurrences: int) -> Iterator[str]:
    name = field.name
    form = f"{field.length},{field.format}"
    whole_range = f"1-{occurrences}"
    if field.is_multiple and field.periodic_group:
        for occurrence in range(1, occurrences + 1):
            yield f"{name}{occurrence}{_COUNT}"
            yield f"{name}{occurrence}({whole_range}),{form}"
    elif field.is_multiple:
        yield name + _COUNT
        yield f"{name}{whole_range},{form}"
    elif field.periodic_group:
        yield f"{name}{whole_range},{form}"
    else:
        if "NC" in field.options:
            yield f"{name}S"
        yield f"{name},{form}"
