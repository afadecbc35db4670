"""Keeps every test away from the user's own files, and gives tests a package or an environment to
work on.
"""

import os
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from admin_gui.packages.process.child import Child
from tests.hanging import sitecustomize as hanging
from tests.service import wire

pytest_plugins = ["tests.fixtures"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("user")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    # Shared, so that the built-in types are scanned once.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.delenv("TARGET_ADMIN_KEY_FILE", raising=False)
    return home


@pytest.fixture
def write(tmp_path):
    """`write("pkg/a.py", source)` makes a file under the test's folder from indented text."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def samples():
    """The real files that lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the sample files are not beside the checkout")
    return folder


@pytest.fixture(autouse=True)
def service_over_the_wire(monkeypatch):
    """The front ends get nothing from the service that could not have come from another machine."""
    for group, name in wire.every_call():
        monkeypatch.setattr(group, name, wire.over_the_wire(vars(group)[name]))


@pytest.fixture
def hanging_folder(tmp_path_factory, monkeypatch):
    """No time limit ends a child until it says that it hangs. See `hanging/sitecustomize.py`."""
    folder = tmp_path_factory.mktemp("hanging")
    monkeypatch.setenv("HANGING_FOLDER", str(folder))
    monkeypatch.setattr(Child, "_time_out", hanging.time_out_once_hanging)
    return folder


@pytest.fixture
def patient_adapter(hanging_folder, monkeypatch):
    """The same holds for the workers of an adapter that the test starts."""
    monkeypatch.setenv("PYTHONPATH", str(Path(hanging.__file__).parent), prepend=os.pathsep)


@pytest.fixture
def stuck(hanging_folder):
    """A statement for the line on which a child hangs."""
    return f"open({str(hanging_folder)!r} + '/%d' % __import__('os').getpid(), 'w').close()"
