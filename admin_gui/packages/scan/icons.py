"""Finds and reads the icon of a class, in the child, where a damaged image can do no harm."""

from __future__ import annotations

import base64
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from admin_gui.packages.loading.loader import Contents
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 4 * 2**20
MAX_SIDE = 2048
SMALLEST, LARGEST = 16, 64
SUFFIXES = (".png", ".gif", ".PNG", ".GIF")


def icon_of(contents: Contents, cls: type) -> tuple[str, str]:
    """A square PNG in base64, or the reason why there is none."""
    for path in _candidates(contents, cls):
        contents.importer.watch(path)
        if os.path.isfile(path):
            try:
                return base64.b64encode(read_icon(path)).decode(), ""
            except AdminError as error:
                return "", str(error)
    return "", f"There is no {cls.__name__}.png or {cls.__name__}.gif beside the package."


def read_icon(path: Path) -> bytes:
    from PIL import Image

    too_large = AdminError(
        f"{path.name} is over the limit of {MAX_SIDE} by {MAX_SIDE} pixels or {MAX_BYTES >> 20} MB."
    )
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        with Image.open(path, formats=["PNG", "GIF"]) as opened:
            if max(opened.size) > MAX_SIDE:
                raise too_large
            image = opened.convert("RGBA")
    except (AdminError, Image.DecompressionBombError):
        raise too_large from None
    except Exception:
        raise AdminError(f"{path.name} cannot be read as a PNG or GIF image.") from None
    longest = max(image.size)
    square = Image.new("RGBA", (longest, longest))
    square.paste(image, ((longest - image.width) // 2, (longest - image.height) // 2))
    side = min(max(longest, SMALLEST), LARGEST)
    data = io.BytesIO()
    square.resize((side, side), Image.Resampling.LANCZOS).save(data, "PNG")
    return data.getvalue()


def _candidates(contents: Contents, cls: type) -> Iterator[Path]:
    names = [cls.__name__ + suffix for suffix in SUFFIXES]
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    for folder in dict.fromkeys([*([Path(file).parent] if file else []), *contents.folders]):
        yield from (folder / name for name in names)
    if contents.unpacked:
        for name in names:
            yield from sorted(contents.unpacked.rglob(name))
