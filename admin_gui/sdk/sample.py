"""A short history of an EMPLOYEES file, for Try and for tests. The people are invented."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

_FILE = {"file": "EMPLOYEES", "subscription": "EMPL", "dbid": 1, "fnr": 11}
_FIELDS = [
    {"name": "ISN", "type": "integer"},
    {"name": "FIRST_NAME", "type": "string", "length": 20},
    {"name": "NAME", "type": "string", "length": 20},
    {"name": "BIRTH", "type": "date"},
    {"name": "CITY", "type": "string", "length": 20},
    {"name": "LANG", "type": "string", "length": 3, "multiple": True},
    {
        "name": "INCOME",
        "multiple": True,
        "fields": [
            {"name": "CURRCODE", "type": "string", "length": 3},
            {"name": "SALARY", "type": "decimal", "precision": 9, "scale": 0},
        ],
    },
]


def _employee(
    isn: int, first_name: str, name: str, birth: str, city: str, *salaries: int
) -> dict[str, Any]:
    income = [{"CURRCODE": "EUR", "SALARY": salary} for salary in salaries]
    return {
        "ISN": isn,
        "FIRST_NAME": first_name,
        "NAME": name,
        "BIRTH": birth,
        "CITY": city,
        "LANG": ["ENG", "GER"][: len(salaries)],
        "INCOME": income,
    }


def sample_events() -> list[dict[str, Any]]:
    """Returns a `create`, three records of the initial state, an insert, an update and a delete.

    They are new at each call. The keys lie far above those of a small real file, since Try really
    writes.
    """
    hugo = _employee(999_000_001, "HUGO", "FENWRIGHT", "1965-02-27", "DERBY", 58200, 56400)
    oda = _employee(999_000_002, "ODA", "KESTRELL", "1967-07-14", "KÖLN", 39900, 38100)
    wim = _employee(999_000_003, "WIM", "PELLERAN", "1969-04-21", "LYON", 66900)
    edda = _employee(999_000_004, "EDDA", "ULVANG", "1994-09-28", "BERGEN", 49300)
    married = _employee(999_000_002, "ODA", "MARROWICK", "1967-07-14", "DARMSTADT", 42000)
    first_change = {"tx": "2", **_FILE, "time": "2026-06-17T12:03:18Z"}
    second_change = {"tx": "3", **_FILE, "time": "2026-06-17T12:04:02Z"}
    return [
        {"op": "create", **_FILE, "key": ["ISN"], "fields": deepcopy(_FIELDS)},
        {"op": "populate", "tx": "1", **_FILE, "data": hugo},
        {"op": "populate", "tx": "1", **_FILE, "data": oda},
        {"op": "populate", "tx": "1", **_FILE, "data": wim},
        {"op": "commit", "tx": "1"},
        {"op": "insert", **first_change, "data": edda},
        {"op": "update", **first_change, "data": married, "before": oda},
        {"op": "commit", "tx": "2"},
        {"op": "delete", **second_change, "data": {"ISN": wim["ISN"]}},
        {"op": "commit", "tx": "3"},
    ]
