"""Whole, unbroken and broken: a part never passes for all."""

import shutil

import pytest

from admin_gui.actions.records import kept_files
from admin_gui.adapter.journal import membership, trimming
from admin_gui.adapter.records import breaks, folding
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.adapter.records.store import RecordsGone, records_path
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.records import BreakReason, Completeness
from admin_gui.sdk.errors import AdminError
from tests.adapter.records.rig import Rig
from tests.builtin.database.store import change, command, create, delete, insert
from tests.fixtures import agreeing


def initial_state(*keys, **data):
    return [change("populate", key, **data) for key in keys]


def confirm(rig, file="f"):
    agreeing(lambda consent: kept_files.confirm_initial_state(rig.folder, "In", file, consent))


def test_a_file_is_unbroken_until_it_has_had_an_initial_state(rig):
    before = rig.feed(insert(1))
    assert rig.state() == Completeness.UNBROKEN
    rig.feed(*initial_state(2))
    assert rig.state() == Completeness.WHOLE
    with Snapshot(rig.folder, before) as snapshot:
        assert snapshot.files[0].completeness == Completeness.UNBROKEN


def test_a_sources_gap_breaks_its_files_also_those_that_come_later(rig):
    rig.feed(*initial_state(1))
    rig.feed(insert(1, file="other"), source="Other")
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.SKIPPED)
    rig.feed(insert(1, file="later"))
    assert rig.state("f") == rig.state("later") == BreakReason.SKIPPED
    assert rig.state("other") == Completeness.UNBROKEN


def test_a_gap_in_one_file_is_gone_once_it_is_mended(rig):
    rig.feed(*initial_state(1), insert(1, file="g"))
    gap = breaks.mark_broken(rig.journal, rig.source(), BreakReason.DISCARDED, "F")
    assert [rig.state("f"), rig.state("g")] == [BreakReason.DISCARDED, Completeness.UNBROKEN]
    breaks.mend(rig.journal, gap)
    assert rig.state() == Completeness.WHOLE


def test_only_a_refresh_after_the_gap_makes_a_file_whole(rig):
    rig.feed(command("refresh"))
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.LOST)
    assert rig.state() == BreakReason.LOST
    rig.feed(command("refresh"))
    assert rig.state() == Completeness.WHOLE


def test_a_confirmed_initial_state_makes_a_file_whole_and_drops_what_it_lacks(rig):
    rig.feed(*initial_state(1, 2, 3))
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.LOST)
    earlier = rig.feed(*initial_state(1, 3))
    rig.feed(insert(4))
    assert rig.state() == BreakReason.LOST
    with pytest.raises(ConsentNeeded, match=r"(?s)3 records from after.*drops 1 kept record "):
        kept_files.confirm_initial_state(rig.folder, "In", "f")
    confirm(rig)
    assert rig.state() == Completeness.WHOLE
    assert list(rig.records()) == [1, 3, 4]
    assert list(rig.records(position=earlier)) == [1, 2, 3]


def test_a_consent_does_not_cover_an_initial_state_that_has_grown(rig):
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.LOST)
    rig.feed(*initial_state(1))
    tokens = []
    for key in (2, 3):
        with pytest.raises(ConsentNeeded) as asked:
            kept_files.confirm_initial_state(rig.folder, "In", "f")
        tokens.append(asked.value.tokens)
        rig.feed(*initial_state(key))
    assert tokens[0] != tokens[1]


def test_an_initial_state_from_before_the_gap_cannot_be_confirmed(rig):
    rig.feed(*initial_state(1))
    breaks.mark_broken(rig.journal, rig.source(), BreakReason.LOST)
    with pytest.raises(AdminError, match="No initial state of f has been kept since it broke"):
        confirm(rig)


def test_a_record_with_no_key_breaks_its_file_until_the_source_names_one(rig):
    rig.feed({"op": "populate", "file": "f", "data": {"id": 1}})
    assert rig.state() == BreakReason.NO_KEY
    rig.journal.execute("UPDATE members SET key = 'id'")
    assert rig.state() == Completeness.WHOLE
    assert list(rig.records()) == [1]


def test_other_key_fields_break_a_file_unless_it_is_refreshed(rig):
    rig.feed(create(), *initial_state(1, code="a"), create(key=["code"]))
    assert rig.state() == BreakReason.KEY_CHANGED
    rig.feed(command("refresh"), *initial_state(1, code="a"))
    assert rig.state() == Completeness.WHOLE
    assert list(rig.records()) == ["a"]


