"""Keeps every test away from the user's own files, and gives tests a package or an environment to
work on.
"""

import os
import shutil
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from admin_gui.model.packages import BUILTIN
from admin_gui.packages.process.child import Child
from admin_gui.packages.scan import scan_cache
from admin_gui.service.askpass import login
from tests.hanging import sitecustomize as hanging
from tests.service import wire

pytest_plugins = [
    "tests.cli.both_services",
    "tests.fixtures",
    "tests.service.remote_fixture",
    "tests.ssh.fixtures",
]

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


@pytest.fixture(autouse=True, scope="session")
def session_home(tmp_path_factory):
    """The user's folder for fixtures that outlast a test."""
    home = tmp_path_factory.mktemp("session")
    with pytest.MonkeyPatch.context() as patch:
        _move_user_to(home, patch)
        yield home


@pytest.fixture(autouse=True, scope="session")
def no_package_index():
    """A library that a test has made up may have a namesake there, which pip must never fetch."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            patch.delenv(name)
        patch.setenv("PIP_CONFIG_FILE", os.devnull)
        patch.setenv("PIP_NO_INDEX", "1")
        yield


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, session_home, monkeypatch):
    """The user's folder, which is new for each test but for the scan of the built-in types."""
    home = tmp_path_factory.mktemp("user")
    _move_user_to(home, monkeypatch)
    scan = scan_cache._file(BUILTIN).relative_to(home)
    _copy_if_there(session_home / scan, home / scan)
    yield home
    if not (session_home / scan).exists():
        _copy_if_there(home / scan, session_home / scan)


def _move_user_to(home, monkeypatch):
    monkeypatch.setenv("TARGET_ADMIN_HOME", str(home))
    monkeypatch.delenv("TARGET_ADMIN_KEY_FILE", raising=False)
    # For the desktop's menu, and for the first release, which knows only these.
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))


def _copy_if_there(file, copy):
    if file.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)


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
        monkeypatch.setattr(group, name, wire.over_the_wire(group, name))


@pytest.fixture(autouse=True)
def no_asker():
    """The closed window of an earlier test does not answer ssh's questions."""
    login.set_asker(None)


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
