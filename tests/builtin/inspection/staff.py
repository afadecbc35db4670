"""The invented file STAFF of the Demo. Running this module writes the Demo's capture anew."""

from datetime import date
from pathlib import Path

from tests.builtin.replicator.building import Builder

FOLDER = Path(__file__).parents[3] / "environments" / "demo" / "capture"
CAPTURE = FOLDER / "staff.urb"
FDT = FOLDER / "STAFF.fdt"
DDM = FOLDER / "STAFF.NSD"
BUFFER = (FOLDER / "buffer.txt").read_text().strip()
FILE_NUMBER = 21
LAYOUT = {"fnr": str(FILE_NUMBER), "fdt": str(FDT), "ddm": str(DDM), "buffer": BUFFER}
BUILDER = Builder(subscription="STAFFSUB")
#: A Natural date is so much higher than Python's ordinal.
NATURAL_DAYS = 364
PEOPLE = {
    1: ("Greta", "Lindqvist", date(1971, 3, 9), "SALE01", ["SWE", "ENG"], [("SEK", 61200000)]),
    2: ("Jürgen", "Weißhaupt", date(1964, 11, 30), "TECH02", ["GER"], [("EUR", 7425050)]),
    3: ("Inés", "Muñoz", date(1988, 7, 21), "TECH02", ["SPA", "ENG", "FRE"], [("EUR", 5890000)]),
    4: ("Tomos", "Pryce", date(1993, 1, 2), "MGMT10", ["ENG"], [("GBP", 4810075), ("EUR", 320000)]),
    5: ("Aiko", "Brandt", date(2001, 5, 14), "SALE01", ["JPN", "GER"], [("EUR", 4650000)]),
}


def image(isn, department=None):
    first_name, name, birth, usual_department, languages, incomes = PEOPLE[isn]
    text = BUILDER.text
    parts = [text(f"S{isn:07}", 8), text(first_name, 20), text(name, 20)]
    parts.append(BUILDER.packed(birth.toordinal() + NATURAL_DAYS, 4))
    parts.append(text(department or usual_department, 6))
    parts += [bytes([len(languages)]), text("".join(languages), 9), bytes([len(incomes)])]
    for currency, cents in [*incomes, ("", 0)][:2]:
        parts += [text(currency, 3), BUILDER.packed(cents, 5)]
    return b"".join(parts)


def record(change, isn, **images):
    return BUILDER.record(change, isn, fnr=FILE_NUMBER, **images)


def messages():
    """An initial state, and then a transaction with one change of each kind."""
    initial = [record("R", isn, A=image(isn), number=isn) for isn in range(1, 5)]
    changes = [
        record("I", 5, A=image(5)),
        record("U", 3, B=image(3), A=image(3, "MGMT10"), number=2),
        record("D", 2, B=image(2), number=3),
    ]
    contents = [
        [BUILDER.status("STRT")],
        [BUILDER.status("INIT", fnr=FILE_NUMBER)],
        BUILDER.transaction(0, *initial),
        [BUILDER.status("CMPL", fnr=FILE_NUMBER)],
        BUILDER.transaction(1, *changes),
    ]
    return [BUILDER.message(*each, number=number) for number, each in enumerate(contents, 1)]


if __name__ == "__main__":
    CAPTURE.write_bytes(b"".join(messages()))
