"""What a condition matches, and how one that is at fault is refused."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from admin_gui.model.shaping.condition import compile_condition
from admin_gui.sdk.errors import InvalidValue

SEEDS = int(os.environ.get("CONDITION_SEEDS", "4"))
COLUMNS = {"A": "INTEGER", "B": "INTEGER", "S": "TEXT", "T-1": "TEXT"}
NUMBERS = [None, -3, 0, 1, 2, 10, 2**62]
TEXTS = [None, "", "a", "A", "ab", "a%", "a_b", "it's", "1", "10", "2", "é", "a\nb", "-- x"]
PATTERNS = ["%", "", "a%", "%b", "_", "a_b", "%a%b%", "A%", "1%", "a!%", "%!_%", "a!", "%'%"]


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


def operand(chance, field_share):
    if chance.random() < field_share:
        return f'"{chance.choice([str.upper, str.lower])(chance.choice(list(COLUMNS)))}"'
    return literal(chance.choice(chance.choice([NUMBERS, TEXTS])))


def comparison(chance):
    subject = operand(chance, 0.9)
    negation = chance.choice(["", "NOT "])
    others = [operand(chance, 0.2) for _ in range(3)]
    escape = chance.choice(["", " ESCAPE '!'"])
    return chance.choice(
        [
            f"{subject} {chance.choice(['=', '==', '<>', '!=', '<', '<=', '>', '>='])} {others[0]}",
            f"{subject} {negation}IN ({', '.join(others[: chance.randint(1, 3)])})",
            f"{subject} {negation}BETWEEN {others[0]} AND {others[1]}",
            f"{subject} {negation}LIKE {literal(chance.choice(PATTERNS))}{escape}",
            f"{subject} IS {negation}NULL",
        ]
    )


def condition(chance, depth=3):
    if not depth or chance.random() < 0.3:
        return comparison(chance)
    left = condition(chance, depth - 1)
    right = condition(chance, depth - 1)
    return chance.choice([f"{left} AND {right}", f"{left} or {right}", f"NOT {left}", f"({left})"])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_condition_gives_the_records_of_sqlites_own_where(seed):
    chance = random.Random(seed)
    values = {"INTEGER": NUMBERS, "TEXT": TEXTS}
    records = [
        {name: chance.choice(values[kind]) for name, kind in COLUMNS.items()} for _ in range(40)
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA case_sensitive_like = ON")
        columns = ", ".join(f'"{name}" {kind}' for name, kind in COLUMNS.items())
        database.execute(f"CREATE TABLE t ({columns})")
        database.executemany("INSERT INTO t VALUES (?,?,?,?)", [[*r.values()] for r in records])
        for _ in range(200):
            where = condition(chance)
            expected = [row for (row,) in database.execute(f"SELECT rowid FROM t WHERE {where}")]
            matches = compile_condition(where).matches
            found = [row for row, record in enumerate(records, 1) if matches(record)]
            assert found == expected, where


RECORD = {
    "PERSONNEL-ID": "50005800",
    "ORDER": 3,
    "LANG": ["FRE", "ENG"],
    "NONE": [],
    "INCOME": [{"SALARY": 30_000, "BONUS": [1, 2]}, {"SALARY": 45_000}],
    "PAY": Decimal("0.1000000000000000000000000000000001"),
    "RATIO": 0.1,
    "BIRTH": date(1962, 12, 4),
    "SEEN": datetime(2026, 6, 17, 12, 0, tzinfo=UTC),
    "ACTIVE": True,
}


@pytest.mark.parametrize(
    ("where", "is_match"),
    [
        ("personnel-id = '50005800' and order = 3", True),
        ("LANG = 'ENG'", True),
        ("LANG = 'eng'", False),
        ("LANG NOT IN ('ENG')", True),
        ("NOT LANG IN ('ENG')", False),
        ("NONE IS NULL", True),
        ("income.salary >= 40000", True),
        ("INCOME.SALARY BETWEEN 31000 AND 44000", False),
        ("INCOME.BONUS = 2 AND INCOME.BONUS IS NULL AND INCOME.BONUS IS NOT NULL", True),
        ("PAY > 0.1", True),
        ("RATIO = 0.1", True),
        ("BIRTH < DATE '1963-01-01' AND BIRTH LIKE '1962-%'", True),
        ("SEEN = '2026-06-17T14:00:00+02:00' AND SEEN > '2026-06-17'", True),
        ("ACTIVE = TRUE", True),
        (" OR ".join(["ORDER = 1"] * 700), False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_occurrences_and_types_are_compared_as_the_manual_says(where, is_match):
    assert compile_condition(where).matches(RECORD) is is_match


def test_no_pattern_takes_long():
    assert not compile_condition(f"S LIKE '{'%a' * 40}%b'").matches({"S": "a" * 5_000})


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("", "Enter a condition"),
        ("COUNTRY", "COUNTRY is no comparison"),
        ("COUNTRY = ", "cannot be read"),
        ("COUNTRY = 'USA", "not closed"),
        ("(A = 1", "not closed"),
        ("A = 1; DROP TABLE t", "has no meaning"),
        ("upper(A) = 'X'", "cannot be compared"),
        ("A + 1 = 2", "cannot be compared"),
        ("A IN ()", "no comparison"),
        ("A = 1e99999", "out of range"),
        ("(" * 21 + "A = 1" + ")" * 21, "20 levels"),
        ("NOT " * 2_000 + "A = 1", "20 levels"),
        ("A = " + "1" * 10_000, "10,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_condition_at_fault_is_refused_with_its_reason(where, message):
    with pytest.raises(InvalidValue, match=message):
        compile_condition(where)


def test_the_deepest_condition_is_read():
    assert compile_condition("(" * 20 + "A = 1" + ")" * 20).matches({"A": 1})


def test_any_run_of_words_is_a_condition_or_is_refused():
    chance = random.Random(1)
    text = "A B.C . , ( ) ( ) NOT IN IS NULL LIKE ESCAPE BETWEEN AND OR = < - + 1 'x' TRUE"
    words = text.split()
    read = 0
    for _ in range(2_000):
        where = "A " + " ".join(chance.choices(words, k=chance.randint(1, 6)))
        try:
            compile_condition(where).matches({"A": 1})
            read += 1
        except InvalidValue:
            continue
    assert read


def test_a_target_without_a_filter_does_without_the_parser():
    program = (
        "import sys, admin_gui.adapter.workers.target_worker;"
        "from admin_gui.model.shaping.checks import shaping_faults;"
        "shaping_faults({'@mapping': [{'file': 'A', 'name': 'B'}]});"
        "sys.exit('sqlglot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
