"""Reads a capture as a source would, and describes the elements that are asked for."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec

from admin_gui.builtin.inspection.elements import ElementDescriber, describe_damage
from admin_gui.builtin.replicator.decoded import Decoded
from admin_gui.builtin.replicator.decoder import MessageDecoder
from admin_gui.builtin.replicator.definitions.explicit_buffer import explicit_buffer
from admin_gui.builtin.replicator.definitions.fdt import read_fdt
from admin_gui.builtin.replicator.file_layouts import FileLayouts, LayoutRow
from admin_gui.builtin.replicator.messages.elements import BadMessage, Element, Tag, elements_of
from admin_gui.builtin.replicator.messages.framing import frames_in
from admin_gui.sdk import AdminError
from admin_gui.sdk.inspection import (
    Capture,
    Definitions,
    ElementRange,
    InspectedElement,
    InspectedElements,
    InspectionTotals,
)
from admin_gui.sdk.intake import RefusedMessage

_REPORT_SECONDS = 0.25
#: A report goes out once its elements have so many fields.
_FIELDS_A_REPORT = 5000
#: An element's first bytes, by which it is found among descriptor words.
_MARK_BYTES = 8


def write_buffer(fdt: Path, occurrences: int) -> str:
    """Returns the explicit format buffer of the FDT in a file."""
    return explicit_buffer(read_fdt(fdt), occurrences)


def inspect(
    capture: Capture, wanted: ElementRange
) -> Iterator[InspectedElements | InspectionTotals]:
    """Gives the wanted elements in lots, and the totals now and then and at the end."""
    path = _path_of(capture.path)
    if path is None or (path.exists() and not path.is_file()):
        raise AdminError(f"{path or 'The capture'} is not a file.")
    inspector = _Inspector(capture, wanted)
    try:
        with path.open("rb") as stream:
            yield from inspector.reports(stream)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None


def _path_of(text: str | None) -> Path | None:
    return Path(text) if text else None


def _layout_row(definitions: Definitions) -> LayoutRow:
    return LayoutRow.of(
        {
            "fnr": definitions.file_number,
            "fdt": _path_of(definitions.fdt),
            "ddm": _path_of(definitions.ddm),
            "buffer": definitions.buffer.strip(),
            "beforeBuffer": definitions.before_buffer.strip(),
            "keyBuffer": definitions.key_buffer.strip(),
        }
    )


class _Inspector:
    """Has a source's own decoder judge each message, and then describes its elements."""

    def __init__(self, capture: Capture, wanted: ElementRange) -> None:
        rows = [_layout_row(capture.definitions)]
        self._wanted = wanted
        self._decoder = MessageDecoder(FileLayouts(rows, capture.code_page))
        # Its layouts are its own, since the decoder is ahead of it by up to a message.
        self._describer = ElementDescriber(FileLayouts(rows, capture.code_page))
        self._totals = InspectionTotals()

    def reports(self, stream: IO[bytes]) -> Iterator[InspectedElements | InspectionTotals]:
        self._totals.size = os.fstat(stream.fileno()).st_size
        lot: list[InspectedElement] = []
        fields = 0
        next_report = time.monotonic() + _REPORT_SECONDS
        for element in self._elements(stream):
            if element:
                lot.append(element)
                fields += len(element.header) + len(element.data)
            if self._has_seen_enough():
                break
            if fields >= _FIELDS_A_REPORT or time.monotonic() >= next_report:
                yield from self._report(lot)
                lot = []
                fields = 0
                next_report = time.monotonic() + _REPORT_SECONDS
        yield from self._report(lot)

    def _report(
        self, lot: list[InspectedElement]
    ) -> Iterator[InspectedElements | InspectionTotals]:
        if lot:
            yield InspectedElements(lot)
        yield msgspec.structs.replace(self._totals)

    def _is_wanted(self, number: int) -> bool:
        wanted = self._wanted
        if number < wanted.first:
            return False
        return wanted.count is None or number < wanted.first + wanted.count

    def _has_seen_enough(self) -> bool:
        following = self._totals.elements + 1
        if self._wanted.reads_to_end or following < self._wanted.first:
            return False
        return not self._is_wanted(following)

    def _elements(self, stream: IO[bytes]) -> Iterator[InspectedElement | None]:
        """Gives each element, with None in the place of one that is not wanted."""
        for framing, frame in frames_in(stream):
            message = framing.message_in(frame)
            yield from self._elements_of(frame, message, framing.has_whole_messages)
            self._totals.bytes_read += len(frame)
        transaction = self._decoder.state.transaction
        if transaction:
            self._totals.open_transaction = transaction.tx

    def _elements_of(
        self, frame: bytes, message: bytes, is_whole: bool
    ) -> Iterator[InspectedElement | None]:
        order = self._decoder.state.order
        refusals = self._refusals_in(message, is_whole)
        #: The bytes of descriptor words that lie before the element at hand.
        shift = 0
        try:
            for element in elements_of(message, order, is_whole=is_whole):
                mark = element.content[:_MARK_BYTES]
                found = frame.find(mark, element.position + shift)
                shift = max(shift, found - element.position)
                offset = self._totals.bytes_read + element.position + shift
                yield self._take(element, offset, refusals.get(element.position))
        except BadMessage as error:
            self._totals.elements += 1
            self._count_problem(str(error))
            offset = self._totals.bytes_read + error.position + shift
            damage = describe_damage(self._totals.elements, offset, message, error)
            yield damage if self._is_wanted(damage.number) else None

    def _refusals_in(self, message: bytes, is_whole: bool) -> dict[int, RefusedMessage]:
        """Returns why a source would stop, by the position of the element."""
        decoded = Decoded()
        self._decoder.decoded = decoded
        self._decoder.take(message, is_whole=is_whole)
        refusals: dict[int, RefusedMessage] = {}
        for line, (_, position) in zip(decoded.lines, decoded.places, strict=True):
            if isinstance(line, RefusedMessage):
                refusals.setdefault(position, line)
        return refusals

    def _take(
        self, element: Element, offset: int, refusal: RefusedMessage | None
    ) -> InspectedElement | None:
        totals = self._totals
        totals.elements += 1
        self._describer.follow(element)
        if element.tag is Tag.RECORD:
            totals.records += 1
        lacks_layout = element.tag in (Tag.RECORD, Tag.IMAGE) and self._describer.lacks_layout()
        if lacks_layout and element.tag is Tag.IMAGE:
            totals.unread_images += 1
        problem = ""
        if refusal and not (lacks_layout and refusal.needs_setting):
            problem = refusal.reason
            self._count_problem(problem)
        if not self._is_wanted(totals.elements):
            return None
        described = self._describer.describe(totals.elements, offset, element)
        described.problem = described.problem or problem
        return described

    def _count_problem(self, reason: str) -> None:
        totals = self._totals
        totals.problems += 1
        if not totals.first_problem_at:
            totals.first_problem = reason
            totals.first_problem_at = totals.elements
