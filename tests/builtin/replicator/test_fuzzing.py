"""Any bytes give events or a clear stop. `REPLICATOR_SEEDS` says how many are tried."""

import contextlib
import io
import os
import random
import time
import tracemalloc

from admin_gui.builtin.replicator.decoder import MessageDecoder
from admin_gui.builtin.replicator.definitions.buffer_layout import buffer_layout
from admin_gui.builtin.replicator.definitions.ddm import parse_ddm
from admin_gui.builtin.replicator.definitions.fdt import parse_fdt
from admin_gui.builtin.replicator.definitions.text import definition_text
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.file_layouts import FileLayouts, LayoutRow
from admin_gui.builtin.replicator.messages.framing import frames_in
from admin_gui.builtin.replicator.messages.headers import ImageKind
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.intake import Intake, RefusedMessage
from tests.builtin.replicator import employees
from tests.builtin.replicator.building import COMBINATIONS, MAINFRAME, with_descriptor

SEEDS = range(int(os.environ.get("REPLICATOR_SEEDS", 400)))
#: Of the processor's time for one input, which a busy machine does not lengthen.
MOST_SECONDS = 10
MOST_BYTES = 64 * 2**20


def damaged(chance, data, alphabet=b"\0\1\2\x10\x20\x40\x7f\x80\xff"):
    data = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(data))
        other = chance.randrange(len(data))
        kind = chance.random()
        if kind < 0.85:
            data[start] = chance.choice([chance.choice(alphabet), chance.randrange(256)])
        elif kind < 0.93:
            data[start:start] = data[other : other + chance.randrange(200)]
        elif start:
            del data[start : start + chance.randrange(200)]
    return bytes(data)


@contextlib.contextmanager
def in_time(seed):
    began = time.process_time()
    yield
    assert time.process_time() - began < MOST_SECONDS, seed


def lines_of(capture, rows):
    decoder = MessageDecoder(FileLayouts(rows))
    for framing, frame in frames_in(io.BytesIO(capture)):
        decoder.take(framing.message_in(frame), is_whole=framing.has_whole_messages)
    return decoder.decoded.lines


def capture_of(chance):
    build = chance.choice(COMBINATIONS)
    record = employees.invented_record(chance, 1)
    by_buffer = build.record("U", 1, A=employees.image(record, build), K=b"key")
    by_table = build.record("R", 1, A=employees.table_image(record, build))
    messages = [
        *build.split(1, build.transaction(1, by_buffer)),
        build.message(build.utility(b"\x48"), employees.field_table(build)),
        build.message(*build.transaction(2, by_table)),
    ]
    for _ in range(chance.randrange(3)):
        messages = list(map(with_descriptor, messages))
    return b"".join(messages)


def test_damaged_captures_give_valid_events_or_a_reason(tmp_path):
    rows = [LayoutRow.of(employees.layout_row(tmp_path))]
    stops = 0
    for seed in SEEDS:
        chance = random.Random(seed)
        with in_time(seed):
            lines = lines_of(damaged(chance, capture_of(chance)), rows)
        refused = [line for line in lines if isinstance(line, RefusedMessage)]
        assert all(0 < len(line.reason) < 1000 for line in refused), seed
        Intake(FileSchemas()).take([line for line in lines if line not in refused])
        stops += bool(refused)
    assert 0 < stops < len(SEEDS)


def test_damaged_definitions_are_read_or_refused(adabas):
    fdts = [employees.FDT.encode(), (adabas / "Pictures.fdt").read_bytes()]
    ddms = [employees.DDM.encode(), (adabas / "EmployeeX.systrans").read_bytes()]
    buffers = [employees.BUFFER.encode(), b"AQC,AT1-NC,AT1-N(1-N),AAL,AA,*,AH,8,U,E(DATE),'x',2X."]
    usable = 0
    for seed in SEEDS:
        chance = random.Random(seed)
        texts = [chance.choice(each) for each in (fdts, ddms, buffers)]
        texts[seed % 3] = damaged(chance, texts[seed % 3], b"019,-.()'*ACGNPSU \n")
        fdt, ddm, buffer = map(definition_text, texts)
        with in_time(seed), contextlib.suppress(BadDefinition):
            layout = buffer_layout(buffer, parse_fdt(fdt), parse_ddm(ddm))
            record = MAINFRAME.record("I", 1, A=chance.randbytes(chance.randrange(500)))
            message = MAINFRAME.message(*MAINFRAME.transaction(1, record))
            assert lines_of(message, [LayoutRow(layouts={ImageKind.AFTER: layout})])
            usable += 1
    assert 0 < usable < len(SEEDS)


def test_a_record_of_very_many_segments_is_read_in_time():
    message = MAINFRAME.message(*[MAINFRAME.status("INIT")] * 2000)
    parts = [message[start : start + 4] for start in range(0, len(message), 4)]
    segments = [with_descriptor(part, 3) for part in parts]
    capture = b"".join(segments) + with_descriptor(b"", 2)
    with in_time("segments"):
        assert len(lines_of(capture * 3, [])) == 6000


def test_the_largest_numbers_take_little_memory():
    build = MAINFRAME
    member = build.entry("AT", "AT", 0x01, 65535, kind=3, outer=65535, inner=65535, group="AQ")
    nested = buffer_layout("AQC,4,B,AT1-NC,4,B,AT1-N(1-N).", parse_fdt(employees.FDT))
    counts = build.record("I", 1, A=build.binary(49_999, 4) * 100)
    capture = build.message(build.field_table("T", [member]), *build.transaction(1, counts))
    capture += capture[:12] + b"\xff" * 52
    tracemalloc.start()
    try:
        lines = lines_of(capture, [LayoutRow(layouts={ImageKind.AFTER: nested})])
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()
    assert sum(isinstance(line, RefusedMessage) for line in lines) == 3
