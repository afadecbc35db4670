"""Reads the manual, whose pages are the Markdown files that come with the program."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import admin_gui
from admin_gui.gui.manual.topics import FIRST_PAGE
from admin_gui.sdk.errors import AdminError


class Manual(NamedTuple):
    """Holds all pages and pictures, each by its path in the manual's folder."""

    pages: dict[str, str]
    pictures: dict[str, bytes]

    def title(self, page: str) -> str:
        """Returns a page's first heading."""
        return self.pages[page].partition("\n")[0].lstrip("# ")

    def pages_with(self, wanted: str) -> list[str]:
        """Returns the pages that have this text, the first page first and the rest by title."""
        found = [page for page, text in self.pages.items() if wanted.casefold() in text.casefold()]
        return sorted(found, key=lambda page: (page != FIRST_PAGE, self.title(page).casefold()))


def read() -> Manual:
    """Reads the whole manual, which is small. Call it off the window's thread."""
    program = Path(admin_gui.__file__).parent
    # The wheel has it within the program, and a checkout beside it.
    for folder in (program / "docs", program.parent / "docs"):
        if (folder / FIRST_PAGE).exists():
            pages = {path.name: path.read_text("utf-8") for path in folder.glob("*.md")}
            pictures = {
                path.relative_to(folder).as_posix(): path.read_bytes()
                for path in folder.rglob("*.png")
            }
            return Manual(pages, pictures)
    raise AdminError(f"The manual is missing from {program}. Install the program again.")


def anchor_of(heading: str) -> str:
    """Returns what follows `#` in a link to a heading."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
