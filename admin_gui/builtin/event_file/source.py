"""The built-in source that reads events from files."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.event_file.cursor import FileCursor
from admin_gui.builtin.event_file.disk.capture import CaptureContent
from admin_gui.builtin.event_file.disk.content import (
    DamagedArchive,
    Edges,
    FileChanged,
    FileContent,
)
from admin_gui.builtin.event_file.disk.samples import has_commit
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.followed_files import FollowedFiles
from admin_gui.builtin.event_file.matching.findings import LookReason
from admin_gui.builtin.event_file.position.mark import FilePresence, Mark
from admin_gui.builtin.event_file.position.mark_index import MarkIndex
from admin_gui.builtin.event_file.position.offset import (
    SourceOffset,
    is_from_version_1,
    read_offset,
    read_version_1,
)
from admin_gui.builtin.replicator import feed
from admin_gui.builtin.replicator.messages.framing import HEAD_BYTES, is_capture
from admin_gui.builtin.replicator.parameters import FORMAT_KEYS, format_parameters
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Boolean,
    Directory,
    File,
    Layout,
    Messages,
    ReadContext,
    key_parameter,
)

POLL_SECONDS = 0.02
#: After so many polls that found nothing, it relies more on the system's notices.
_QUIET_POLLS = 50
#: A folder may be away, or an archive unfinished and unchanged, for so many seconds before that is
#: an error.
PATIENCE_SECONDS = 5.0


class EventFile(AbstractReader):
    """Reads JSON Lines or the replicator's messages from files, as they grow."""

    can_peek = True
    rule_keys = FORMAT_KEYS
    _files: FollowedFiles | None = None
    _cursor: FileCursor | None = None

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return [
            File(
                "source",
                "File, folder or pattern",
                required=True,
                help="A pattern is such as events/*.jsonl.",
            ),
            *format_parameters(),
            Boolean(
                "follow",
                "Follow",
                default=True,
                help="Wait for more at the end. When off, the source ends there.",
            ),
            Directory(
                "rotatedTo",
                "Folder of rotated files",
                help="Only if rotation moves files to another folder, as logrotate's olddir does.",
            ),
            key_parameter(),
        ]

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses bad layouts."""
        return feed.layout_faults(parameters)

    def open(self, context: ReadContext) -> None:
        """Takes up the stored position, under the same setting or a new one."""
        source = str(self.parameters["source"])
        self._feed = feed.open_feed(self, context)
        reason = self._recall(context)
        earlier_root = self._full(self._offset.root)
        is_same_setting = bool(self._offset.root) and self._full(self._offset.source) == source
        if not is_same_setting and reason is LookReason.USUAL:
            reason = LookReason.NEW_SETTING
        if is_same_setting and not os.path.exists(source):
            self._selection = FileSelection(source, earlier_root)
        else:
            self._selection = FileSelection(source)
        if self._feed:
            self._selection.content_type = CaptureContent
        self._check_source(has_run=is_same_setting)
        left_behind: set[str] = set()
        if not is_same_setting:
            left_behind = self._left_behind(earlier_root)
        self._add_rotation_folders()
        self._offset.source = self._short(source)
        self._offset.root = self._short(self._selection.root)
        self._files = FollowedFiles(
            self._selection,
            self._marks,
            self._offset,
            reason=reason,
            resume=context.resume,
            left_behind=left_behind,
            shown=self._shown,
            warn=lambda text: self.log.warning("%s", text),
        )
        self._is_unsaved = reason is not LookReason.USUAL or context.resume is not None
        self._has_ended = False
        self._may_end = False
        self._quiet_polls = 0
        self._folder_seen_at = time.monotonic()
        #: The mark's number and offset at which the log has last told of a line that is not
        #: complete.
        self._told_unfinished = (0, 0)

    def _recall(self, context: ReadContext) -> LookReason:
        if not is_from_version_1(context.offset):
            self._offset: SourceOffset = read_offset(context.offset)
            notes = {key: note for key, note in context.notes.items() if key not in feed.NOTES}
            self._marks = MarkIndex(notes)
            return LookReason.USUAL
        self._offset, marks = read_version_1(context.offset, str(self.environment_folder))
        self._marks = MarkIndex({})
        for mark in marks:
            self._marks.put(mark)
        return LookReason.UPGRADE

    def _add_rotation_folders(self) -> None:
        selection = self._selection
        selection.rotation_folders.update(self._offset.rotation_folders)
        if not self.parameters["rotatedTo"]:
            return
        selection.rotated_to = str(self.parameters["rotatedTo"])
        selection.find_folders()
        folder = selection.rotation_folder_name("", selection.rotated_to)
        if folder:
            selection.rotation_folders.add(folder)

    def _check_source(self, *, has_run: bool) -> None:
        """Raises an error that is tried again, since the file may yet come."""
        selection = self._selection
        source = selection.source
        follows = self.parameters["follow"]
        if has_run and self._offset.highest_number:
            self._check_folder()
        if selection.is_pattern:
            if not follows and not selection.matches_anything():
                raise AdminError(f"No file matches {source}.")
        elif not os.path.exists(source):
            if not (has_run and follows) or selection.is_folder:
                raise AdminError(f"There is no file or folder {source}.")
        elif not os.access(source, os.R_OK):
            raise AdminError(f"Cannot read {source}: permission denied.")

    def _check_folder(self) -> None:
        if not os.path.isdir(self._selection.root):
            raise AdminError(
                f"There is no file or folder {self._selection.root}. Put it back, or if it has "
                "been moved, change the source's setting. It goes on from where it was."
            )

    def _left_behind(self, earlier_root: str) -> set[str]:
        """Returns the names of the files that are still there, but only the old setting named."""
        selection = self._selection
        selection.find_folders()
        left_behind = set()
        for mark in self._marks:
            name = mark.name
            is_included = selection.includes(name) and os.path.exists(selection.path(name))
            is_still_there = os.path.exists(os.path.join(earlier_root, name))
            if mark.presence is FilePresence.PRESENT and is_still_there and not is_included:
                left_behind.add(name)
        return left_behind

    def close(self) -> None:
        """Closes the open archive, if there is one, and stops watching."""
        if self._cursor:
            self._cursor.close()
        if self._files:
            self._files.close()

    def eof(self) -> bool:
        """Tells whether a source that does not follow has read all."""
        return self._has_ended

    def progress(self) -> tuple[int, int]:
        """Returns the bytes read, and the bytes that there are."""
        return self._marks.bytes_read, self._marks.bytes_seen

    def read(self, context: ReadContext) -> Messages | None:
        """Returns the next lines of the first file that has more."""
        assert self._files
        if self._is_folder_away():
            context.wait(POLL_SECONDS)
            return None
        is_last_look = self._may_end
        self._may_end = False
        if not self._files.look(at_every_file=is_last_look):
            self._pause(context)
            return None
        while mark := self._files.next_to_read():
            try:
                messages = self._read_from(self._files, mark, context)
            except FileChanged:
                self._files.look_again(mark.name)
                context.busy()
                return None
            except DamagedArchive as damage:
                self._wait_for_archive(mark, damage, context)
                return None
            if messages:
                self._quiet_polls = 0
                return messages
        if self._is_unsaved or self._marks.unsaved:
            context.offset = self._save(context)
        elif self.parameters["follow"]:
            self._rest(self._files, context)
        else:
            self._has_ended = is_last_look
            self._may_end = True
        return None

    def _rest(self, files: FollowedFiles, context: ReadContext) -> None:
        context.wait(POLL_SECONDS)
        self._quiet_polls += 1
        if self._quiet_polls > _QUIET_POLLS:
            # Polling is most of what an idle adapter costs, and a notice ends this wait at once.
            files.wait_for_notice(4 * POLL_SECONDS)

    def _pause(self, context: ReadContext) -> None:
        context.busy()
        time.sleep(POLL_SECONDS)

    def _is_folder_away(self) -> bool:
        if not self._offset.highest_number or os.path.isdir(self._selection.root):
            self._folder_seen_at = time.monotonic()
            return False
        if time.monotonic() > self._folder_seen_at + PATIENCE_SECONDS:
            self._check_folder()
        return True

    def _wait_for_archive(self, mark: Mark, damage: DamagedArchive, context: ReadContext) -> None:
        if abs(time.time() - mark.stamp.modified / 10**9) < PATIENCE_SECONDS:
            self._pause(context)
            return
        cause = str(damage).rstrip(".")
        raise AdminError(
            f"{self._shown(mark.name)} cannot be unpacked beyond line {mark.lines:,}: {cause}. "
            "Put a whole one in its place, or delete it."
        )

    def _read_from(self, files: FollowedFiles, mark: Mark, context: ReadContext) -> Messages | None:
        file = files.content_of(mark.name)
        if file is None:
            raise FileChanged(mark.name)
        if not self._feed and not mark.offset and _is_capture(file):
            return feed.wrong_format(self._shown(file.name))
        edges, data, has_more = self._next_lines(file, mark)
        if not data:
            files.wait_for_change(mark)
            self._marks.put(replace(mark, has_more=has_more))
            if has_more:
                self._tell_of_unfinished_line(mark, edges, file)
            return None
        mark = self._note_transactions(mark, context)
        lines = data.splitlines() if file.has_line_breaks else file.split(data)
        after_all = replace(mark.after(edges, data, lines, file), has_more=has_more)
        self._marks.put(after_all)
        if not has_more:
            files.wait_for_change(mark)

        def offset_after(count: int) -> Any:
            if count < len(lines):
                part = b"".join(file.split(data)[:count])
                self._marks.put(mark.after(edges, part, lines[:count], file))
            else:
                self._marks.put(after_all)
            self._note_commits(mark, lines[:count])
            return self._save(context)

        def place_of(index: int) -> str:
            return self._place(file, mark.next_line(edges, file) + index)

        if self._feed and isinstance(file, CaptureContent):
            framing = file.framing
            read = Messages(list(map(framing.message_in, lines)), offset_after, place_of)
            return self._feed.events_of(read, context, is_whole=framing.has_whole_messages)
        return Messages(lines, offset_after, place_of)

    def _place(self, file: FileContent, number: int) -> str:
        unit = "line" if file.has_line_breaks else "message"
        return f"{self._shown(file.name)}, {unit} {number}"

    def _next_lines(self, file: FileContent, mark: Mark) -> tuple[Edges, bytes, bool]:
        """Returns the edges of what was read, the next whole lines, and whether more follows."""
        cursor = self._cursor
        self._cursor = None
        if cursor and not cursor.is_at(file, mark):
            cursor.close()
            cursor = None
        cursor = cursor or FileCursor(file, mark)
        edges, data = cursor.take()
        if cursor.has_more and file.is_compressed:
            self._cursor = cursor
        if mark.offset and edges.crc != mark.edges:
            raise FileChanged(mark.name)
        if file.is_compressed:
            return edges, data, cursor.has_more
        whole = file.whole_part(data)
        if not whole and data.strip() and not self.parameters["follow"]:
            whole = data.removesuffix(b"\r") if file.has_line_breaks else data
        return edges, whole, cursor.has_more or bool(data[len(whole) :].strip())

    def _tell_of_unfinished_line(self, mark: Mark, edges: Edges, file: FileContent) -> None:
        if self._told_unfinished != (mark.number, mark.offset):
            self._told_unfinished = (mark.number, mark.offset)
            place = self._place(file, mark.next_line(edges, file))
            self.log.info("%s is not complete yet. Waiting for the rest.", place)

    def _note_transactions(self, mark: Mark, context: ReadContext) -> Mark:
        """Ends the open transactions of the file that this one replaces.

        Returns the mark without that duty.
        """
        offset = self._offset
        # The replicator's transaction may go on in the next file, and its decoder knows its end.
        opened = () if self._feed else context.open_transactions()
        began_in = {tx: offset.began_in.get(tx, offset.latest) for tx in opened}
        if mark.replaces is not None:
            ended = [tx for tx, number in began_in.items() if number == mark.replaces]
            began_in = {tx: number for tx, number in began_in.items() if number != mark.replaces}
            if ended:
                context.discard_open_transactions(ended)
        offset.began_in = began_in
        offset.latest = mark.number
        return replace(mark, replaces=None)

    def _note_commits(self, mark: Mark, lines: list[bytes]) -> None:
        """Forgets the ids from earlier files that are committed here, and may be used again."""
        for tx, number in list(self._offset.began_in.items()):
            if number != mark.number and has_commit(lines, tx):
                del self._offset.began_in[tx]

    def _save(self, context: ReadContext) -> Any:
        """Sets the notes that have changed, and returns the offset that goes with them."""
        for number in self._marks.unsaved:
            context.set_note(str(number), msgspec.to_builtins(self._marks.get(number)))
        self._marks.unsaved.clear()
        self._is_unsaved = False
        self._offset.writes += 1
        return msgspec.to_builtins(self._offset)

    def _shown(self, name: str) -> str:
        return self._short(os.path.normpath(self._selection.path(name)))

    def _short(self, path: str) -> str:
        """Returns a path that is relative if it is in the environment, so that it can be moved."""
        if path == str(self.environment_folder):
            return os.curdir
        return path.removeprefix(os.path.join(self.environment_folder, ""))

    def _full(self, short: str) -> str:
        return os.path.normpath(os.path.join(self.environment_folder, short))


def _is_capture(file: FileContent) -> bool:
    with file.open() as stream:
        return is_capture(stream.read(HEAD_BYTES))
