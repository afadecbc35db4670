"""The look of every window: one spacing scale, and light or dark colours as the system says."""

from __future__ import annotations

from enum import StrEnum
from importlib import resources
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget

#: The steps of the spacing scale, in pixels.
TIGHT = 4
SMALL = 8
MEDIUM = 12
LARGE = 16
WIDE = 24

#: On a screen of fewer pixels, the longest menu would spill into a second column.
_LOW_SCREEN_HEIGHT = 800
_COMPACT_MENUS = "QMenu::item { padding-top: 3px; padding-bottom: 3px; }"


class Appearance(StrEnum):
    """Names the themes that the user can choose."""

    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


class Colours(NamedTuple):
    """Holds a theme's colours as #rrggbb. The style sheet refers to each as `@name`."""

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
    window="#f4f5f7",
    surface="#ffffff",
    raised="#ffffff",
    border="#e0e3e8",
    strong_border="#c4cad3",
    text="#1c2330",
    muted="#626c7c",
    accent="#2563d9",
    on_accent="#ffffff",
    selected="#dce8fd",
    hover="#e9ecf1",
    good="#17803d",
    warning="#a35c00",
    error="#c62a2a",
    error_tint="#fdeceb",
    warning_tint="#fff5dd",
    faint="#a3abb8",
)
DARK = Colours(
    window="#1a1d23",
    surface="#21252d",
    raised="#2b303a",
    border="#323844",
    strong_border="#495161",
    text="#e4e7ec",
    muted="#9aa4b4",
    accent="#6ba1ff",
    on_accent="#0d1626",
    selected="#2a3f63",
    hover="#2e343f",
    good="#55c785",
    warning="#e6b04f",
    error="#ff8580",
    error_tint="#442628",
    warning_tint="#3d3420",
    faint="#626b7c",
)

_current = LIGHT


def colours() -> Colours:
    """Returns the colours of the current theme."""
    return _current


def colour(name: str) -> QColor:
    """Returns the current theme's colour by the name of its field in `Colours`."""
    return QColor(getattr(_current, name))


def set_role(widget: QWidget, role: str) -> None:
    """Gives a widget that may be on show another of the style sheet's roles."""
    if role != widget.property("role"):
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def fixed_font() -> QFont:
    """Returns the system's fixed font, in the size of ordinary text."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


def apply(application: QApplication, appearance: str = Appearance.SYSTEM) -> None:
    """Gives the application the palette and the style sheet of an `Appearance`."""
    global _current
    if appearance == Appearance.SYSTEM:
        is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    else:
        is_dark = appearance == Appearance.DARK
    _current = DARK if is_dark else LIGHT
    application.setPalette(_palette(_current))
    style_sheet = _style_sheet(_current)
    if application.primaryScreen().availableSize().height() < _LOW_SCREEN_HEIGHT:
        style_sheet += _COMPACT_MENUS
    application.setStyleSheet(style_sheet)


def _style_sheet(theme: Colours) -> str:
    folder = resources.files("admin_gui.resources")
    values = theme._asdict()
    values["icons"] = str(folder / "icons").replace("\\", "/")
    values["scheme"] = "dark" if theme is DARK else "light"
    style_sheet = (folder / "style.qss").read_text("utf-8")
    # The longest name first, since `@error` is also the beginning of `@error_tint`.
    for name in sorted(values, key=len, reverse=True):
        style_sheet = style_sheet.replace(f"@{name}", values[name])
    return style_sheet


def _palette(theme: Colours) -> QPalette:
    roles = QPalette.ColorRole
    by_role = {
        roles.Base: theme.surface,
        roles.AlternateBase: theme.window,
        roles.ToolTipBase: theme.raised,
        roles.Text: theme.text,
        roles.WindowText: theme.text,
        roles.ButtonText: theme.text,
        roles.ToolTipText: theme.text,
        roles.HighlightedText: theme.text,
        roles.PlaceholderText: theme.muted,
        roles.Highlight: theme.selected,
        roles.Accent: theme.accent,
        roles.Link: theme.accent,
        roles.Mid: theme.border,
    }
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for role, rgb in by_role.items():
        palette.setColor(role, QColor(rgb))
    for role in (roles.Text, roles.WindowText, roles.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.faint))
    return palette
