"""Asks before an export, a backup or a download takes the place of a file."""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment.files import stamp
from admin_gui.model.consent import Consent, Question


def ask_before_replacing(path: Path, consent: Consent) -> None:
    """Asks if there is a file at a path. A yes holds only until that file changes."""
    if path.exists():
        question = Question(f"{path} will be replaced.", ["Replace"])
        consent.require(question, (path, stamp(path)))
