"""The words around a field: its label, its help and its error."""

from __future__ import annotations

import html
import re

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from admin_gui.gui.form.field import FormField
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets.text import no_mnemonic, shortened, tooltip
from admin_gui.sdk.parameters import Parameter

_REQUIRED_MARK = " *"
_LONGEST_NOTE = 1_000
_LONG_WORD = re.compile(r"\S{25,}")
_NOTE_FONT_SCALE = 0.93
_ICON_SIZE = 14
_ICON_ROOM = 19
_TOP_LEFT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft


def label_width(parameter: Parameter, metrics: QFontMetrics) -> int:
    """Returns the width of a parameter's label on one line."""
    text = parameter.label
    if parameter.required:
        text += _REQUIRED_MARK
    return metrics.horizontalAdvance(text) + style.TIGHT


class FieldLabel(QLabel):
    """Names a field, also to screen readers. A click on it goes to the field."""

    def __init__(self, field: FormField, parent: QWidget) -> None:
        super().__init__(parent)
        self._field = field
        parameter = field.parameter
        self._text_width = label_width(parameter, self.fontMetrics())
        self.setAlignment(_TOP_LEFT)
        self._write()
        self.setBuddy(field.widget)
        tip = parameter.label
        if not parameter.key.startswith("@"):
            tip += f"\nKey: {parameter.key}"
        self.setToolTip(tooltip(tip))

    def set_room(self, width: int) -> None:
        """Takes a width, and wraps only if it must, since wrapped labels are slow to lay out."""
        self.setFixedWidth(width)
        self.setWordWrap(self._text_width > width)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Takes the press, so that the release comes here too."""
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Activates the field, unless the click was on the blank space after the words."""
        is_on_the_words = event.position().x() <= self._text_width
        if event.button() == Qt.MouseButton.LeftButton and is_on_the_words:
            self._field.activate()

    def _write(self) -> None:
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(no_mnemonic(self._field.parameter.label))


class RequiredLabel(FieldLabel):
    """Names a field that must be filled in, with a red star."""

    def changeEvent(self, event: QEvent) -> None:
        """Gives the star the new colour when the theme changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._write()

    def _write(self) -> None:
        label = self._field.parameter.label
        if html.escape(label, quote=False) != label:
            # In rich text, a label with a buddy would take the & of &lt; for a mnemonic.
            self.setTextFormat(Qt.TextFormat.PlainText)
            self.setText(no_mnemonic(label) + _REQUIRED_MARK)
            return
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setText(f'{label}<font color="{style.colours().error}">\u00a0*</font>')


class NoteLabel(QLabel):
    """Shows a few sentences in small type, in the colour of a role in the style sheet."""

    def __init__(self, role: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", role)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAlignment(_TOP_LEFT)
        self.setWordWrap(True)
        # A long word, such as a URL, must not take room from the field.
        self.setMinimumWidth(1)
        font = self.font()
        if font.pointSizeF() > 0:
            font.setPointSizeF(font.pointSizeF() * _NOTE_FONT_SCALE)
            self.setFont(font)

    def say(self, text: str) -> None:
        """Shows the text, cut short if it would fill the window."""
        self.setText(shortened(text, _LONGEST_NOTE))


class HelpLabel(NoteLabel):
    """Explains a field. A long word, such as a connection string, may wrap at its punctuation."""

    def __init__(self, help: str, parent: QWidget) -> None:
        super().__init__("muted", parent)
        self.say(_LONG_WORD.sub(_with_places_to_wrap, help))


def _with_places_to_wrap(word: re.Match[str]) -> str:
    return re.sub("[;,&=]", "\\g<0>\N{ZERO WIDTH SPACE}", word[0])


class ErrorLabel(NoteLabel):
    """Says what is wrong with a field, after an icon. Its words can be selected and copied."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__("error", parent)
        self.setContentsMargins(_ICON_ROOM, 0, 0, 0)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setCursor(Qt.CursorShape.IBeamCursor)

    def event(self, event: QEvent) -> bool:
        """Keeps Ctrl+C from the window's own Copy while some words are selected."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and self._is_copy(event):
            event.accept()
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws the icon before the first line."""
        super().paintEvent(event)
        top = (self.fontMetrics().height() - _ICON_SIZE) // 2
        with QPainter(self) as painter:
            icons.paint(painter, QRect(0, max(top, 0), _ICON_SIZE, _ICON_SIZE), "error", "error")

    def _is_copy(self, event: QKeyEvent) -> bool:
        return self.hasSelectedText() and event.matches(QKeySequence.StandardKey.Copy)
