"""Files against a bare loop with the same guarantees: staged files, a durable position, then the
move.

Both start from the same JSON Lines. "The target" is called as the worker calls it, in this process.
"The adapter" is the whole of `run --until-idle`: its processes start, and the source checks each
event and writes the journal.
"""

import csv
import functools
import io
import os
import shutil
import time
from datetime import date
from decimal import Decimal

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from admin_gui.builtin.files.target import Files
from admin_gui.sdk.event_format import FileSchemas, decode_lines
from admin_gui.sdk.harness import Harness
from tests.benchmarks.adapter import write_events
from tests.benchmarks.timing import PROGRAM, best_of, scratch_user, seconds
from tests.builtin.files.minio import MinIO
from tests.builtin.files.output import FORMATS, in_bucket, in_folder
from tests.builtin.messaging.adapters import Adapter

EVENTS = int(os.environ.get("EVENTS", 500_000))
TARGET = "at least 70% of its rate (1.43x the time)"
ADAPTER_TARGET = "80% of its rate (1.25x the time)"
TYPES = {"string": pa.string(), "integer": pa.int64(), "date": pa.date32()}
decode = msgspec.json.Decoder(float_hook=Decimal).decode
encode = msgspec.json.Encoder(decimal_format="number").encode


def blocks(path):
    with open(path, "rb") as file:
        yield from iter(lambda: file.readlines(2**20), [])


def feed(harness, path):
    with harness:
        target, schemas, count, waiting = harness.target, FileSchemas(), 0, 0
        for block in blocks(path):
            for line in decode_lines(b"".join(block)):
                getattr(target, line.op)(
                    schemas.item(line) if line.op == "create" else schemas.event(line)
                )
                target.commit(None)
                count, waiting = count + 1, waiting + 1
                if target.flush_due or waiting >= target.batch_size:
                    target.flush(f"j:1:{count}")
                    target.flush_due, waiting = False, 0
        target.flush(f"j:1:{count}")


def run_adapter(folder, path, type_name, settings):
    shutil.rmtree(folder, ignore_errors=True)
    adapter = Adapter(folder).source("Event File", {"source": path}).target(type_name, settings)
    return seconds(*PROGRAM, "run", adapter.folder, "--until-idle")


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def arrow_type(field):
    if "fields" in field:
        kind = pa.struct([(each["name"], arrow_type(each)) for each in field["fields"]])
    else:
        kind = TYPES.get(field["type"]) or pa.decimal128(field["precision"], field["scale"])
    return pa.list_(kind) if field.get("multiple") else kind


def bare_jsonl(file, create, chunks):
    for events in chunks:
        file.writelines([encode(event) + b"\n" for event in events])


def bare_csv(file, create, chunks):
    def cell(value):
        if isinstance(value, list):
            return encode(value).decode()
        return f"'{value}" if isinstance(value, str) and value.startswith(signs) else value

    signs, names = tuple("=+-@\t\r"), [field["name"] for field in create["fields"]]
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(["_op", *names])
    for events in chunks:
        writer.writerows(
            [event["op"], *[cell(event["data"].get(name)) for name in names]] for event in events
        )
    text.detach()


def bare_parquet(file, create, chunks):
    schema = pa.schema(
        [("_op", pa.string()), *((field["name"], arrow_type(field)) for field in create["fields"])]
    )
    with pq.ParquetWriter(file, schema) as writer:
        for events in chunks:
            for event in events:
                event["data"].update(
                    _op=event["op"], BIRTH=date.fromisoformat(event["data"]["BIRTH"])
                )
            writer.write_table(pa.Table.from_pylist([event["data"] for event in events], schema))


def bare(output, path, format):
    system, root, is_local = output.system, output.root, "folder" in output.settings
    with open(path, "rb") as file:
        create = decode(file.readline())
    chunks = ([event for event in map(decode, block) if "data" in event] for block in blocks(path))

    def put(name, write):
        if is_local:
            os.makedirs(root, exist_ok=True)
            with open(f"{root}/{name}", "wb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
        else:
            write(file := io.BytesIO())
            with system.open_output_stream(f"{root}/{name}") as stream:
                stream.write(file.getbuffer())

    put(".staged", lambda file: globals()[f"bare_{format}"](file, create, chunks))
    put(".position", lambda file: file.write(b"%d" % EVENTS))
    system.move(f"{root}/.staged", f"{root}/1.{format}")


def count_rows(output, format):
    contents = map(output.content, output.paths())
    if format == "parquet":
        return sum(pq.read_metadata(pa.BufferReader(content)).num_rows for content in contents)
    return sum(content.count(b"populate") for content in contents)


def contend(scratch, output, format, where):
    path, settings = scratch / "events.jsonl", {**output.settings, "format": format}

    def checked(work):
        taken = work()
        assert count_rows(output, format) == EVENTS
        output.system.delete_dir_contents(output.root)
        return taken

    works = [
        lambda: timed(feed, Harness(Files, settings, scratch), path),
        lambda: run_adapter(scratch / "Site", path, "Files", settings),
        lambda: timed(bare, output, path, format),
    ]
    target, whole, theirs = best_of(2, *(functools.partial(checked, work) for work in works))
    yield (
        f"Files, {EVENTS:,} records as {format} to {where}: the target",
        target,
        theirs,
        "a bare loop",
        TARGET,
    )
    yield "the same: the adapter, from its start", whole, theirs, "a bare loop", ADAPTER_TARGET


def measure():
    with scratch_user() as scratch:
        write_events(scratch / "events.jsonl", EVENTS)
        for format in FORMATS:
            yield from contend(scratch, in_folder(scratch / "out"), format, "a folder")
        minio = MinIO(scratch)
        try:
            for format in ("jsonl", "parquet"):
                yield from contend(scratch, in_bucket(minio), format, "MinIO")
        finally:
            minio.kill()
