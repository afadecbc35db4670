"""Scans and launches packages that a test has written."""

import zipfile

import pytest

from admin_gui.model.packages import Package
from admin_gui.packages.launch import Launch
from admin_gui.packages.scan import catalog


@pytest.fixture
def scan():
    def scan(where, time_limit=30, **options):
        package = where if isinstance(where, Package) else catalog.package_at(where)
        return catalog.scan([package], time_limit, **options)[0]

    return scan


@pytest.fixture
def launch(tmp_path):
    def launch(
        where, class_name, parameters=None, *, kind="target", rows=(), time_limit=30, **more
    ):
        package = where if isinstance(where, Package) else catalog.package_at(where)
        table = tmp_path / "One.Test.properties"
        return Launch(
            package,
            kind,
            class_name,
            "One",
            tmp_path,
            parameters or {},
            table,
            [*rows],
            time_limit,
            **more,
        )

    return launch


@pytest.fixture
def archive(tmp_path):
    def archive(name, files):
        with zipfile.ZipFile(tmp_path / name, "w") as file:
            for inner, content in files.items():
                file.writestr(inner, content)
        return tmp_path / name

    return archive


@pytest.fixture
def libraries(tmp_path, monkeypatch):
    """A folder that counts as installed libraries, here and in children."""
    folder = tmp_path / "libraries"
    folder.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.syspath_prepend(folder)
    return folder
