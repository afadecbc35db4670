import os

from admin_gui.builtin.event_file.file_set import FileSet


def test_a_file_that_one_listing_misses_is_still_read_before_its_successor(tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.jsonl" for number in (1, 2, 3, 4)]
    for path in paths:
        path.write_text("{}\n")
    listings, list_folder = [["1.jsonl", "3.jsonl"]], os.listdir
    monkeypatch.setattr(
        os, "listdir", lambda folder: listings.pop() if listings else list_folder(folder)
    )
    files = FileSet(str(tmp_path), {}, print)
    assert files.survey() == list(map(str, paths[:3]))
    assert files.survey() == [str(paths[3])]
