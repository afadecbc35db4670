"""Browsing a host's folders."""

import os
import sys
from pathlib import Path

import pytest

from admin_gui.actions import browsing
from admin_gui.model.folder_listing import FolderItemKind
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host


@pytest.fixture
def folders():
    return Host().folders


@pytest.fixture
def top(write):
    write("top/a.txt", "12345")
    write("top/.hidden", "")
    write("top/Production/context.xml", "")
    return write("top/data/b.txt", "").parents[1]


def names(listing):
    return [item.name for item in listing.items]


def test_folders_come_first_and_an_environment_is_told_from_a_folder(folders, top):
    listing = folders.listing(str(top))
    assert [(item.name, item.kind) for item in listing.items] == [
        ("data", FolderItemKind.FOLDER),
        ("Production", FolderItemKind.ENVIRONMENT),
        ("a.txt", FolderItemKind.FILE),
    ]
    assert listing.items[2].size == 5
    assert listing.parent == str(top.parent)


def test_files_can_be_left_out(folders, top):
    assert names(folders.listing(str(top), with_files=False)) == ["data", "Production"]


def test_hidden_items_are_listed_for_a_dot(folders, top):
    assert names(folders.listing(str(top), ".")) == [".hidden"]


def test_a_long_listing_is_cut_and_the_rest_is_found_by_its_beginning(folders, top, monkeypatch):
    monkeypatch.setattr(browsing, "MOST_ITEMS", 2)
    assert folders.listing(str(top)).left_out == 1
    assert names(folders.listing(str(top), "A")) == ["a.txt"]


def test_the_top_has_no_parent(folders, top):
    assert folders.listing(top.anchor).parent is None


def test_a_missing_folder_is_named(folders, top):
    with pytest.raises(AdminError, match=r"Cannot open .*gone"):
        folders.listing(str(top / "gone"))


def test_browsing_begins_at_the_nearest_folder_that_is_there(folders, top):
    listing = folders.nearest_listing(str(top / "data" / "gone" / "out.csv"))
    assert listing.folder.path == str(top / "data")


def test_a_typed_path_may_be_relative_or_begin_at_home(folders, top):
    assert folders.look_up("../a.txt", str(top / "data")).path == str(top / "a.txt")
    assert folders.look_up("~", str(top)).path == str(Path.home())
    assert folders.look_up("new.csv", str(top)).kind is FolderItemKind.MISSING


@pytest.mark.skipif(sys.platform != "linux", reason="Only there may a name be any bytes.")
def test_odd_items_do_not_spoil_a_listing(folders, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9")).touch()
    (tmp_path / "loop").symlink_to("loop")
    items = folders.listing(str(tmp_path)).items
    assert [(item.name, item.kind) for item in items] == [("loop", FolderItemKind.MISSING)]


def test_a_new_folder_has_the_name_as_typed(folders, top):
    assert folders.make(str(top), "a b;$(c)") == str(top / "a b;$(c)")
    assert (top / "a b;$(c)").is_dir()


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "/a", "a\0", "data"])
def test_a_bad_or_taken_name_is_refused(folders, top, name):
    with pytest.raises(AdminError):
        folders.make(str(top), name)
