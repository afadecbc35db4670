"""The file EMPLOYEES: its definitions, and its records as images and as events."""

import json
from datetime import date

from tests.builtin.replicator.building import MAINFRAME

FDT = """\
1,AA,8,A,DE,UQ
1,AB
2,AC,20,A,NU
2,AE,20,A,DE
2,AD,20,A,NU
1,AF,1,A,FI
1,AG,1,A,FI
1,AH,4,P,DE
1,A1
2,AI,20,A,NU,MU
2,AJ,20,A,DE,NU
2,AK,10,A,NU
2,AL,3,A,NU
1,A2
2,AN,6,A,NU
2,AM,15,A,NU
1,AO,6,A,DE
1,AP,25,A,DE,NU
1,AQ,PE
2,AR,3,A,NU
2,AS,5,P,NU
2,AT,5,P,NU,MU
1,A3
2,AU,2,U
2,AV,2,U,NU
1,AW,PE
2,AX,8,U,NU
2,AY,8,U,NU
1,AZ,3,A,DE,NU,MU
S1=AO(1,4)
"""
BUFFER = (
    "AA,AB,AF-AH,AIC,AI1-4,AJ,AK,AL,A2,AO,AP,AQC,AR1-5,AS1-5,AT1-5C,AT1-5(1-3),A3,AWC,AW1-3,"
    "AZC,AZ1-4."
)
_TEXTS = {
    "AA": ("PERSONNEL-ID", 8),
    "AC": ("FIRST-NAME", 20),
    "AE": ("NAME", 20),
    "AD": ("MIDDLE-NAME", 20),
    "AF": ("MAR-STAT", 1),
    "AG": ("SEX", 1),
}
_MORE_TEXTS = {
    "AJ": ("CITY", 20),
    "AK": ("ZIP", 10),
    "AL": ("COUNTRY", 3),
    "AN": ("AREA-CODE", 6),
    "AM": ("PHONE", 15),
    "AO": ("DEPT", 6),
    "AP": ("JOB-TITLE", 25),
}
_NO_INCOME = {"CURR-CODE": "", "SALARY": 0, "BONUS": []}
_NO_LEAVE = {"LEAVE-START": 0, "LEAVE-END": 0}


def ddm_text(name, fnr, rows):
    """Returns a DDM's source. A row has the kind, level, short name, name, format and length."""
    lines = [f"DB: 012 FILE: {fnr:03}  - {name}", "TYPE: ADABAS"]
    for kind, level, short_name, long_name, letter, length in rows:
        lines.append(f"{kind:1} {level} {short_name} {long_name:32}  {letter:1} {length:>4}")
    return "\n".join(lines) + "\n"


DDM = ddm_text(
    "EMPLOYEES",
    11,
    [
        *(("", 1, short, name, "A", size) for short, (name, size) in _TEXTS.items()),
        *(("", 1, short, name, "A", size) for short, (name, size) in _MORE_TEXTS.items()),
        ("", 1, "AH", "BIRTH", "D", 6),
        ("M", 1, "AI", "ADDRESS-LINE", "A", 20),
        ("P", 1, "AQ", "INCOME", "", ""),
        ("", 2, "AR", "CURR-CODE", "A", 3),
        ("", 2, "AS", "SALARY", "P", "7.2"),
        ("M", 2, "AT", "BONUS", "P", "9.0"),
        ("", 1, "AU", "LEAVE-DUE", "N", "2.0"),
        ("", 1, "AV", "LEAVE-TAKEN", "N", "2.0"),
        ("P", 1, "AW", "LEAVE-BOOKED", "", ""),
        ("", 2, "AX", "LEAVE-START", "N", "8.0"),
        ("", 2, "AY", "LEAVE-END", "N", "8.0"),
        ("M", 1, "AZ", "LANG", "A", 3),
    ],
)


def layout_row(folder, ddm=None):
    """Writes the definitions, and returns the row of `layouts` that names them."""
    (folder / "EMPLOYEES.fdt").write_text(FDT)
    (folder / "EMPLOYEES.NSD").write_text(DDM)
    ddm = ddm or folder / "EMPLOYEES.NSD"
    return {"fnr": 11, "fdt": folder / "EMPLOYEES.fdt", "ddm": ddm, "buffer": BUFFER}


def sample_records(path):
    """Returns the records of mfread.json under the DDM's names, with no plain groups."""
    names = {"personnnel-id": "personnel-id", "post-code": "zip", "language": "lang"}

    def flat(record):
        values = {}
        for name, value in record.items():
            if isinstance(value, dict):
                values |= flat(value)
            elif isinstance(value, list):
                items = [flat(item) if isinstance(item, dict) else item for item in value]
                values[names.get(name, name).upper()] = items
            else:
                values[names.get(name, name).upper()] = value
        return values

    records = json.loads(path.read_text(encoding="utf-8"))
    return [{"ISN": isn, **flat(record)} for isn, record in enumerate(records, start=1)]


