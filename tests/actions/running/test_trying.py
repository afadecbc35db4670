"""Try, through the action and the command."""

import json
import subprocess
import sys
import threading

import psutil
import pytest

from admin_gui.actions.running import call_recorder, steering
from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.status.status_file import read_status
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.model.errors import Cancelled
from admin_gui.model.trials import PrintedLine, TargetCall, TryEvents
from admin_gui.sdk import AdminError
from admin_gui.sdk.sample import sample_events
from admin_gui.service import Host, Request
from tests.actions.running.misbehaving import write_events
from tests.fixtures import agreeing, ending, start_admin


def trial(site, which="sample", on_progress=None, cancel=None, **edits):
    """Tries Book with unsaved values, and agrees to the question."""
    draft = site.draft("Book", {key.replace("_", "@"): value for key, value in edits.items()})

    def send(consent):
        service = Host(Request(consent, cancel, on_progress)).environment(site.folder)
        return service.trials.try_events("Book", TryEvents.named(which), draft.settings())

    return agreeing(send)


def try_saved(site, consent=NO_CONSENT, which="sample"):
    service = Host(Request(consent)).environment(site.folder)
    return service.trials.try_events("Book", TryEvents.named(which))


def question_of(site, consent=NO_CONSENT, which="sample"):
    with pytest.raises(ConsentNeeded) as raised:
        try_saved(site, consent, which)
    return raised.value


def named(calls, name):
    return next(call for call in calls if call.name == name)


def run_adapter(site):
    assert ending(start_admin("run", site.folder, "--until-idle"))[0] == 0


def written(site):
    return (site.folder / "ledger.txt").read_text(encoding="utf-8").splitlines()


def test_each_call_is_shown_in_order_with_what_it_printed(books):
    outcome = trial(books)
    calls = outcome.calls
    names = [call.name for call in calls]
    assert " ".join(names[names.index("create") :]) == (
        "create commit populate populate populate commit insert update commit delete commit "
        "flush stored_position close"
    )
    assert named(calls, "setParameter").printed == "trying True checking False\n"
    insert = named(calls, "insert")
    assert (insert.subject, insert.printed) == (
        "EMPLOYEES ISN 999000004",
        "password ********INFO logged\n",
    )
    assert "ULVANG" in insert.given
    assert (outcome.failure, len(written(books))) == (None, 6)


def test_what_a_call_raises_is_masked_ends_the_events_and_still_closes(books):
    calls = trial(books, mood="raises").calls
    assert [call.name for call in calls[-2:]] == ["insert", "close"]
    assert "ValueError: refused ********" in calls[-2].reason
    assert "ledger.py" in calls[-2].traceback
    assert "hunter2" not in repr(calls)
    assert books.entry("Book").settings.keys() == {"password"}


@pytest.mark.parametrize(
    ("mood", "words"), [("hangs", "timed out after 2 seconds"), ("crashes", "crashed Python")]
)
def test_a_hang_or_a_crash_is_laid_to_its_call(books, hanging_folder, mood, words):
    failed = trial(books, mood=mood, _callLimit="2").failure
    assert failed.name == "insert"
    assert words in failed.reason and "ledger.py" in failed.reason


def test_a_flood_of_output_is_bounded(books):
    printed = named(trial(books, mood="chatters").calls, "insert").printed
    assert len(printed) < 2 * call_recorder.MAX_PRINTED and printed.endswith(
        "[The rest is left out.]\n"
    )


def test_cancelling_ends_the_child(books):
    cancel = threading.Event()

    def cancel_at_insert(progress):
        if isinstance(progress, TargetCall) and progress.name == "insert":
            cancel.set()

    with pytest.raises(Cancelled):
        trial(books, on_progress=cancel_at_insert, cancel=cancel, mood="hangs")
    assert not [
        each
        for each in psutil.Process().children()
        if "admin_gui.adapter.workers.try_worker" in each.cmdline()
    ]


