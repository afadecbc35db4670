import json
import threading

import pytest

from admin_gui.model.packages import Package, PackageForm
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading.check import check
from admin_gui.packages.process import protocol
from admin_gui.packages.process.child import Cancelled
from tests.packages.sources import target

BASES = {"target": "AbstractTarget", "source": "AbstractReader"}
CLOSE = "\ndef close(self): print('closed')"


@pytest.fixture
def start(write, launch):
    def start(body, parameters=None, *, before="", kind="target", **options):
        path = write("audit.py", target(body=body, before=before, base=BASES[kind]))
        return check([launch(path, "audit.Audit", parameters, kind=kind, **options)])[0]

    return start


def test_a_launch_survives_json(launch, tmp_path):
    given = launch(tmp_path, "a.B", {"t": [{"c": "Köln"}]}, rows=[{"a": "1"}], secrets=["s"])
    assert protocol.convert(json.loads(protocol.encode(given)), Launch) == given


def test_a_target_gets_typed_values_and_its_attributes(start, tmp_path):
    body = """
        def getMetadata(self):
            return [Group("G", [Number("n"), Number("d", default=0.5)]), File("f"), Boolean("b")]
        def getProperties(self): return [Number("width")]
        def setParameter(self, name, parameters):
            assert (name, self.checking) == ("One", True)
            assert self.properties_path.name == "One.Test.properties"
            self.log.info("%r %r %s %r %r", *parameters.values(), self.read_properties())
    """
    startup = start(
        body,
        {"n": "9007199254740993", "f": "x"},
        rows=[{"width": "0"}],
        before="__version__ = '1.2'",
    )
    assert (startup.state, startup.type, startup.version) == ("Active", "Audit", "1.2")
    assert (
        startup.output
        == f"INFO 9007199254740993 Decimal('0.5') {tmp_path / 'x'} False [{{'width': 0}}]\n"
    )


@pytest.mark.parametrize(
    ("body", "state", "reason"),
    [
        ("def isServiceOkay(self): return False", "Not active", "isServiceOkay returned False."),
        ("def isServiceOkay(self): pass", "Not active", "isServiceOkay returned None."),
        ("def isServiceOkay(self): raise AdminError('No licence.')", "Not active", "No licence."),
        (
            "def isServiceOkay(self): raise OSError('x')",
            "Not active",
            "isServiceOkay failed at audit.py:4: OSError: x",
        ),
        (
            "def setParameter(self, *_): exit(2)",
            "Failed",
            "setParameter failed at audit.py:4: it called sys.exit(2).",
        ),
        (
            "def getMetadata(self): return [File('f', 'Log', required=True)]",
            "Failed",
            "Log (f): Required.",
        ),
        (
            "def getProperties(self): return [Number('n')]",
            "Failed",
            "Property table: Row 1, n: Must be a number.",
        ),
        (
            "def license_details(self): return {'expiration_date': 'soon'}",
            "Failed",
            "license_details: the expiration",
        ),
    ],
)
def test_a_target_that_does_not_come_up_says_why_and_is_closed(start, body, state, reason):
    startup = start(body + CLOSE, rows=[{"n": "many"}])
    assert (startup.state, startup.reason[: len(reason)], startup.output) == (
        state,
        reason,
        "closed\n",
    )


def test_a_traceback_has_only_the_users_frames(start):
    traceback = start(
        "def isServiceOkay(self):\n try: 1/0\n except Exception as e: raise OSError from e"
    ).traceback
    files = [line for line in traceback.splitlines() if line.startswith("  File")]
    assert len(files) == 2
    assert all("audit.py" in line for line in files)


def test_a_failing_close_is_reported_but_never_hides_the_first_failure(start):
    assert start("def close(self): 1/0").reason.startswith("close failed")
    assert (
        start("def close(self): 1/0\ndef isServiceOkay(self): return False").state == "Not active"
    )


def test_a_hang_names_the_call_and_keeps_what_was_known(start, stuck):
    body = f"def isServiceOkay(self): print('trying'); {stuck}; time.sleep(600)"
    startup = start(body, before="import time; __version__ = '2'", time_limit=1)
    assert startup.reason.startswith("isServiceOkay timed out after 1 second at audit.py:4.")
    assert (startup.state, startup.version, startup.output) == ("Failed", "2", "trying\n")


def test_a_source_is_opened_and_its_error_is_the_reason(start):
    startup = start(
        "def open(self, context): context.set_error('No such queue.')" + CLOSE, kind="source"
    )
    assert (startup.state, startup.reason, startup.output) == (
        "Failed",
        "No such queue.",
        "closed\n",
    )


@pytest.mark.parametrize("end", ["date(2030, 1, 2)", "datetime(2030, 1, 2, 3)", "'2030/01/02'"])
def test_the_licence_is_given_even_when_the_target_is_not_active(start, end):
    body = f"""
        def isServiceOkay(self): return False
        def license_details(self): return LicenseDetails(7, expiration_date={end})
    """
    startup = start(body, before="from datetime import *")
    assert startup.license == {"serial_number": "7", "expiration_date": "2030-01-02"}


def test_secrets_are_masked_in_reason_traceback_and_output(start):
    body = """
        def getMetadata(self): return [String("a"), Table("t", "T", [String("c", secret=True)])]
        def setParameter(self, name, parameters): print(parameters); raise ValueError(parameters, "db://me:tiger@host")
    """
    startup = start(body, {"a": "hunter\\2", "t": [{"c": "by-hand"}]}, secrets=["hunter\\2"])
    for text in (startup.reason, startup.traceback, startup.output):
        assert "********" in text
        assert not any(secret in text for secret in ("hunter", "by-hand", "tiger"))


def test_a_missing_package_or_class_is_named(launch, write, tmp_path):
    gone = launch(Package(PackageForm.PATH, str(tmp_path / "gone.py")), "gone.AuditTrail")
    first, second = check([gone, launch(write("audit.py", target()), "audit.Renamed")])
    assert (first.type, "gone.py is missing" in first.reason) == ("Audit Trail", True)
    assert second.reason == "audit.py has no class audit.Renamed."


def test_a_broken_module_does_not_stop_a_target_in_another(launch, write):
    write("pack/a.py", "import os; os._exit(1)")
    assert check([launch(write("pack/b.py", target()).parent, "b.Audit")])[0].state == "Active"


def test_targets_that_hang_keep_no_other_waiting(launch, write):
    path = write(
        "pack.py",
        target() + target("Hangs", "def isServiceOkay(self): __import__('time').sleep(600)"),
    )
    cancel, seen = threading.Event(), {}

    def note(index, startup):
        seen[index] = startup.state
        if len(seen) == 15:
            cancel.set()

    launches = [launch(path, "pack.Hangs", time_limit=90)] * 5 + [launch(path, "pack.Audit")] * 15
    with pytest.raises(Cancelled):
        check(launches, on_result=note, cancel=cancel)
    assert seen == dict.fromkeys(range(5, 20), "Active")
