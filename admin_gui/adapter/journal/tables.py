"""The journal's tables, by the version of its format that brought them."""

VERSION = 2

FIRST_TABLES = """
CREATE TABLE IF NOT EXISTS journal (id TEXT, head INTEGER, kept_bytes INTEGER);

CREATE TABLE IF NOT EXISTS members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT,
    name TEXT,
    is_present INTEGER DEFAULT 1,
    source INTEGER,              -- a target's one source, if it has one
    class TEXT,
    key TEXT DEFAULT '',
    offset TEXT,
    trimmed_to INTEGER DEFAULT 0,
    trimmed INTEGER DEFAULT 0);

-- The JSON Lines of a block, or of a part of an open transaction.
CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY, data BLOB);

CREATE TABLE IF NOT EXISTS blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER,
    first INTEGER,               -- the number of its first event
    next INTEGER,                -- the position after its last event
    continues INTEGER,           -- whether its transaction goes on in the next block
    time REAL,
    size INTEGER,
    content INTEGER);
CREATE INDEX IF NOT EXISTS blocks_by_position ON blocks (next);

-- The parts of open transactions, which become blocks at their commit.
CREATE TABLE IF NOT EXISTS pending (
    id INTEGER PRIMARY KEY,
    source INTEGER,
    tx TEXT,
    count INTEGER,
    has_create INTEGER,
    size INTEGER,
    content INTEGER);
CREATE INDEX IF NOT EXISTS pending_by_transaction ON pending (source, tx);

CREATE TABLE IF NOT EXISTS creates (
    number INTEGER PRIMARY KEY,
    source INTEGER,
    file TEXT,                   -- followed by a tab and its origin, if it names one
    line BLOB);

INSERT INTO journal
    SELECT lower(hex(randomblob(8))), 0, 0 WHERE NOT EXISTS (SELECT 1 FROM journal);
"""

#: By name, the columns of each table that version 2 has added.
SECOND_TABLES = {
    # The events from `first` on were written by the start of the adapter that drew this token.
    "starts": "first INTEGER PRIMARY KEY, token TEXT",
    # What a source keeps with `set_note`, as JSON.
    "notes": "source INTEGER, key TEXT, value TEXT, PRIMARY KEY (source, key)",
    # What the adapter remembers about a source or target, as JSON. See `members.Fact`.
    "facts": "member INTEGER, name TEXT, value TEXT, PRIMARY KEY (member, name)",
    # The origin from which a target has had each file.
    "origins": "target INTEGER, file TEXT, origin TEXT, PRIMARY KEY (target, file)",
    # The gaps that sources have left, each before the event at `position`. See `records.breaks`.
    "breaks": (
        "id INTEGER PRIMARY KEY AUTOINCREMENT, "
        "position INTEGER, source INTEGER, file TEXT, reason TEXT"
    ),
    # How many events each source has read, and when the latest came. See `file_counts`.
    "file_counts": (
        "source INTEGER, file TEXT, operation TEXT, events INTEGER, time REAL, "
        "PRIMARY KEY (source, file, operation)"
    ),
    # What loads and verifications keep from being trimmed. See `records.holds`.
    "holds": "token TEXT PRIMARY KEY, source INTEGER, position INTEGER",
}
