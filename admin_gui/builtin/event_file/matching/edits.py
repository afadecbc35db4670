"""Tells an edited file from a wholly new one, and finds where what was read ends in it."""

from __future__ import annotations

import itertools

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.samples import SAMPLES, sample_of, text_digest
from admin_gui.builtin.event_file.position.mark import Mark


def is_edit_of(mark: Mark, file: FileContent, *, is_latest: bool) -> bool:
    """Tells whether a file that does not begin with what was read is still, in part, that file.

    `is_latest` says that nothing was read since. A file in which every record differs then
    overwrites no newer change, so it takes more to doubt that it is new.
    """
    if mark.opening is None:
        return True  # version 1 kept nothing to tell by
    samples = mark.read_samples
    if file.has_any(samples):
        return True
    subjects = {sample.line: sample.subject for sample in samples}
    if not subjects or not all(subjects.values()):
        return False
    if is_latest and len(set(subjects.values())) <= SAMPLES:
        return False
    for number, line in enumerate(file.lines(), start=1):
        if number in subjects:
            found = sample_of(line, number)
            if found is None or found.subject != subjects.pop(number):
                return False
        if not subjects:
            return True
    return False


def lines_read_in(mark: Mark, file: FileContent) -> int:
    """Returns how many lines of an edited file stand for those that were read.

    Lines may have been added or taken out, so it counts on from the last sample that is left.
    """
    then, now = _last_surviving_sample(mark, file)
    if not mark.last:
        return now + mark.lines - then
    # Up to the last samples there is only counting. Each of those has then been edited, or is gone.
    counted = max(0, mark.last[0].line - 1 - then)
    subjects = [sample.subject for sample in mark.last if sample.line > then]
    count = now + counted
    for line in itertools.islice(file.lines(), count, now + mark.lines - then):
        sample = sample_of(line, count + 1)
        if sample and sample.subject not in subjects:
            break
        if sample:
            subjects.remove(sample.subject)
        count += 1
    return count


def _last_surviving_sample(mark: Mark, file: FileContent) -> tuple[int, int]:
    """Returns the line of the last sample that is left, then and now, or zeros."""
    former_lines = {sample.text: sample.line for sample in sorted(mark.read_samples)}
    matches = []
    for number, line in enumerate(file.lines(), start=1):
        then = former_lines.get(text_digest(line))
        if then:
            matches.append((then, number))
    # Of equal lines, the one that has moved least.
    return max(matches, key=lambda match: (match[0], -abs(match[1] - match[0])), default=(0, 0))
