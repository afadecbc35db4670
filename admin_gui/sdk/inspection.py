"""What Inspect is asked about a capture of the replicator's messages, and what it tells.

It lies here because both the built-in decoder and the front ends must know it. A path is text,
as the host that reads the capture writes it.
"""

from __future__ import annotations

from msgspec import Struct


class Definitions(Struct, frozen=True, kw_only=True):
    """Says how to read the images of a file whose messages carry no field table."""

    fdt: str | None = None
    ddm: str | None = None
    buffer: str = ""
    #: The buffer of before images, if it is another.
    before_buffer: str = ""
    key_buffer: str = ""
    #: The file that they describe. None stands for every file.
    file_number: int | None = None


class Capture(Struct, frozen=True):
    """Names a file of the replicator's messages, and all that is needed to read it."""

    path: str | None = None
    definitions: Definitions = Definitions()
    #: Of text in the data, where the messages name none.
    code_page: int | None = None


class InspectedField(Struct):
    """Sets the bytes of one field, of an element or of its image, beside their meaning."""

    #: With its occurrence, such as `SALARY (AS) [2]`.
    name: str
    #: In an image from the image's start, and otherwise from the element's.
    offset: int
    length: int
    #: In hexadecimal.
    bytes: str
    value: str
    #: Such as `P5, scale 2`.
    format: str = ""
    #: Whether reading has stopped here.
    is_damaged: bool = False


class InspectedElement(Struct):
    """Describes one element of a capture."""

    #: Its place among the capture's elements, from 1.
    number: int
    #: Where it begins in the file.
    offset: int
    length: int
    #: Such as `URBR`.
    tag: str
    summary: str
    header: list[InspectedField] = []
    #: The fields of an image, the entries of a field table, or bytes that have no known meaning.
    data: list[InspectedField] = []
    #: Why a source would stop here.
    problem: str = ""


class InspectedElements(Struct, tag=True):
    """Brings the next few elements."""

    elements: list[InspectedElement]


class InspectionTotals(Struct, tag=True):
    """Tells how far a capture has been read, and what was found so far."""

    bytes_read: int = 0
    size: int = 0
    elements: int = 0
    records: int = 0
    #: Images for which neither a field table nor the definitions give a layout.
    unread_images: int = 0
    problems: int = 0
    first_problem: str = ""
    #: The number of the element that has it.
    first_problem_at: int = 0
    #: The transaction within which the capture ends, if it does.
    open_transaction: str = ""


class ElementRange(Struct, frozen=True):
    """Says which elements are wanted."""

    first: int = 1
    #: None stands for all.
    count: int | None = None
    #: Whether the capture is read to its end all the same, for the totals.
    reads_to_end: bool = True
