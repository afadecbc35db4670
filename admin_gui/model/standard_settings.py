"""The settings that every environment, source and target has, described as parameters."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from admin_gui.model import alert_settings
from admin_gui.model.alert_settings import MASK_KEY_NAME
from admin_gui.model.entries import Context, Entry, Kind
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import (
    Boolean,
    Choice,
    Directory,
    Group,
    Layout,
    Number,
    Parameter,
    String,
    Table,
)

#: The key of the property table among an entry's settings.
PROPERTIES = "@properties"

COLOURS = {
    "grey": "#7b8494",
    "blue": "#3b78e7",
    "amber": "#d9920b",
    "purple": "#9160dd",
    "green": "#2f9e55",
    "red": "#dc3b3b",
}

DESCRIPTION = String("@description", "Description")
ENABLED = Boolean("@enabled", "Enabled", default=True, per_environment=True)
COLOUR = Choice(
    "@colour",
    "Colour",
    {name: name.title() for name in COLOURS},
    default="grey",
    help="Marks this environment in the tree and on its editors.",
)
TIME_LIMIT = Number(
    "@timeLimit",
    "Time limit (seconds)",
    default=20,
    minimum=1,
    maximum=86_400,
    help="How long a package may take to load, and a target to start in Check and Test.",
)

JOURNAL_LIMIT = Number(
    "@journalLimit",
    "Journal size (MB)",
    default=1024,
    minimum="0.01",
    help=(
        "Delivered events are kept up to this size. "
        "When undelivered ones fill it, the sources pause."
    ),
)
RECORDS_LIMIT = Number(
    "@recordsLimit",
    "Kept records (MB)",
    default=10_240,
    minimum=0,
    help=(
        "Room for the latest record of each key, from which targets are loaded and verified. "
        "At most half the free disk is used. 0 keeps none."
    ),
)
PROTECTED = Boolean(
    "@protected",
    "Protected",
    help="Saving and stopping ask first, and a changed package must be accepted.",
)
SAME_ORIGINS = String(
    "@sameOrigins",
    "Origins that are the same",
    help=(
        "After a file or a database has moved. "
        "Such as 12/11 = 14/11, or 12 = 14; shop.old = shop.new"
    ),
)
MASK_KEY = String(
    MASK_KEY_NAME,
    "Mask key",
    secret=True,
    help=(
        "Under this secret, a mapping masks fields. Another key gives other masks, "
        "so a change stops each target that masks."
    ),
)
JAVA_HOME = Directory(
    "javaHome", "Java home", help="Unset: JAVA_HOME, or else the Java that is installed."
)
JAVA_OPTIONS = String(
    "javaOptions", "JVM options", help="Such as -Xmx512m, with spaces between them."
)
JAVA_LIBRARIES = Directory(
    "javaLibraries",
    "Java library folder",
    default="lib",
    help=(
        "Its jars are on the class path of every Java target and JMS source. "
        "Put the vendor's SDK jar, the logging jars and a JMS client there."
    ),
)
ENVIRONMENT: Layout = [
    DESCRIPTION,
    COLOUR,
    PROTECTED,
    TIME_LIMIT,
    JOURNAL_LIMIT,
    RECORDS_LIMIT,
    SAME_ORIGINS,
    MASK_KEY,
    alert_settings.GROUP,
    Group("Java", [JAVA_HOME, JAVA_OPTIONS, JAVA_LIBRARIES]),
]

START_FROM = Choice(
    "@startFrom",
    "First start",
    {"oldest": "From the oldest event kept", "now": "From then on"},
    default="oldest",
    help="Afterwards it always goes on from where it was.",
)
MIRRORS = Boolean(
    "@mirrors",
    "Treat as a mirror",
    help=(
        "For a type that holds each record's present state, and does not say so itself. "
        "A mirror is not well while it needs a load."
    ),
)
CALL_LIMIT = Number(
    "@callLimit",
    "Call limit (seconds)",
    minimum="0.1",
    maximum=10**6,
    help=(
        "A call that takes longer counts as hung, and is tried again. "
        "Unset: the type's own, usually 60."
    ),
)
VERIFY_AT = String(
    "@verifyAt",
    "Verify daily at",
    pattern=r"([01]?[0-9]|2[0-3]):[0-5][0-9]",
    pattern_words="a time of day from 00:00 to 23:59, such as 02:30",
    help="A local time, such as 02:30, at which a mirror is compared with the kept records.",
)
SET_ASIDE_LIMIT = Number(
    "@setAsideLimit",
    "Set aside by itself, up to",
    default=0,
    minimum=0,
    maximum=10_000,
    whole=True,
    help=(
        "A transaction that fails because of one record is set aside unasked, "
        "until so many are on its list. 0: it waits for you."
    ),
)
FILES = String(
    "@files",
    "Files",
    help="Such as EMPLOYEES, or with its origin 12/11:EMPLOYEES. Empty: every file.",
)
SUBSCRIPTIONS = String("@subscriptions", "Subscriptions", help="Empty: every subscription.")
OMIT = String(
    "@omit", "Fields to leave out", help="Such as BIRTH, INCOME.SALARY or EMPLOYEES.PHONE."
)
FILTER = Table(
    "@filter",
    "Filter",
    [String("file", "File"), String("where", "Condition")],
    help="Only records that match are given, such as those with COUNTRY = 'USA'.",
)
MAPPING = Table(
    "@mapping",
    "Mapping",
    [
        String("file", "File"),
        String("field", "Field"),
        String("name", "New name"),
        String("as", "Conversion"),
    ],
    help=(
        "Renames a file or a field, and converts a field as natural-date, natural-time, "
        "yyyymmdd, days, scale:N, columns:N or mask."
    ),
)
CONFIRMED_NAMES = String(
    "@confirmedNames",
    "Names that may match nothing",
    help=(
        "Files, subscriptions and fields that are spelt right, although no source has had them yet."
    ),
)
SHARE = String(
    "@share",
    "Files that origins may share",
    help=(
        "Their records come from several origins under one name, and no key occurs in two. "
        "* means all."
    ),
)
VALUES_AS_WRITTEN = Boolean(
    "@valuesAsWritten",
    "Take values as written",
    help=(
        "For Debezium's events without their schema: "
        "a decimal then arrives as base64, and a date as a count."
    ),
)
CUT_TIMES = Boolean(
    "@cutTimes",
    "Cut times to microseconds",
    help=(
        "Otherwise a finer time stops the source. "
        "Records whose keys differ only in the lost digits become one."
    ),
)
NOT_KEPT = String(
    "@notKept",
    "Files not to keep",
    help=(
        "Their records are delivered, but not kept for loads and Verify Data. "
        "Such as AUDIT, or with its origin 12/11:AUDIT. * means all."
    ),
)
OPERATIONS = [
    Boolean(f"@{operation}", label, default=True)
    for operation, label in {
        "populate": "Initial state",
        "insert": "Inserts",
        "update": "Updates",
        "delete": "Deletes",
        "command": "Commands",
    }.items()
]


def source_choice(sources: Iterable[str]) -> Choice:
    """Returns the setting that chooses the one source whose events a target gets."""
    options = {"": "Every source"} | {name: name for name in sources}
    return Choice("@source", "Source", options, default="")


def running_group(kind: Kind, sources: Iterable[str]) -> Group:
    """Returns the last group of an editor: how the adapter runs this source or target."""
    if kind == Kind.SOURCE:
        reading = [VALUES_AS_WRITTEN, CUT_TIMES, NOT_KEPT]
        return Group("Reading", [ENABLED, *reading, alert_settings.EXPECT_EVERY])
    data = [FILES, SUBSCRIPTIONS, OMIT, FILTER, MAPPING, CONFIRMED_NAMES]
    given = Group("What it is given", [*data, SHARE, *OPERATIONS])
    source = source_choice(sources)
    delivery = [ENABLED, source, START_FROM, MIRRORS, VERIFY_AT, CALL_LIMIT, SET_ASIDE_LIMIT]
    return Group("Delivery", [*delivery, given])


def journal_limit(context: Context) -> int:
    """Returns how many bytes an environment's journal may hold."""
    return int(setting(context.own, JOURNAL_LIMIT) * 2**20)


def records_limit(context: Context | None) -> int:
    """Returns how many bytes an environment's kept records may take. None gives the default."""
    megabytes = setting(context.own, RECORDS_LIMIT) if context else RECORDS_LIMIT.value(None)
    return int(megabytes * 2**20)


def setting(entry: Entry, parameter: Parameter) -> Any:
    """Returns the typed value, or the default where the stored one is at fault."""
    try:
        value = parameter.value(entry.settings.get(parameter.key) or None)
    except InvalidValue:
        value = None
    return parameter.value(None) if value is None else value
