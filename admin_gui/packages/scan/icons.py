"""Finds and reads the icon of a class, in the child, where a damaged image can do no harm."""

from __future__ import annotations

import base64
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from admin_gui.packages.loading.loader import OpenedPackage
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 4 * 2**20
MAX_SIDE = 2048
SUFFIXES = (".png", ".gif", ".PNG", ".GIF")

#: An icon is scaled to between so many pixels.
_SMALLEST_SIDE = 16
_LARGEST_SIDE = 64


class IconResult(NamedTuple):
    """Holds a square PNG in base64, or else the reason why there is none."""

    icon: str = ""
    problem: str = ""


def icon_of(opened: OpenedPackage, cls: type) -> IconResult:
    """Returns the first image that is named after a class."""
    try:
        for path in _candidates(opened, cls):
            opened.importer.watch(path)
            if os.path.isfile(path):
                return IconResult(base64.b64encode(read_icon(path)).decode())
    except AdminError as error:
        return IconResult(problem=str(error))
    name = cls.__name__
    return IconResult(problem=f"There is no {name}.png or {name}.gif beside the package.")


def read_icon(path: Path) -> bytes:
    """Returns an image as a square PNG of an icon's size. Raises `AdminError`."""
    from PIL import Image  # slow to import, and many packages have no icon

    too_large = AdminError(
        f"{path.name} is over the limit of {MAX_SIDE} by {MAX_SIDE} pixels or {MAX_BYTES >> 20} MB."
    )
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        with Image.open(path, formats=["PNG", "GIF"]) as stored:
            if max(stored.size) > MAX_SIDE:
                raise too_large
            image = stored.convert("RGBA")
    except (AdminError, Image.DecompressionBombError):
        raise too_large from None
    except Exception:
        raise AdminError(f"{path.name} cannot be read as a PNG or GIF image.") from None

    longest = max(image.size)
    left = (longest - image.width) // 2
    top = (longest - image.height) // 2
    square = Image.new("RGBA", (longest, longest))
    square.paste(image, (left, top))
    side = min(max(longest, _SMALLEST_SIDE), _LARGEST_SIDE)
    data = io.BytesIO()
    square.resize((side, side), Image.Resampling.LANCZOS).save(data, "PNG")
    return data.getvalue()


def _candidates(opened: OpenedPackage, cls: type) -> Iterator[Path]:
    """Yields where an icon may be: beside the class, in the package's folders, or packed in it."""
    names = [cls.__name__ + suffix for suffix in SUFFIXES]
    folders = list(opened.folders)
    module_file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if module_file:
        folders.insert(0, Path(module_file).parent)
    for folder in dict.fromkeys(folders):
        for name in names:
            yield folder / name
    if opened.unpacked:
        for name in names:
            yield from sorted(opened.unpacked.rglob(name))
    if opened.jar:
        # One byte more tells an image that is too large.
        yield from opened.jar.extract(names, MAX_BYTES + 1)