def test_a_target_that_never_ran_still_gets_every_event_afterwards(books):
    trial(books)
    assert not (books.folder / "state" / "journal.db").exists()
    run_adapter(books)
    assert len(written(books)) == 12


def test_the_latest_events_are_typed_and_no_position_moves(books):
    create, record, *_ = sample_events()
    more = [
        {**record, "tx": None, "data": {"ISN": isn, "BIRTH": "2001-02-03"}} for isn in range(50)
    ]
    write_events(books, [{**create, "tx": "c"}, {"op": "commit", "tx": "c"}, *more])
    run_adapter(books)

    def positions():
        with Journal(books.folder) as journal:
            return journal.position(journal.member("target", "Book")), (
                books.folder / "position.txt"
            ).read_text()

    before = positions()
    calls = trial(books, "latest").calls
    assert named(calls, "create").subject == "EMPLOYEES"
    assert written(books)[50:] == written(books)[30:50]
    assert (
        written(books)[-1] == "Employees populate {'ISN': 49, 'BIRTH': datetime.date(2001, 2, 3)}"
    )
    assert positions() == before
    run_adapter(books)
    assert len(written(books)) == 70


def test_a_target_that_changes_its_stored_position_is_told_so(books):
    assert (
        "stored position has changed from none to 0" in trial(books, mood="counts").failure.reason
    )


def test_the_unsaved_selection_applies(books):
    trial(books, _omit="NAME, INCOME", _populate="false")
    assert [line.split()[1] for line in written(books)] == ["insert", "update", "delete"]
    assert "ULVANG" not in written(books)[0]
    with pytest.raises(AdminError, match="leave out all"):
        trial(books, _files="VEHICLES")


def test_a_running_target_is_refused(books):
    books.save({"follow": "true"}, "Employees")
    steering.start(books.folder)
    try:
        assert read_status(books.folder).is_live("Book")
        with pytest.raises(AdminError, match="Book is running"):
            trial(books)
    finally:
        steering.stop(books.folder)


def test_the_command_writes_nothing_until_it_is_agreed_to(books, admin):
    assert "will really write" in admin("try", books.folder, "Book", "sample", status=1).stderr
    assert not (books.folder / "ledger.txt").exists()
    output = admin("try", books.folder, "Book", "sample", "--yes").stdout
    assert "insert EMPLOYEES ISN 999000004\n  | password ********" in output
    assert output.endswith("Book took 7 events.\n")
    books.save({"mood": "raises"}, "Book")
    assert (
        "refused ********" in admin("try", books.folder, "Book", "sample", "--yes", status=1).stderr
    )


def test_a_file_may_interleave_transactions_and_come_from_windows(books, admin, tmp_path):
    lines = [
        {"op": "update", "tx": tx, "file": "F", "data": {"ISN": n}} for n, tx in enumerate("aba")
    ]
    lines += [{"op": "commit", "tx": "b"}, {"op": "commit", "tx": "a"}]
    (tmp_path / "e.jsonl").write_bytes("\r\n\r\n".join(map(json.dumps, lines)).encode("utf-8-sig"))
    admin("try", books.folder, "Book", tmp_path / "e.jsonl", "--yes")
    assert [line[-2] for line in written(books)] == ["1", "0", "2"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "Cannot read"),
        ("\n", "holds no events"),
        ('{"op":"delete","file":"F","data":{}}\n{"op":', "e.jsonl, line 2: It is not valid JSON"),
        ('{"op":"delete","tx":"7","file":"F","data":{}}', 'the transaction "7" has no commit'),
        ('{"op":"delete","file":"F","data":{}}\n' * 10_001, "limit of 10,000 events"),
    ],
    ids=["missing", "empty", "broken", "open", "long"],
)
def test_a_bad_file_is_refused_before_anything_is_written(
    books, admin, write, tmp_path, content, words
):
    if content:
        (tmp_path / "e.jsonl").write_text(content)
    assert (
        words in admin("try", books.folder, "Book", tmp_path / "e.jsonl", "--yes", status=1).stderr
    )
    assert not (books.folder / "ledger.txt").exists()


