import pytest

from admin_gui.builtin.event_file import source as event_file
from tests.builtin.replicator import employees
from tests.builtin.replicator.building import COMBINATIONS
from tests.builtin.replicator.reading import Reading


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    monkeypatch.setattr(event_file, "POLL_SECONDS", 0)


@pytest.fixture(params=COMBINATIONS, ids=str)
def build(request):
    """A builder for each code and byte order."""
    return request.param


@pytest.fixture
def adabas(samples):
    """The folder of real definitions."""
    return samples / "adabas"


@pytest.fixture
def records(adabas):
    """Twenty records of EMPLOYEES, as read from a mainframe."""
    return employees.sample_records(adabas / "mfread.json")


@pytest.fixture
def reading(tmp_path):
    """Reads the file 11, NOTES, whose images are four characters and two packed bytes."""
    (tmp_path / "notes.fdt").write_text("1,AA,4,A\n1,AB,2,P\n")
    row = {"fnr": 11, "name": "NOTES", "fdt": tmp_path / "notes.fdt", "buffer": "AA,AB."}
    return Reading(tmp_path, layouts=[row])
