"""The released program, whose adapter may still be running when this one is installed."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.adapter.conftest import Plant
from tests.needs import need

RELEASE = "013b85a"
PACKAGE = """
import json

from admin_gui.sdk import AbstractTarget


class Notes(AbstractTarget):
    def insert(self, event):
        with open(self.environment_folder / f"{self.name}.calls", "a") as file:
            print(json.dumps(["insert", event.data["ISN"]]), file=file)
"""


def released_archive():
    """The released program's source, as a tar file."""
    git = need(shutil.which("git"), "git")
    archive = subprocess.run(
        [git, "archive", RELEASE, "admin_gui"], cwd=Path(__file__).parents[2], capture_output=True
    )
    need(archive.returncode == 0, f"the history back to {RELEASE}")
    return archive.stdout


@pytest.fixture(scope="session")
def older_admin(tmp_path_factory):
    """`older_admin("start", folder)` runs a command of the released program."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(released_archive())) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)

    def older_admin(*arguments):
        variables = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        command = [sys.executable, "-m", "admin_gui", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return older_admin


@pytest.fixture
def older_plant(older_admin, tmp_path):
    """The source In and the targets Out and Resting, in a running adapter of the release."""
    plant = Plant(tmp_path / "Test")
    older_admin("init", plant.folder)
    plant.feed()
    (plant.folder / "notes.py").write_text(PACKAGE)
    plant.write_body(
        '<Package path="notes.py"/>'
        '<Source name="In" type="Event File">'
        '<Parameter name="source" value="events.jsonl"/></Source>'
        '<Target name="Out" type="Notes"/><Target name="Resting" type="Notes"/>'
    )
    plant.type_in('<Package path="packages/probe.py"/>', "")
    older_admin("start", plant.folder)
    yield plant
    plant.kill()
