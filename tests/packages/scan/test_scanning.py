import shlex
import sys
import threading

import pytest

from admin_gui.packages.process.child import Cancelled
from admin_gui.packages.scan import catalog
from admin_gui.sdk import IUserTarget
from tests.packages.sources import classes, reasons, target

CRASH = "import faulthandler; faulthandler._sigsegv()"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("raise KeyError('x')", "Import failed at bäd.py:2: KeyError: 'x'"),
        ("def broken(:", "Import failed at bäd.py:2: SyntaxError"),
        ("import sys; sys.exit(3)", "Import failed at bäd.py:2: it called sys.exit(3)."),
        ("import os; os._exit(0)", "Import ended the process with exit status 0."),
        ("while True: pass", "Import timed out after 1 second at bäd.py:2."),
        ("while True: print('x' * 99)", "Import timed out after 1 second at bäd.py:2."),
        ("input()", "Import failed at bäd.py:2: EOFError"),
        (CRASH, "Import crashed Python"),
    ],
)
def test_a_package_that_fails_on_import_shows_why_and_the_others_work(write, line, words):
    paths = [write("bäd.py", "print('noise')\n" + line), write("good.py", target())]
    bad, good = catalog.scan(map(catalog.package_at, paths), 1)
    assert bad.error.startswith(words)
    assert bad.passed_over == []
    assert "admin_gui" not in bad.traceback and "importlib" not in bad.traceback
    assert classes(good) == ["good.Audit"]


@pytest.mark.skipif(sys.platform == "win32", reason="the quoting is a POSIX shell's")
@pytest.mark.parametrize(
    ("module", "library"), [("cv2", "opencv-python"), ("acme_db.client", "acme_db")]
)
def test_a_missing_library_is_named_with_its_command(scan, write, module, library):
    found = scan(write("audit.py", f"import {module}"))
    assert found.error.endswith(f"Install {library}.")
    assert found.install_command == shlex.join([sys.executable, "-m", "pip", "install", library])


def test_only_a_packages_own_concrete_classes_are_listed(scan, write):
    write("other.py", target("Theirs"))
    source = """
        from abc import abstractmethod
        from admin_gui.sdk import AbstractReader, AbstractTarget, IUserTarget
        from other import Theirs
        class Unrelated: pass
        class Base(AbstractTarget):
            @abstractmethod
            def write(self): ...
        class _Private(AbstractTarget): pass
        class Needy(AbstractTarget):
            def __init__(self, url): pass
        class Half:
            def getTargetTypeName(self): return "Half"
        class Ours(Theirs):
            '''Does a
            thing.

            At length.'''
        class Feed(AbstractReader): pass
        Alias = Ours
    """
    found = scan(write("pack.py", source))
    assert [(each.kind, each.name, each.summary) for each in found.types] == [
        ("target", "Ours", "Does a thing."),
        ("source", "Feed", ""),
    ]
    assert {each.name: each.is_fault for each in found.passed_over} == {
        "pack.Base": False,
        "pack._Private": False,
        "pack.Needy": True,
        "pack.Half": True,
    }
    assert "abstract" in reasons(found)["pack.Base"]
    assert "constructor needs arguments" in reasons(found)["pack.Needy"]
    assert "lacks getMetadata" in reasons(found)["pack.Half"]


def test_a_class_with_the_methods_needs_no_base_class(scan, write):
    methods = [f"def {name}(self, *_): pass" for name in vars(IUserTarget) if name[0] != "_"]
    body = "\n".join([*methods, "def getTargetTypeName(self): return 'Duck'"])
    assert classes(scan(write("duck.py", target("Duck", body, base="")))) == ["duck.Duck"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "def getMetadata(self): return [String('a'), Number('a')]",
            'Bad.getMetadata: the key "a" appears twice.',
        ),
        ("def getProperties(self): return 'a'", "Bad.getProperties: expected a list"),
        ("def getTargetTypeName(self): return None", "Bad.getTargetTypeName: expected one line"),
        ("def __init__(self): 1/0", "The constructor failed at pack.py:8: ZeroDivisionError"),
        (
            "def getMetadata(self): STUCK; __import__('time').sleep(600)",
            "getMetadata timed out after 1 second at pack.py:8",
        ),
        (f"def __init__(self): {CRASH}", "The constructor crashed Python"),
    ],
)
def test_a_faulty_class_says_why_and_hides_no_other(scan, write, stuck, body, words):
    body = body.replace("STUCK", stuck)
    found = scan(write("pack.py", target("First") + target("Bad", body) + target("Last")), 1)
    assert classes(found) == ["pack.First", "pack.Last"]
    assert reasons(found)["pack.Bad"].startswith(words)


def test_a_module_that_fails_hides_no_other(scan, write):
    write("pack/a.py", CRASH)
    write("pack/b.py", "1/0")
    found = scan(write("pack/c.py", target()).parent)
    assert classes(found) == ["c.Audit"]
    assert reasons(found).keys() == {"a", "b"}


def test_a_package_that_keeps_crashing_is_given_up_with_what_was_found(scan, write):
    for name in "bcdef":
        write(f"pack/{name}.py", CRASH)
    found = scan(write("pack/a.py", target()).parent)
    assert classes(found) == ["a.Audit"]
    assert reasons(found)["pack"] == "After 3 hangs or crashes, what follows d was not looked at."


@pytest.mark.parametrize(
    ("hook", "words"),
    [
        ("def target_adapter_targets(): return []", "lacks the decorator @hookimpl"),
        ("@hookimpl\ndef target_adapter_targets(): return Audit", "must return a list"),
        ("@hookimpl\ndef target_adapter_targets(): return [Audit()]", "is not a class"),
        ("@hookimpl\ndef target_adapter_targets(): 1/0", "at pack.py:3: ZeroDivisionError"),
    ],
)
def test_a_faulty_hook_says_why(scan, write, hook, words):
    assert words in scan(write("pack.py", target(before=hook))).error


def test_results_are_reported_as_they_come_and_cancel_remembers_nothing(write):
    slow, quick = map(
        catalog.package_at,
        [write("slow.py", "import time; time.sleep(600)"), write("q.py", target())],
    )
    cancel, seen = threading.Event(), []
    with pytest.raises(Cancelled):
        catalog.scan(
            [slow, quick],
            600,
            on_result=lambda each: (seen.append(each.package), cancel.set()),
            cancel=cancel,
        )
    assert seen == [quick]
    assert catalog.remembered(slow) is None
