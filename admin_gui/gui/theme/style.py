"""The look of every window: one spacing scale, and light or dark colours as the system says."""

from __future__ import annotations

from importlib import resources
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

TIGHT, SMALL, MEDIUM, LARGE, WIDE = 4, 8, 12, 16, 24


class Colours(NamedTuple):
    window: str
    surface: str
    raised: str
    border: str
    strong_border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selected: str
    hover: str
    good: str
    warning: str
    error: str
    error_tint: str
    warning_tint: str


LIGHT = Colours(
    window="#f4f5f7", surface="#ffffff", raised="#ffffff", border="#e0e3e8", strong_border="#c4cad3",
    text="#1c2330", muted="#626c7c", accent="#2563d9", on_accent="#ffffff", selected="#dce8fd", hover="#e9ecf1",
    good="#17803d", warning="#a35c00", error="#c62a2a", error_tint="#fdeceb", warning_tint="#fff5dd",
    faint="#a3abb8",
)  # fmt: skip
DARK = Colours(
    window="#1a1d23", surface="#21252d", raised="#2b303a", border="#323844", strong_border="#495161",
    text="#e4e7ec", muted="#9aa4b4", accent="#6ba1ff", on_accent="#0d1626", selected="#2a3f63", hover="#2e343f",
    good="#55c785", warning="#e6b04f", error="#ff8580", error_tint="#442628", warning_tint="#3d3420",
    faint="#626b7c",
)  # fmt: skip

_current = LIGHT


def colours() -> Colours:
    return _current


def fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


def apply(application: QApplication, appearance: str = "system") -> None:
    """Dress the application: `light`, `dark`, or as the `system` is."""
    global _current
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = (
        DARK if appearance == "dark" or (appearance == "system" and system_is_dark) else LIGHT
    )
    application.setPalette(_palette(_current))
    folder = resources.files("admin_gui.resources")
    sheet = (folder / "style.qss").read_text("utf-8")
    names = {
        **_current._asdict(),
        "icons": str(folder / "icons").replace("\\", "/"),
        "scheme": "dark" if _current is DARK else "light",
    }
    for name in sorted(names, key=len, reverse=True):
        sheet = sheet.replace(f"@{name}", names[name])
    application.setStyleSheet(sheet)


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.raised), QColor(c.window))
    for colour, roles in (
        (c.surface, [role.Base]),
        (c.window, [role.AlternateBase]),
        (c.raised, [role.ToolTipBase]),
        (
            c.text,
            [role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText],
        ),
        (c.muted, [role.PlaceholderText]),
        (c.selected, [role.Highlight]),
        (c.accent, [role.Accent, role.Link]),
        (c.border, [role.Mid]),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(c.faint))
    return palette
