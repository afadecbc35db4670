import codecs
import re

import pytest

from admin_gui.builtin.replicator.definitions.buffer_layout import buffer_layout
from admin_gui.builtin.replicator.definitions.ddm import parse_ddm, read_ddm
from admin_gui.builtin.replicator.definitions.explicit_buffer import explicit_buffer
from admin_gui.builtin.replicator.definitions.fdt import parse_fdt, read_fdt
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.file_layouts import FileLayouts
from tests.builtin.replicator import employees

#: The number of fields and groups, and one of them.
FDTS = {
    "TRAFFINE.fdt": (12, "AR", 4, "P", "AP"),
    "Pictures.fdt": (29, "DE", 8, "B", None),
    "Data_Designer.fdt": (24, "MY", 2, "A", "MA"),
}
#: The name, the file number, the number of short names, and one field.
DDMS = {
    "TRAFFINE.NSD": ("TRAFFINE", 20, 12, ("", 1, "AE", "AMOUNT", "P", 7, 2)),
    "VEHICLES.NSD": ("VEHICLES", 12, 18, ("M", 2, "AM", "MAINT-COST", "P", 7, 0)),
    "NCCRUISE.NSD": ("NCCRUISE", 41, 15, ("", 2, "CZ", "PRICE-3W", "P", 10, 3)),
    "NCYACHT.NSD": ("NCYACHT", 42, 11, ("", 1, "PI", "PICTURE", "A", 0, 0)),
    "CompleteDdm.NSD": (
        "COMPLETE-DDM",
        100,
        14,
        ("", 1, "AF", "NUMERIC-WITH-FLOATING", "N", 12, 7),
    ),
    "EmployeeX.systrans": ("EMPLOYEES", 11, 29, ("M", 2, "AT", "BONUS", "P", 9, 0)),
    "Vehi.systrans": ("VEHICLES", 12, 13, ("", 1, "AG", "YEAR", "N", 4, 0)),
}
SAVINGS = {
    "as it is": str.encode,
    "byte order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "EBCDIC": lambda text: text.replace("\n", "\x85").encode("cp037"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "trimmed": lambda text: re.sub(" +\n", "\n", text).strip().encode(),
    "lower case": lambda text: text.lower().encode(),
}


@pytest.fixture(params=SAVINGS)
def saved(request, adabas, tmp_path):
    def saved(name):
        (tmp_path / name).write_bytes(SAVINGS[request.param]((adabas / name).read_text()))
        return tmp_path / name

    return saved


def test_each_real_fdt_is_read_however_it_was_saved(saved):
    for name, (count, short_name, *expected) in FDTS.items():
        fdt = read_fdt(saved(name))
        field = fdt.named(short_name)
        group = field.periodic_group and field.periodic_group.upper()
        assert (len(fdt.fields), field.length, field.format, group) == (count, *expected)
        assert buffer_layout(explicit_buffer(fdt), fdt).fields


def test_each_real_ddm_is_read_however_it_was_saved(saved):
    for name, (file_name, fnr, count, field) in DDMS.items():
        ddm = read_ddm(saved(name))
        assert (ddm.name.upper(), ddm.fnr, len(ddm.fields)) == (file_name, fnr, count)
        found = [str(tuple(each)).upper() for same in ddm.fields.values() for each in same]
        assert str(field) in found


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("InvalidLevel.NSD", 'line 15: The level "A" is not a number'),
        ("ComplexSqlTypeDdm.NSD", "line 2: Its type is SQL"),
        ("TRAFFINE.fdt", "line 1: A DDM begins with"),
    ],
)
def test_what_is_no_ddm_of_adabas_is_refused_with_its_line(adabas, name, fault):
    with pytest.raises(BadDefinition, match=f"{name}, {fault}"):
        read_ddm(adabas / name)


def test_lengths_come_from_the_fdt_and_scales_from_the_ddm(adabas):
    fdt = read_fdt(adabas / "TRAFFINE.fdt")
    layout = buffer_layout("AE.", fdt, read_ddm(adabas / "TRAFFINE.NSD"))
    assert layout.steps[0].size == 4
    assert layout.event_fields[1] == {
        "name": "AMOUNT",
        "type": "decimal",
        "precision": 7,
        "scale": 2,
    }