def test_a_source_and_an_empty_journal_are_refused(books, admin):
    assert (
        "not a target"
        in admin("try", books.folder, "Employees", "sample", "--yes", status=1).stderr
    )
    assert "no events" in admin("try", books.folder, "Book", "latest", "--yes", status=1).stderr


def test_a_source_whose_file_is_missing_says_so_without_a_traceback(books, admin):
    books.save({"source": "misspelt.jsonl"}, "Employees")
    result = admin("try", books.folder, "Employees", status=1)
    assert "There is no file or folder" in result.stderr
    assert result.stdout == ""


def test_debug_stops_at_a_breakpoint_and_masks_what_is_printed(books):
    books.save({"mood": "breaks", "@callLimit": "0.1"}, "Book")
    command = [
        sys.executable,
        "-m",
        "admin_gui",
        "try",
        books.folder,
        "Book",
        "sample",
        "--debug",
        "--yes",
    ]
    typed = "import time; time.sleep(0.5)\np event.data['NAME'].lower()\nc\n"
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert "(Pdb) 'ulvang'" in done.stdout and "password ********" in done.stdout
    assert len(written(books)) == 6


def test_what_a_call_prints_is_reported_before_the_call_is_over(books):
    progress = []
    trial(books, on_progress=progress.append)
    printed_at = progress.index(PrintedLine("trying True checking False\n"))
    assert progress[printed_at - 1] == TargetCall("setParameter")


@pytest.mark.parametrize(
    ("name", "edits"), [("", {"@protected": "true"}), ("Book", {"mood": "other"})]
)
def test_a_yes_does_not_cover_what_was_saved_meanwhile(books, name, edits):
    consent = NO_CONSENT.adding(question_of(books).tokens[0])
    books.save(edits, name)
    question_of(books, consent)
    assert not (books.folder / "ledger.txt").exists()


def test_a_yes_to_the_sample_does_not_cover_a_file(books):
    consent = NO_CONSENT.adding(question_of(books).tokens[0])
    question_of(books, consent, str(books.folder / "events.jsonl"))


def test_in_a_protected_environment_the_question_says_so_and_enter_cancels(books):
    books.save({"@protected": "true"}, "")
    question = question_of(books).question
    assert "protected environment Test" in question.text
    assert question.is_risky


def test_a_name_that_matches_nothing_is_pointed_out_before_anything_is_written(books):
    books.save({"@files": "EMPLOYEES, VEHICELS"}, "Book")
    assert '"VEHICELS"' in question_of(books).question.text


def test_a_misspelt_field_to_leave_out_is_refused_before_the_target_starts(books):
    progress = []
    with pytest.raises(AdminError, match="Do you mean BIRTH"):
        trial(books, on_progress=progress.append, _omit="BRITH")
    assert not progress


def test_the_sample_may_lack_a_field_to_leave_out_of_a_source_that_never_ran(books):
    write_events(books, [{"op": "insert", "file": "STAFF", "data": {"ISN": 1, "PHONE": "1"}}])
    assert trial(books, _omit="PHONE").failure is None
    assert not (books.folder / "state" / "journal.db").exists()


def test_the_command_finishes_quietly_when_its_output_is_closed(books):
    command = [sys.executable, "-m", "admin_gui", "try", books.folder, "Book", "sample", "--yes"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert len(written(books)) == 6


@pytest.mark.local_service("it patches this process")
def test_a_target_that_ran_before_the_upgrade_is_told_so(empty, admin, write, monkeypatch):
    source = """
        from admin_gui.sdk import AbstractTarget

        class Veteran(AbstractTarget):
            def insert(self, event):
                print("ran before:", self.ran_before_upgrade)
    """
    empty.register(write("veteran.py", source))
    empty.add("Old", {}, "Veteran")
    monkeypatch.setattr(upgrade, "ran_before_upgrade", lambda loaded, entry: True)
    assert "ran before: True" in admin("try", empty.folder, "Old", "sample", "--yes").stdout
