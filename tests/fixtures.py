"""An environment to work on, a package to register in it, and ways to run the command."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.packages import registering
from admin_gui.actions.settings import editing, entries, reading, removing, saving
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.cli import commands
from admin_gui.cli.running import DELIVERED_BUT_INCOMPLETE
from admin_gui.environment.files import stamp
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.packages import Package, PackageForm
from admin_gui.packages.scan import catalog, scan_cache
from admin_gui.sdk.metadata import typed_values
from tests.cli.both_services import AdminService, with_urls
from tests.needs import need

PROBE = """
import json
from datetime import date, timedelta

from admin_gui.sdk import AbstractReader, AbstractTarget
from admin_gui.sdk import Boolean, Choice, Directory, Group, Number, String, Table

__version__ = "1.2"


class Probe(AbstractTarget):
    def getMetadata(self):
        return [
            String("text", "Text", default="plain"),
            String("url", "Address"),
            Number("count", "Count", default=10),
            Boolean("flag", "Flag", default=True),
            Choice("mode", "Mode", ["fast", "safe"], default="safe"),
            Directory("folder", "Folder"),
            Group("Account", [
                String("password", "Password", secret=True),
                String("token", "Token", secret=True),
            ]),
            Table("logins", "Logins", [
                String("user", "User"), String("pin", "PIN", secret=True), Directory("home"),
            ]),
        ]

    def getProperties(self):
        return [
            String("field", "Field"), Boolean("mask", "Mask"), String("salt", "Salt", secret=True),
        ]

    def isServiceOkay(self):
        got = {"parameters": self.parameters, "properties": self.read_properties()}
        path = self.environment_folder.parent / f"{self.name}.got"
        path.write_text(json.dumps(got, default=str))
        print(self.parameters)
        if self.parameters["text"] == "refuse":
            raise ConnectionError(f"no route to {self.parameters['url']}\\nState : Active")
        return True

    def license_details(self):
        return {"serial_number": "0042", "expiration_date": date.today() + timedelta(days=93)}


class Feed(AbstractReader):
    def getMetadata(self):
        return [String("queue", "Queue", required=True)]

    def eof(self):
        return True

    def read(self, context):
        return None