def test_the_file_number_chooses_among_the_ddms_of_a_systrans_file(adabas):
    text = (adabas / "EmployeeX.systrans").read_text() + (adabas / "Vehi.systrans").read_text()
    assert parse_ddm(text, fnr=12).name == "VEHICLES"
    with pytest.raises(BadDefinition, match=r"EMPLOYEES \(file 11\), VEHICLES"):
        parse_ddm(text, fnr=13)


def test_cards_are_found_amid_job_control():
    fdt = parse_fdt(
        "//CMP EXEC PGM=ADARUN\n//* ADACMP FNDEF='01,XX,1,A'\nADACMP COMPRESS FILE=1\n"
        f"{'''ADACMP FNDEF='01,AA,008,A,DE'  it is the key''':72}00000100\n"
        "ADACMP FNDEF='01,GB,PE(5)'\nADACMP FNDEF='02,BA,003,P,MU(4),NU'\n"
        "ADACMP SUPDE='S1=AA(1,2),BA(1,2)'\n/*\n"
    )
    assert explicit_buffer(fdt, 2) == "AA,8,A,GBC,2,B,BA1C,2,B,BA1(1-2),3,P,BA2C,2,B,BA2(1-2),3,P."


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1,AA,2,A", "defined twice"),
        ("2,AB,2,A", "no group above"),
        ("1,AB,2,Q", 'format "Q"'),
        ("1,AB,3,F", "cannot have 3 bytes"),
        ("1,AB,2,A,ZZ", 'option "ZZ"'),
        ("1,AB,A", "needs a length"),
        ("1,AB,8,U,DT=E(SOON)", "edit mask"),
        ("hello", "no field definition"),
    ],
)
def test_a_bad_fdt_is_refused_with_its_line(line, fault):
    with pytest.raises(BadDefinition, match=f"line 3: .*{fault}"):
        parse_fdt(f"1,AA,8,A\n\n{line}")


@pytest.mark.parametrize(
    ("buffer", "fault"),
    [
        ("AA,ZZ.", 'Item "ZZ": The file has no field ZZ'),
        ("AZ1-N.", "Put AZC first"),
        ("AA,*.", "Put AAL first"),
        ("AR.", "Say which occurrences"),
        ("AT1.", "Say which values"),
        ("AQ1-2.", "includes AT"),
        ("AA1-2.", "no such occurrences"),
        ("AZ3-2.", "go upwards"),
        ("AAC.", "has a count"),
        ("(AA='X'),AA.", "quote or a comma|depends on"),
        ("AA,,AB.", "no field, length or format"),
        ("AT1-60000(1-60000).", "the limit"),
        (".", "names no field"),
    ],
)
def test_a_bad_buffer_is_refused_with_its_item(buffer, fault):
    with pytest.raises(BadDefinition, match=fault):
        buffer_layout(buffer, parse_fdt(employees.FDT))


def test_a_buffer_may_be_pasted_from_the_start_parameters():
    pasted = "ADARPD GFORMAT NAME=EMP\nADARPD GFB='AA,AO,'  key\n* GFB='AC,'\nADARPD GFB='ap.'\n"
    assert list(buffer_layout(pasted, parse_fdt(employees.FDT)).fields) == ["AA", "AO", "AP"]


def test_a_ddm_alone_does_only_with_every_length_and_format(adabas):
    ddm = read_ddm(adabas / "TRAFFINE.NSD")
    assert buffer_layout("AR1-2,4,P.", None, ddm).event_fields[1]["name"] == "PAYMENT"
    with pytest.raises(BadDefinition, match="AE needs its length and format"):
        buffer_layout("AE.", None, ddm)


def test_a_fault_in_the_layouts_names_its_row(tmp_path):
    rows = [{"fnr": 1, "skip": True}, {"fnr": 2, "fdt": tmp_path / "gone.fdt", "buffer": "AA."}]
    with pytest.raises(BadDefinition, match=r"Row 2: Cannot read .*gone\.fdt"):
        FileLayouts.from_parameters({"layouts": rows})