def test_a_crash_between_folding_and_trimming_loses_nothing(rig, monkeypatch):
    rig.feed(*initial_state(1, 2, 3), delete(2))
    with monkeypatch.context() as patch:
        patch.setattr(trimming, "_drop_blocks", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            rig.trim()
    assert not rig.source().trimmed
    rig.feed(insert(2), delete(3))
    rig.trim()
    assert list(rig.records()) == [1, 2]
    assert rig.state() == Completeness.WHOLE


def test_nothing_is_trimmed_that_could_not_be_folded(rig):
    rig.feed(*initial_state(1))
    records_path(rig.folder).mkdir()
    with pytest.raises(AdminError, match=r"records\.db"):
        rig.trim()
    assert not rig.source().trimmed


def lose(path, tmp_path):
    path.unlink()


def overwrite(path, tmp_path):
    path.write_bytes(b"no database" * 1000)


def cut_short(path, tmp_path):
    path.write_bytes(path.read_bytes()[:20_000])


def take_from_backup(path, tmp_path):
    shutil.copy(tmp_path / "backup.db", path)


def take_from_another_journal(path, tmp_path):
    with Rig(tmp_path / "Another") as other:
        other.feed(create(), *initial_state(1, 2, 3))
        other.trim()
        shutil.copy(records_path(other.folder), path)


ACCIDENTS = [lose, overwrite, cut_short, take_from_backup, take_from_another_journal]


def fill(rig, tmp_path, *, trims):
    rig.feed(create(), *initial_state(1), *initial_state(2, v="precious"))
    folding.fold(rig.folder, rig.journal.head)
    shutil.copy(records_path(rig.folder), tmp_path / "backup.db")
    rig.feed(delete(1))
    if trims:
        rig.trim()


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_records_that_are_lost_or_not_the_journals_are_broken(rig, tmp_path, accident):
    fill(rig, tmp_path, trims=True)
    accident(records_path(rig.folder), tmp_path)
    assert rig.state() == BreakReason.RECORDS_LOST
    assert rig.records() == {}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_they_are_made_again_from_a_journal_that_was_never_trimmed(rig, tmp_path, accident):
    fill(rig, tmp_path, trims=False)
    accident(records_path(rig.folder), tmp_path)
    assert rig.state() == Completeness.WHOLE
    assert list(rig.records()) == [2]


def test_a_value_that_has_changed_on_disk_is_never_handed_out(rig, tmp_path):
    fill(rig, tmp_path, trims=True)
    path = records_path(rig.folder)
    path.write_bytes(path.read_bytes().replace(b"precious", b"previous"))
    with pytest.raises(RecordsGone, match="damaged"):
        rig.records()
    assert rig.state() == BreakReason.RECORDS_LOST


def test_a_copy_with_its_own_identity_keeps_its_records(rig):
    rig.feed(*initial_state(1))
    rig.trim()
    membership.renew_identity(rig.folder)
    assert rig.state() == Completeness.WHOLE


def test_a_position_that_has_been_trimmed_away_is_refused(rig):
    early = rig.feed(insert(1))
    rig.feed(delete(1))
    rig.trim()
    with pytest.raises(RecordsGone):
        Snapshot(rig.folder, early)


@pytest.mark.parametrize("trims", [True, False])
def test_a_removed_source_loses_its_records_and_comes_back_as_far_as_the_journal_tells(rig, trims):
    rig.feed(create(), *initial_state(1, v="private"))
    folding.fold(rig.folder, rig.journal.head)
    if trims:
        rig.trim()
    entry = Environment.load(rig.folder).entry("In")
    assert bool(kept_files.loss_on_removal(rig.folder, entry)) == trims
    membership.remove(rig.folder, entry)
    assert kept_files.summary(rig.folder).files == []
    rig.journal.execute("UPDATE members SET is_present = 1")
    assert rig.state() == (BreakReason.SOURCE_REMOVED if trims else Completeness.WHOLE)


def test_a_source_that_context_xml_merely_lacks_keeps_its_records(rig):
    rig.feed(*initial_state(1))
    rig.trim()
    rig.journal.execute("UPDATE members SET is_present = 0 WHERE name = 'In'")
    assert rig.state() == Completeness.WHOLE
