"""The Database target's parameters."""

from __future__ import annotations

from admin_gui.builtin.connections.plain_login import allow_plain_parameter
from admin_gui.sdk import Address, Boolean, Choice, Group, Layout, Number, String

DURATION = r"\s*(\d{1,9}(?:\.\d{1,9})?)\s*(s|ms|us)\s*"
_STATEMENTS = (
    "End each statement with a semicolon at the end of a line. Check, Test and Try never run them."
)
_KINDS = {
    "sqlite": "SQLite",
    "postgresql": "PostgreSQL",
    "mysql": "MariaDB or MySQL",
    "db2": "DB2",
    "oracle": "Oracle",
    "mssql": "SQL Server",
}

FORM: Layout = [
    Address(
        "url",
        "URL",
        _KINDS,
        file_kinds=["sqlite"],
        settings_kind="db2",
        has_choices=True,
        default="sqlite:///out/database.db",
        required=True,
        per_environment=True,
        destination=True,
        help="sqlite:///file.db; postgresql://host:port/database, and likewise mysql://, db2://, "
        "oracle:// and "
        "mssql://; or DB2's HOSTNAME=host;PORT=50000;DATABASE=db.",
    ),
    String(
        "username", "User name", per_environment=True, help="Takes the place of a user in the URL."
    ),
    String("password", "Password", secret=True, help="Takes the place of a password in the URL."),
    allow_plain_parameter(
        "Lets the password itself go to another machine without TLS, readable on the way, where "
        "the server asks for it."
    ),
    Group(
        "Tables",
        [
            String(
                "schema",
                "Schema",
                has_choices=True,
                per_environment=True,
                destination=True,
                help="Empty: the user's default schema. SQLite has none.",
            ),
            String(
                "table",
                "Table",
                has_choices=True,
                destination=True,
                help="Empty: each file goes to a table of its own name.",
            ),
            String(
                "column",
                "Columns",
                default="*",
                names="fields",
                destination=True,
                help="The fields to write, in this order, with commas between them. * takes all.",
            ),
            Choice(
                "writeMode",
                "Write mode",
                {"replicate": "Replicate", "insert": "Insert"},
                default="replicate",
                destination=True,
                help="Replicate keeps the tables equal to the source. Insert appends a row for "
                "each populate, "
                "insert and update, and ignores deletes.",
            ),
            Boolean(
                "shareTables",
                "Several files may write to one table",
                help="Otherwise a second source or file that maps to a table is an error.",
            ),
            Boolean(
                "clearExisting",
                "Refresh and drop may clear any table",
                help="Otherwise they empty or remove only tables that this target made for that "
                "file alone.",
            ),
            Choice(
                "keysShift",
                "Keys shift at the source",
                {"ask": "Ask when it matters", "yes": "Yes", "no": "No"},
                default="ask",
                help="Whether one statement may give a record a key that another frees only "
                "afterwards. It settles a delete from Debezium that may mean either record.",
            ),
            Boolean(
                "stripNul",
                "Strip NUL characters from text",
                help="PostgreSQL cannot store them. Otherwise such a value is an error there.",
            ),
        ],
    ),
    Group(
        "Batches",
        [
            Number(
                "batchSize",
                "Batch size",
                minimum=1,
                whole=True,
                help="Events in one database transaction. Empty: whatever is waiting, or 1,000 "
                "in insert mode.",
            ),
            String(
                "batchTimeout",
                "Batch time-out",
                default="1s",
                pattern=DURATION,
                pattern_words="a number and s, ms or us, such as 500ms",
                help="The longest wait for a batch to fill: a number and s, ms or us.",
            ),
        ],
    ),
    Group(
        "SQL around a run",
        [
            String(
                "preSql",
                "SQL before",
                multiline=True,
                help=f"Runs before a run's first write. {_STATEMENTS}",
            ),
            Choice(
                "preSqlRuns",
                "Run SQL before",
                {
                    "ask": "Ask at the second run",
                    "first": "The first run only",
                    "every": "Every run",
                },
                default="ask",
                help="A later run brings only new events, so SQL that empties a table would lose "
                "the earlier rows.",
            ),
            String(
                "postSql",
                "SQL after",
                multiline=True,
                help="Runs at the end of each run, when every source has ended and all is "
                f"delivered. {_STATEMENTS}",
            ),
        ],
    ),
]
