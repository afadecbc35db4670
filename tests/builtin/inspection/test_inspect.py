"""Inspect, on the Demo's capture and on damaged copies of it."""

import json
import os
import random

import pytest

from admin_gui.builtin.inspection import inspector
from admin_gui.environment import user_folders
from admin_gui.sdk.inspection import Capture, Definitions, ElementRange, InspectedElements
from tests.builtin.inspection import staff
from tests.builtin.inspection.staff import BUILDER
from tests.builtin.replicator.building import with_descriptor
from tests.fixtures import start_admin

DEFINITIONS = Definitions(fdt=str(staff.FDT), ddm=str(staff.DDM), buffer=staff.BUFFER)
OPTIONS = ["--fdt", staff.FDT, "--ddm", staff.DDM, "--buffer", staff.BUFFER]
EVERY_ELEMENT = ElementRange()


@pytest.fixture
def inspect(tmp_path):
    def inspect_bytes(content, definitions=DEFINITIONS, wanted=EVERY_ELEMENT):
        path = tmp_path / "capture"
        path.write_bytes(content)
        *reports, totals = inspector.inspect(Capture(str(path), definitions), wanted)
        lots = [each.elements for each in reports if isinstance(each, InspectedElements)]
        return [element for lot in lots for element in lot], totals

    return inspect_bytes


def run(*arguments):
    process = start_admin(*arguments)
    output, errors = process.communicate(timeout=120)
    return process.returncode, output, errors


def inserting(*images):
    records = [staff.record("I", isn, A=image) for isn, image in enumerate(images, 1)]
    return BUILDER.message(*BUILDER.transaction(1, *records))


def images_in(elements):
    return [element for element in elements if element.tag == "URBD"]


def test_the_demos_capture_is_the_one_that_its_module_writes():
    assert staff.CAPTURE.read_bytes() == b"".join(staff.messages())


@pytest.mark.parametrize("on_server", [{staff.CAPTURE}, {staff.FDT}, {staff.CAPTURE, staff.DDM}])
def test_the_command_prints_the_same_whichever_files_are_a_servers(admin, remote, on_server):
    words = [staff.CAPTURE, *OPTIONS, "--headers"]
    with_urls = [remote.url(word) if word in on_server else word for word in words]
    assert admin("inspect", *with_urls).stdout == admin("inspect", *words).stdout
    assert remote.calls.count("staging.finish_upload") == 3 - len(on_server)


def test_the_format_buffer_of_a_servers_fdt_is_the_same(admin, remote):
    printed = admin("format-buffer", remote.url(staff.FDT)).stdout
    assert printed == admin("format-buffer", staff.FDT).stdout
    assert remote.calls == ["captures.explicit_buffer"]


def test_a_server_shows_neither_its_key_nor_its_settings(admin, remote, site):
    site.save({"password": "hunter2", "@properties": [{"field": "A"}]})
    for file in (user_folders.key_file(), site.folder / "secrets", site.context, site.table()):
        url = remote.url(file)
        for words in (["inspect", url], ["inspect", staff.CAPTURE, "--ddm", url]):
            assert "may hold secrets" in admin(*words, status=1).stderr
        assert "may hold secrets" in admin("format-buffer", url, status=1).stderr


def test_the_command_sets_each_fields_bytes_beside_its_value():
    status, output, _ = run("inspect", staff.CAPTURE, *OPTIONS, "--json")
    report = json.loads(output)
    image = [each for each in report["elements"] if each["tag"] == "URBD"][1]
    fields = {field["name"]: (field["bytes"], field["value"]) for field in image["data"]}
    assert status == 0
    assert report["totals"]["records"] == 7
    assert fields["NAME (AE)"][1] == "Weißhaupt"
    assert fields["BIRTH (AH)"] == ("0717669C", "1964-11-30")
    assert fields["SALARY (AS) [1]"] == ("007425050C", "74250.50")