def invented_record(chance, isn):
    texts = (_TEXTS | _MORE_TEXTS).values()
    return {
        "ISN": isn,
        **{name: f"Ü{chance.randrange(10**8)}"[:size] for name, size in texts},
        "BIRTH": date(1950, 1, 1).toordinal() + 364 + chance.randrange(20_000),
        "ADDRESS-LINE": [f"STREET {chance.randrange(999)}", "DARMSTADT"],
        "INCOME": [
            {"CURR-CODE": "EUR", "SALARY": chance.randrange(10**7), "BONUS": [1500] * bonuses}
            for bonuses in range(chance.randint(1, 4))
        ],
        "LEAVE-DUE": chance.randrange(40),
        "LEAVE-TAKEN": chance.randrange(40),
        "LEAVE-BOOKED": [{"LEAVE-START": 20260101, "LEAVE-END": 20260115}],
        "LANG": chance.sample(["ENG", "GER", "FRE", "SPA"], chance.randint(1, 3)),
    }


def _filled(items, size, empty):
    assert len(items) <= size
    return [*items, *[empty] * (size - len(items))]


def _texts(build, record, texts):
    return [build.text(record[name], size) for name, size in texts.values()]


def image(record, build=MAINFRAME):
    """Returns a record as `BUFFER` lays it out."""
    income = _filled(record["INCOME"], 5, _NO_INCOME)
    parts = [
        *_texts(build, record, _TEXTS),
        build.packed(record["BIRTH"], 4),
        bytes([len(record["ADDRESS-LINE"])]),
        *(build.text(line, 20) for line in _filled(record["ADDRESS-LINE"], 4, "")),
        *_texts(build, record, _MORE_TEXTS),
        bytes([len(record["INCOME"])]),
        *(build.text(each["CURR-CODE"], 3) for each in income),
        *(build.packed(each["SALARY"], 5) for each in income),
        bytes(len(each["BONUS"]) for each in income),
        *(build.packed(bonus, 5) for each in income for bonus in _filled(each["BONUS"], 3, 0)),
        build.unpacked(record["LEAVE-DUE"], 2),
        build.unpacked(record["LEAVE-TAKEN"], 2),
        bytes([len(record["LEAVE-BOOKED"])]),
        *_leaves(build, record),
        bytes([len(record["LANG"])]),
        *(build.text(language, 3) for language in _filled(record["LANG"], 4, "")),
    ]
    return b"".join(parts)


def _leaves(build, record):
    for leave in _filled(record["LEAVE-BOOKED"], 3, _NO_LEAVE):
        yield build.unpacked(leave["LEAVE-START"], 8) + build.unpacked(leave["LEAVE-END"], 8)


def field_table(build=MAINFRAME):
    """Returns a field table with no counts, which the vendor's client can read too."""
    texts = (_TEXTS | _MORE_TEXTS).items()
    entries = [
        *(build.entry(short, name, 0x01, size) for short, (name, size) in texts),
        build.entry("AH", "BIRTH", 0x13, 4),
        build.entry("AI", "ADDRESS-LINE", 0x01, 20, kind=2, outer=4),
        build.entry("AQ", "INCOME", 0, kind=1),
        build.entry("AR", "CURR-CODE", 0x01, 3, kind=1, outer=5, group="AQ"),
        build.entry("AS", "SALARY", 0x03, 5, kind=1, outer=5, group="AQ"),
        build.entry("AT", "BONUS", 0x03, 5, kind=3, outer=5, inner=3, group="AQ"),
        build.entry("AU", "LEAVE-DUE", 0x04, 2),
        build.entry("AV", "LEAVE-TAKEN", 0x04, 2),
        build.entry("AW", "LEAVE-BOOKED", 0, kind=1),
        build.entry("AX", "LEAVE-START", 0x04, 8, kind=1, outer=3, group="AW"),
        build.entry("AY", "LEAVE-END", 0x04, 8, kind=1, outer=3, group="AW"),
        build.entry("AZ", "LANG", 0x01, 3, kind=2, outer=4),
    ]
    return build.field_table("EMPLOYEES", entries)


def table_image(record, build=MAINFRAME):
    """Returns a record as `field_table` lays it out."""
    parts = [
        *_texts(build, record, _TEXTS | _MORE_TEXTS),
        build.packed(record["BIRTH"], 4),
        *(build.text(line, 20) for line in _filled(record["ADDRESS-LINE"], 4, "")),
    ]
    for income in _filled(record["INCOME"], 5, _NO_INCOME):
        parts += [build.text(income["CURR-CODE"], 3), build.packed(income["SALARY"], 5)]
        parts += [build.packed(bonus, 5) for bonus in _filled(income["BONUS"], 3, 0)]
    parts += [build.unpacked(record["LEAVE-DUE"], 2), build.unpacked(record["LEAVE-TAKEN"], 2)]
    parts += _leaves(build, record)
    parts += [build.text(language, 3) for language in _filled(record["LANG"], 4, "")]
    return b"".join(parts)


def with_date(record):
    """Returns a record as it arrives where BIRTH is known to be a Natural date."""
    return {**record, "BIRTH": date.fromordinal(record["BIRTH"] - 364)}
