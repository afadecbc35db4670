"""The replicator's messages: decoding every field, and from a capture into PostgreSQL."""

import json
import os
import random
import time

from admin_gui.builtin.replicator.decoder import MessageDecoder
from admin_gui.builtin.replicator.file_layouts import FileLayouts
from tests.benchmarks.timing import PROGRAM, best_of, scratch_user, seconds
from tests.builtin.database import servers
from tests.builtin.replicator import employees
from tests.builtin.replicator.building import MAINFRAME
from tests.builtin.replicator.oracle import read_by_vendor

RECORDS = int(os.environ.get("BENCHMARK_RECORDS", 100_000))
DECODED = RECORDS // 5
ROUNDS = int(os.environ.get("BENCHMARK_ROUNDS", 2))


def _messages(count, image_of):
    """Returns a message for each transaction of ten records."""
    chance = random.Random(5)
    messages = []
    for number in range(1, count // 10 + 1):
        isns = range(10 * number, 10 * number + 10)
        images = {isn: image_of(employees.invented_record(chance, isn)) for isn in isns}
        records = [MAINFRAME.record("I", isn, A=image) for isn, image in images.items()]
        messages.append(MAINFRAME.message(*MAINFRAME.transaction(number, *records), number=number))
    return messages


def _lines(messages, layouts):
    decoder = MessageDecoder(layouts)
    for message in messages:
        decoder.take(message)
    return decoder.decoded.lines


def _decoding_seconds(messages):
    began = time.process_time()
    lines = _lines(messages, FileLayouts())
    took = time.process_time() - began
    assert sum(line.startswith(b'{"op":"insert"') for line in lines) == DECODED
    return took


def _decoding(folder):
    messages = [MAINFRAME.message(employees.field_table())]
    messages += _messages(DECODED, employees.table_image)
    ours, theirs = best_of(
        ROUNDS,
        lambda: _decoding_seconds(messages),
        lambda: read_by_vendor(folder, messages)["seconds"],
    )
    work = f"Decode every field of {DECODED:,} of the replicator's records"
    return work, ours, theirs, "adapya-era", "3x faster"


def _into_postgresql(folder, server, *settings):
    url = server.new_database()
    environment = folder / f"run{len(list(folder.iterdir()))}"
    seconds(*PROGRAM, "init", environment)
    seconds(*PROGRAM, "add", environment, "source", "In", "Event File", *settings)
    seconds(*PROGRAM, "add", environment, "target", "Out", "Database", f"url={url}")
    took = seconds(*PROGRAM, "run", environment, "--until-idle")
    assert servers.execute(url, "SELECT count(*) FROM employees")[0][0] == RECORDS
    return took


def _delivery(folder):
    rows = [employees.layout_row(folder)]
    messages = _messages(RECORDS, employees.image)
    (folder / "capture.bin").write_bytes(b"".join(messages))
    lines = _lines(messages, FileLayouts.from_parameters({"layouts": rows}))
    (folder / "events.jsonl").write_bytes(b"\n".join(lines) + b"\n")
    binary = [f"source={folder}/capture.bin", "format=replicator"]
    binary.append(f"layouts={json.dumps(rows, default=str)}")
    with servers.Postgresql(is_durable=True) as server:
        ours, as_json = best_of(
            ROUNDS,
            lambda: _into_postgresql(folder, server, *binary),
            lambda: _into_postgresql(folder, server, f"source={folder}/events.jsonl"),
        )
    work = f"{RECORDS:,} records from the replicator's messages into PostgreSQL"
    return work, ours, as_json, "the same as JSON", "within 2x"


def measure():
    with scratch_user() as folder:
        yield _decoding(folder)
        yield _delivery(folder)
