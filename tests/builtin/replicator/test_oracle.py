"""The vendor's client reads what the tests build, and builds what the product reads."""

import random

from tests.builtin.replicator import employees
from tests.builtin.replicator.oracle import ask_vendor, read_by_vendor
from tests.builtin.replicator.reading import Reading


def in_common_form(value):
    """The client keeps empty occurrences, has underscores in names, and dates as text."""
    if isinstance(value, dict):
        return {name.upper().replace("_", "-"): in_common_form(v) for name, v in value.items()}
    if isinstance(value, list):
        items = [in_common_form(item) for item in value]
        return [item for item in items if (any(item.values()) if isinstance(item, dict) else item)]
    return value if isinstance(value, int) else str(value)


def test_the_vendors_client_finds_the_same_values(tmp_path, build):
    record = employees.invented_record(random.Random(3), 828)
    record["INCOME"][0]["SALARY"] = -12345
    record["LEAVE-TAKEN"] = -7
    elements = build.transaction(5, build.record("I", 828, A=employees.table_image(record, build)))
    messages = [
        build.message(employees.field_table(build), *elements[:2]),
        build.message(build.continuation(5), *elements[2:], number=2),
    ]
    start, header, (kind, values) = read_by_vendor(tmp_path, messages)["found"]
    assert (start, header, kind) == (["SUB1", 5, 12, 1], ["I", 11, 828], "A")
    (ours,) = Reading(tmp_path).more(*messages).records
    assert in_common_form(ours) == in_common_form({"ISN": 828, **values})


def test_what_the_vendors_client_builds_is_read(reading, build):
    image = build.text("ÄB", 4) + build.packed(-12, 2)
    message = ask_vendor("build", *str(build).split("-"), image.hex())
    reading.more(bytes.fromhex(message))
    assert reading.records == [{"ISN": 828, "AA": "ÄB", "AB": -12}]
    (event,) = reading.events
    assert (event.operation, event.subscription, event.origin) == ("update", "VENDOR", "12/11")