"""


def agreeing(action):
    """Returns what `action(consent)` does, given the first answer to each question."""
    consent = NO_CONSENT
    while True:
        try:
            return action(consent)
        except ConsentNeeded as needed:
            consent = consent.adding(needed.tokens[0])


class SiteDraft(EntryDraft):
    """A draft that saves and reads again as an editor does."""

    def __init__(self, site, name):
        super().__init__(reading.for_editor(site.loaded, site.entry(name)))
        self._site = site

    def read_again(self):
        self.follow(reading.for_editor(self._site.loaded, self.entry))

    def save(self, consent=NO_CONSENT):
        """Returns False if there is a conflict."""
        outcome = editing.save(self._site.loaded, self.state(), consent=consent)
        self.follow_save(outcome)
        return outcome.is_saved


def add_unchecked(loaded, kind, type_name, name, settings=None):
    """Adds a source or target with any stored values, also such as an editor would refuse."""
    entry = entries.new_entry(loaded, entries.find_type(loaded, kind, type_name), name)
    with saving.editing(loaded, f"Add {entry.name}", NO_CONSENT) as (change, current):
        change.document.add(entry)
        editing.store(change, current, entry, settings or {})


class Site:
    """An environment as an operator handles it. Every call starts from what is on disk."""

    def __init__(self, folder):
        self.folder = folder
        self.context = folder / "context.xml"
        self.package = folder / "packages" / "probe.py"

    @property
    def loaded(self):
        return LoadedEnvironment.load(self.folder)

    def entry(self, name="Audit"):
        return self.loaded.environment.entry(name)

    def register(self, path, **options):
        registering.register(self.loaded, catalog.package_at(path), **options)

    def add(self, name, settings=None, type_name="Probe", kind="target"):
        add_unchecked(self.loaded, kind, type_name, name, settings)

    def draft(self, name="Audit", edits=()):
        draft = SiteDraft(self, name)
        for key, stored in dict(edits).items():
            draft.set(key, stored)
        return draft

    def save(self, edits, name="Audit", consent=NO_CONSENT):
        assert self.draft(name, edits).save(consent)

    def remove(self, name="Audit"):
        agreeing(lambda consent: removing.remove(self.loaded, name, consent=consent))

    def values(self, name="Audit"):
        """What `setParameter` would get."""
        stored = self.loaded.launch(self.entry(name)).parameters
        return typed_values(
            self.loaded.view.type_of(self.entry(name)).parameters, stored, self.folder
        )

    def rows(self, name="Audit"):
        """The property table, with its secrets filled in."""
        return self.loaded.launch(self.entry(name)).property_rows

    def table(self, name="Audit"):
        return self.loaded.properties_path(self.entry(name))

    def secrets(self):
        return set(self.loaded.environment.secrets.tokens)

    def type_in(self, old, new):
        """Edit context.xml by hand."""
        text = self.context.read_text(encoding="utf-8")
        assert old in text
        self.context.write_text(text.replace(old, new, 1), encoding="utf-8")

    def write_body(self, body):
        """Write context.xml by hand, with the package registered."""
        head = '<Context formatVersion="1" name="Test">\n  <Package path="packages/probe.py"/>'
        self.context.write_text(f"{head}\n  {body}\n</Context>\n", encoding="utf-8")

    def files(self):
        """The bytes of each file."""
        contents = {}
        for parent, _, names in os.walk(self.folder):
            for name in names:
                path = Path(parent, name)
                # A running adapter may remove or rename a file at any moment.
                with contextlib.suppress(FileNotFoundError):
                    if path.is_file() and name != ".lock":
                        contents[path.relative_to(self.folder).as_posix()] = path.read_bytes()
        return contents

    def files_with(self, text, *, history=True):
        found = [name for name, data in self.files().items() if text.encode() in data]
        return [name for name in found if history or not name.startswith("history/")]


@pytest.fixture(scope="session")
def probe_scans():
    return []


@pytest.fixture
def probe(probe_scans):
    """`probe(path)` puts the package there. For speed, only the first copy is really scanned."""

    def probe(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PROBE)
        package = Package(PackageForm.PATH, str(path))
        if not probe_scans:
            probe_scans.extend(catalog.scan([package], 60))
        types = [replace(each, package=package) for each in probe_scans[0].types]
        assert types, probe_scans[0]
        scan_cache.keep(
            replace(probe_scans[0], package=package, types=types, stamps={str(path): stamp(path)})
        )
        return path

    return probe


@pytest.fixture
def site(tmp_path, probe):
    """The environment Test, with the package `probe` in its folder and the target Audit."""
    site = Site(lifecycle.create(tmp_path / "Test"))
    site.register(probe(site.package))
    site.add("Audit")
    return site


@pytest.fixture
def admin_service():
    """Where `admin` has its environments. See `tests/cli/both_services.py`."""
    return AdminService.LOCAL


@pytest.fixture
def admin(admin_service, request):
    """`admin("show", folder, status=0)` runs a command here, and holds errors to two lines."""
    remote = request.getfixturevalue("remote") if admin_service == AdminService.REMOTE else None

    def admin(*arguments, status=0, input=None):
        arguments = [str(each) for each in arguments]
        if remote:
            arguments = with_urls(arguments, remote)
        result = CliRunner().invoke(
            commands, arguments, input, catch_exceptions=False, prog_name="target-admin"
        )
        assert result.exit_code == status, (arguments, result.output)
        if status:
            assert 1 <= len(result.stderr.splitlines()) <= 2, result.stderr
        return result

    return admin


def start_admin(*arguments, before="", bound_by_modes=False):
    """The command in a process of its own, which first runs the Python in `before`."""
    command = [
        sys.executable,
        "-B",
        "-c",
        f"from admin_gui.cli import main\n{before}\nmain()",
        *map(str, arguments),
    ]
    if bound_by_modes and os.geteuid() == 0:
        # Without this capability, root obeys a file's mode as any owner does.
        drop = ["--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        command = [need(shutil.which("setpriv"), "setpriv"), *drop, *command]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def run_until_idle(folder, **options):
    """Returns the exit status and the errors. A run that has delivered all counts as 0, whatever
    its targets hold: `status` and the readings tell that.
    """
    status, errors = ending(start_admin("run", folder, "--until-idle", **options))
    if DELIVERED_BUT_INCOMPLETE in errors:
        return 0, ""
    return status, errors


def ending(process):
    """The exit status and the standard error of a process."""
    _, errors = process.communicate(timeout=120)
    return process.returncode, errors