def test_the_command_fails_for_a_damaged_capture_and_for_a_bad_buffer(tmp_path):
    (tmp_path / "cut").write_bytes(staff.CAPTURE.read_bytes()[:-40])
    status, output, _ = run("inspect", tmp_path / "cut", *OPTIONS)
    assert status == 1
    assert "Lindqvist" in output
    assert "Problem: The header announces" in output
    status, _, errors = run("inspect", staff.CAPTURE, "--fdt", staff.FDT, "--buffer", "ZZ.")
    assert status == 1
    assert "ZZ" in errors


def test_the_command_writes_an_explicit_buffer():
    _, output, _ = run("format-buffer", staff.FDT, "--occurrences", "3")
    assert output.startswith("AA,8,A,AC,20,A,AE,20,A,AH,4,P,AO,6,A,AZC,2,B,AZ1-3,3,A,AQC")


def test_without_definitions_an_image_is_shown_as_text_and_is_no_problem(inspect):
    elements, totals = inspect(staff.CAPTURE.read_bytes(), Definitions())
    assert totals.unread_images == 8
    assert totals.problems == 0
    assert images_in(elements)[0].data[0].value == "S0000001"


def test_a_bad_digit_is_marked_and_the_next_record_is_still_read(inspect):
    bad = bytearray(staff.image(1))
    bad[48] = 0xFA
    elements, totals = inspect(inserting(bytes(bad), staff.image(2)))
    first, second = images_in(elements)
    assert [field.name for field in first.data if field.is_damaged] == ["BIRTH (AH)"]
    assert totals.first_problem_at == first.number
    assert totals.problems == 1
    assert second.data[1].value == "Jürgen"


def test_a_short_image_is_shown_up_to_the_place_where_it_stops(inspect):
    elements, _ = inspect(inserting(staff.image(1)[:33]))
    (image,) = images_in(elements)
    assert [field.value for field in image.data] == ["S0000001", "Greta", "Lindq"]
    assert image.data[-1].is_damaged
    assert "It ends in the field NAME" in image.problem


def test_what_only_the_sequence_shows_is_a_problem_too(inspect):
    elements, _ = inspect(BUILDER.message(BUILDER.start(1, 2), BUILDER.end(1)))
    assert "announces 2 records" in elements[-1].problem
    _, totals = inspect(BUILDER.message(BUILDER.start(7, 2)))
    assert totals.open_transaction == "7"


def test_a_field_table_before_the_range_gives_the_values_within_it(inspect):
    table = BUILDER.field_table("F", [BUILDER.entry("AA", "TOWN", 0x01, 4)], fnr=21)
    content = BUILDER.message(table) + inserting(BUILDER.text("Oslo", 4)) * 3
    elements, totals = inspect(content, Definitions(), ElementRange(11, 1, reads_to_end=False))
    assert [field.value for element in elements for field in element.data] == ["Oslo"]
    assert totals.elements == 11


def test_offsets_are_those_in_the_file_also_with_descriptor_words(inspect):
    content = b"".join(map(with_descriptor, staff.messages()))
    elements, _ = inspect(content)
    tags = [content[each.offset : each.offset + 4].decode("cp037") for each in elements]
    assert tags == [each.tag for each in elements]
    assert len(tags) == 27


@pytest.mark.parametrize("seed", range(int(os.environ.get("INSPECT_SEEDS", 3))))
def test_any_damage_gives_elements_and_never_a_crash(inspect, seed):
    chance = random.Random(seed)
    table = BUILDER.field_table("F", [BUILDER.entry("AA", "TOWN", 0x01, 4)])
    whole = BUILDER.message(table, BUILDER.utility(b"\x48")) + staff.CAPTURE.read_bytes()
    for _ in range(100):
        content = bytearray(whole)
        for _ in range(chance.choice([1, 5, 60])):
            content[chance.randrange(len(content))] = chance.randrange(256)
        elements, totals = inspect(bytes(content))
        assert totals.bytes_read == len(content)
        assert totals.elements == len(elements)
        assert not totals.problems or elements[totals.first_problem_at - 1].problem
