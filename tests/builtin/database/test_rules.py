"""The quick way of the Database target's rules, for a URL that is surely right."""

import random
import subprocess
import sys

from admin_gui.builtin.database import rules
from admin_gui.builtin.database.connecting import url

PIECES = [
    ["sqlite", "postgresql", "postgres", "mysql", "mariadb", "db2", "oracle", "mssql", "sqlserver"],
    ["://", "://", ":///", ":////"],
    ["", "", "me@", "me:secret@"],
    ["db1", "db1.example.org", "a,b", "", ":memory:", "out.db"],
    ["", "", ":5432", ":0", ":59999", ":65536", ":x"],
    ["/hr", "/hr", "/hr.db", "/", "", "/a;b"],
    ["", "", "?sslmode=require", "?host=a,b", "?host=a&host=b", "?uri=true", "?a=1&a=2", "?a=;"],
]


def test_each_url_that_takes_the_quick_way_can_be_read(tmp_path):
    chance = random.Random(16)
    texts = {"".join(map(chance.choice, PIECES)) for _ in range(20_000)}
    plain = list(filter(rules.PLAIN_URL.fullmatch, texts))
    assert len(plain) > 100
    for text in plain:
        assert url.parse(text, None, None, tmp_path).dialect


def test_a_plain_url_is_checked_without_sqlalchemy():
    script = """if True:
        import sys
        from admin_gui.builtin.database import rules
        values = dict.fromkeys(["column", "preSql", "postSql"]) | {"url": "postgresql://db1:5432/hr"}
        print(list(rules.faults(values, None)), "sqlalchemy" in sys.modules)
    """
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout == "[] False\n"
