"""Seeded random histories of what people and programs do to event files, against a model of what
must arrive.
"""

import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from admin_gui.builtin.event_file import cursor
from admin_gui.sdk import PositionNeeded, Resume
from tests.builtin.event_file.following import (
    CREATE,
    Follower,
    compress,
    line,
    make_room_for_rotation,
    put,
    save,
    touch,
)

HISTORIES = 60
STEPS = 40


@dataclass(eq=False)
class ModelFile:
    path: Path
    numbers: list = field(default_factory=list)
    #: How many of them have been delivered.
    read: int = 0
    is_edited: bool = False

    @property
    def is_compressed(self):
        return self.path.suffix in (".gz", ".bz2", ".xz", ".zip")


class History:
    """One writer's files, oldest first. Each event has a number of its own, and a later event a
    higher one.
    """

    def __init__(self, root, seed):
        self.chance = chance = random.Random(seed)
        self.folder = root / "in"
        self.naming = chance.choice(["numbered", "dated", "dated before the extension", "series"])
        self.live_name = chance.choice(["events.jsonl", "events"])
        self.setting = chance.choice(
            ["", "*"] if self.naming == "series" else ["", "events*", self.live_name]
        )
        self.header = chance.choice([b"", CREATE])
        self.follower = Follower(root, self.folder / self.setting)
        self.files = []
        self.count = 0
        self.steps = []
        #: Whether lines may have been deleted before they were read. The source asks about those,
        #: if it can know.
        self.may_ask = False
        #: The file that was being written when the source last looked.
        self.was_live = None
        #: A small file that gets both a free name and a new inode between two looks is a new one,
        #: so none does here.
        self.has_new_inodes_unseen = False
        self.has_renamed_unseen = False
        self.begin_file()
        self.follower.more()

    def next_number(self):
        self.count += 1
        return self.count

    @property
    def live(self):
        return self.files[-1]

    def begin_file(self):
        name = f"e{self.next_number()}.jsonl" if self.naming == "series" else self.live_name
        self.files.append(ModelFile(self.folder / name))
        put(self.live.path, self.header, mode="wb")

    def glance(self):
        """A source that is running may look at any moment, also in the middle of a step."""
        if self.follower.reader and self.chance.random() < 0.3:
            self.read()

    # What happens to the files

    def append(self):
        for _ in range(self.chance.randint(1, 4)):
            number = self.next_number()
            text = line(number)
            if self.chance.random() < 0.1:
                put(self.live.path, text[:9])
                self.glance()
                text = text[9:]
            put(self.live.path, text)
            self.live.numbers.append(number)

    def rotate(self):
        if self.naming == "series":
            self.begin_file()
            return
        live = self.live
        rotated = self.free_rotated_path()
        self.glance()
        if self.chance.random() < 0.5:
            live.path = live.path.rename(rotated)
            self.glance()
        else:
            shutil.copy2(live.path, rotated)
            if self.chance.random() < 0.5:
                touch(rotated)
            if not live.is_edited:
                self.glance()
            live.path = rotated
        self.begin_file()

    def free_rotated_path(self):
        path = self.live.path
        date = 20260000 + self.next_number()
        if self.naming == "dated":
            return path.with_name(f"{path.name}-{date}")
        if self.naming == "dated before the extension":
            return path.with_name(f"{path.stem}-{date}{path.suffix}")
        for file in self.files[:-1]:
            number, dot, ending = file.path.name.removeprefix(f"{path.name}.").partition(".")
            file.path = path.with_name(f"{path.name}.{int(number) + 1}{dot}{ending}")
        return make_room_for_rotation(path)

    def compress(self):
        file = self.any_of(each for each in self.files[:-1] if not each.is_compressed)
        if file and not self.has_renamed_unseen:
            kind = self.chance.choice(["gz", "gz", "bz2", "zip"])
            packed = compress(
                file.path, kind, keeps_time=self.chance.random() < 0.5, keeps_file=True
            )
            if not file.is_edited:
                self.glance()
            file.path.unlink()
            file.path = packed

    def rename(self):
        """Only a series has names to choose, and the new one sorts as the old one did."""
        file = self.any_of(
            each for each in self.files[:-1] if not each.is_compressed and not each.is_edited
        )
        if file and self.naming == "series" and not self.has_new_inodes_unseen:
            file.path = file.path.rename(file.path.with_stem(file.path.stem + "x"))
            self.has_renamed_unseen = True

    def delete(self):
        if len(self.files) > 1:
            file = self.files.pop(0)
            file.path.unlink()
            self.lose(file)

    def replace(self):
        """The writer starts over, and keeps nothing."""
        file = self.files.pop()
        self.lose(file)
        self.files.append(ModelFile(file.path, [self.next_number(), self.next_number()]))
        save(file.path, self.header, *self.live.numbers, is_in_place=self.chance.random() < 0.5)

    def lose(self, file):
        self.may_ask |= file.read < len(file.numbers)
        # It may have grown unseen before it was rotated, for all that the source can know.
        self.may_ask |= self.naming != "series" and self.was_live is file

    def edit(self):
        """Changes a value in a line that was read."""
        file = self.any_of(each for each in self.files if each.read > 1 and not each.is_compressed)
        if file and not file.is_edited and not self.has_renamed_unseen:
            number = self.chance.choice(file.numbers[: file.read])
            edited = line(number, NOTE=self.next_number())
            lines = file.path.read_bytes().splitlines(keepends=True)
            lines[file.numbers.index(number) + bool(self.header)] = edited
            save(file.path, *lines, is_in_place=self.chance.random() < 0.5)
            file.is_edited = True

    def save_unchanged(self):
        if not self.has_renamed_unseen:
            save(
                self.live.path, self.live.path.read_bytes(), is_in_place=self.chance.random() < 0.5
            )
            self.has_new_inodes_unseen = True
            self.append()

    def move(self):
        """To another folder or another disk, with the setting changed to match."""
        if self.has_renamed_unseen:
            return
        self.follower.stop()
        moved = self.folder.with_name(f"in{self.next_number()}")
        if self.chance.random() < 0.5:
            self.folder.rename(moved)
        else:
            shutil.copytree(self.folder, moved)
            shutil.rmtree(self.folder)
        self.folder = moved
        self.follower.parameters["source"] = moved / self.setting
        for file in self.files:
            file.path = moved / file.path.name
        self.read()

    def unmount(self):
        """The folder is empty for a while."""
        self.read()
        away = self.folder.rename(self.folder.with_name("away"))
        self.folder.mkdir()
        assert self.follower.more() == []
        self.folder.rmdir()
        away.rename(self.folder)

    def any_of(self, files):
        files = list(files)
        return self.chance.choice(files) if files else None

    # What the source does

    def stop(self):
        self.follower.stop()

    def read_a_little(self):
        """Stops at a line that it cannot take."""
        if self.may_ask or any(file.is_edited for file in self.files):
            return
        if self.follower.reader is None:
            self.follower.start()
        before = len(self.follower.delivered)
        self.follower.read_once(at_most=self.chance.randint(1, 3))
        delivered = self.follower.delivered[before:]
        assert delivered == self.unread()[: len(delivered)]
        for file in self.files:
            file.read += len(set(file.numbers) & set(delivered))
        self.was_live = self.was_live if not delivered and not self.live.read else self.live

    def read(self):
        edited = [file for file in self.files if file.is_edited]
        expected = self.unread()
        try:
            delivered = self.follower.more()
            assert not edited, "An edit went unnoticed."
        except PositionNeeded:
            if not (edited or self.may_ask):
                raise
            resume = self.chance.choice(list(Resume))
            self.steps.append(resume)
            delivered = self.follower.more(resume)
            if resume is Resume.OLDEST and edited:
                expected = self.with_repeats(edited, expected, delivered)
        assert delivered == expected
        for file in self.files:
            file.read = len(file.numbers)
            file.is_edited = False
        self.may_ask = self.has_new_inodes_unseen = self.has_renamed_unseen = False
        self.was_live = self.live

    def with_repeats(self, edited, unread, delivered):
        """Each edited file comes again, whole and in order, and each other event once."""
        repeated = {number for file in edited for number in file.numbers}
        for file in edited:
            assert [number for number in delivered if number in file.numbers] == file.numbers
        others = [number for number in unread if number not in repeated]
        assert [number for number in delivered if number not in repeated] == others
        return delivered

    def unread(self):
        return [number for file in self.files for number in file.numbers[file.read :]]

    def live_through(self, steps):
        weights = {
            "append": 10,
            "rotate": 6,
            "read": 5,
            "compress": 3,
            "stop": 2,
            "read_a_little": 2,
            "delete": 2,
        }
        weights |= dict.fromkeys(
            ["rename", "replace", "edit", "save_unchanged", "move", "unmount"], 1
        )
        for name in [*self.chance.choices(list(weights), list(weights.values()), k=steps), "read"]:
            self.steps.append(name)
            getattr(self, name)()
        self.follower.stop()


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_each_event_arrives_once_and_in_order_or_the_source_stops_for_a_reason(
    tmp_path, monkeypatch, request, seed
):
    if seed % 2:
        request.getfixturevalue("without_notices")
        monkeypatch.setattr("admin_gui.builtin.event_file.disk.watch.SWEEP_SECONDS", 0)
    if seed % 3 == 0:
        monkeypatch.setattr(cursor, "CHUNK", 100)
    history = History(tmp_path, seed)
    try:
        history.live_through(STEPS)
    finally:
        print(
            history.naming,
            history.live_name,
            repr(history.setting),
            bool(history.header),
            *history.steps,
        )
