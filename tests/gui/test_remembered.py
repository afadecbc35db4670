"""What the window remembers for its user."""

import json

import pytest

from admin_gui.gui.app import remembered


@pytest.fixture(autouse=True)
def _own_store(monkeypatch):
    monkeypatch.setattr(remembered, "_store", remembered._Store(None))


def test_a_value_is_there_at_the_next_start(tmp_path):
    remembered.load(tmp_path / "new")
    remembered.set_value("folder", "C:\\Jürgen, 2")
    remembered.load(tmp_path / "new")
    assert remembered.value("folder") == "C:\\Jürgen, 2"


def test_the_values_of_the_former_file_outlast_a_change(tmp_path):
    (tmp_path / "window.ini").write_text('[General]\ntheme=dark\nsizes="1, 2"\n')
    remembered.load(tmp_path)
    remembered.set_value("theme", "light")
    remembered.load(tmp_path)
    assert remembered.value("theme") == "light"
    assert remembered.value("sizes") == "1, 2"


def test_what_another_window_has_stored_stays(tmp_path):
    remembered.load(tmp_path)
    (tmp_path / "window.json").write_text(json.dumps({"theme": "dark"}))
    remembered.set_value("folder", "here")
    remembered.load(tmp_path)
    assert remembered.value("theme") == "dark"


def test_a_damaged_file_is_replaced(tmp_path):
    (tmp_path / "window.json").write_text('{"theme": ')
    remembered.load(tmp_path)
    remembered.set_value("folder", "here")
    remembered.load(tmp_path)
    assert remembered.value("folder") == "here"
