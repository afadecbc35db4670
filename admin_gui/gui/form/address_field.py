"""The field for an address: one text, and under it the same address as fields."""

from __future__ import annotations

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLineEdit, QWidget

from admin_gui.gui.form.choice_fields import FormComboBox
from admin_gui.gui.form.field import line_height
from admin_gui.gui.form.text_fields import FormLineEdit, LineField
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.sdk import address_text
from admin_gui.sdk.address_text import AddressParts
from admin_gui.sdk.parameters import Address

#: In average characters.
_PORT_WIDTH = 11
#: With less room than this, the fields stand one under the other.
_NARROW_WIDTH = 56


class _Captioned(QWidget):
    """Puts a small caption above an input."""

    def __init__(self, caption: str, control: QWidget) -> None:
        super().__init__()
        self._control = control
        self._caption = labels.label(caption, "muted")
        control.setAccessibleName(caption)
        control.setFixedHeight(line_height(control.fontMetrics()))
        self.row: QHBoxLayout = layouts.row(control, grow=control)
        self.setLayout(layouts.column(self._caption, self.row, gap=2))

    def rename(self, caption: str) -> None:
        """Changes the caption, also for screen readers."""
        self._caption.setText(caption)
        self._control.setAccessibleName(caption)


class AddressField(LineField):
    """Edits an address either way. Each follows the other, and only the text is stored."""

    parameter: Address

    def resize(self, room: int) -> None:
        """Puts the fields side by side where there is room for that."""
        super().resize(room)
        direction = QBoxLayout.Direction.LeftToRight
        if room < _NARROW_WIDTH * self.widget.fontMetrics().averageCharWidth():
            direction = QBoxLayout.Direction.TopToBottom
        self._server_row.setDirection(direction)
        self._place_row.setDirection(direction)

    def _build(self) -> None:
        self._build_line()
        #: The text that the fields were filled from, and its parts.
        self._original = ""
        self._original_parts = AddressParts()
        if not self.host.in_cell:
            self._build_parts()

    def _build_parts(self) -> None:
        self._kind = FormComboBox()
        self._kind.activated.connect(self._parts_edited)
        self._lines: dict[str, QLineEdit] = {}
        self._boxes = {"kind": _Captioned("Kind", self._kind)}
        for part in ("host", "port", "database", "options", "login"):
            line = FormLineEdit()
            line.textEdited.connect(self._parts_edited)
            self._lines[part] = line
            self._boxes[part] = _Captioned(part.capitalize(), line)
        self._lines["port"].setPlaceholderText("Default")
        self._lines["port"].setFixedWidth(
            _PORT_WIDTH * self.widget.fontMetrics().averageCharWidth()
        )
        self._choose = inputs.button("Choose…", self._choose_database)
        self._choose.setFixedHeight(line_height(self.widget.fontMetrics()))
        self._boxes["database"].row.addWidget(self._choose)

        boxes = self._boxes
        self._server = QWidget()
        self._server.setLayout(layouts.row(boxes["host"], boxes["port"], grow=boxes["host"]))
        self._server_row = layouts.row(boxes["kind"], self._server, grow=self._server)
        self._place_row = layouts.row(boxes["options"], boxes["login"])
        self._place_row.setStretchFactor(boxes["options"], 2)
        self._place_row.setStretchFactor(boxes["login"], 2)
        self.details = QWidget(self.host.parent)
        self.details.setLayout(layouts.column(self._server_row, self._place_row, gap=style.TIGHT))
        lines = self._lines
        self.detail_stops = [
            self._kind,
            *(lines[part] for part in ("host", "port", "database")),
            self._choose,
            *(lines[part] for part in ("options", "login")),
        ]

    def _fill(self, text: str) -> None:
        super()._fill(text)
        self._show_parts(text)

    def _typed(self, text: str) -> None:
        self._show_parts(text)
        super()._typed(text)

    def _split(self, text: str) -> AddressParts | None:
        """Returns None for a text that the fields cannot show whole."""
        parameter = self.parameter
        if not text:
            return AddressParts(next(iter(parameter.kinds)))
        if not text.isprintable():
            return None
        if parameter.settings_kind and address_text.is_settings_form(text):
            return address_text.split_settings(text, parameter.settings_kind)
        parts = address_text.split_url(text)
        if parts and parameter.is_file_kind(parts.kind) and parts != _without_server(parts):
            return None
        return parts

    def _show_parts(self, text: str) -> None:
        if self.details is None:
            return
        parts = self._split(text)
        self.details.setEnabled(parts is not None)
        self._original = text
        self._original_parts = parts or AddressParts()
        for part, line in self._lines.items():
            line.setText(getattr(self._original_parts, part))
            line.setCursorPosition(0)
        self._show_kind(self._original_parts.kind)
        self._arrange()

    def _show_kind(self, kind: str) -> None:
        kinds = dict(self.parameter.kinds)
        if kind:
            kinds.setdefault(kind, kind)
        self._kind.clear()
        for scheme, label in kinds.items():
            self._kind.addItem(label, scheme)
        self._kind.setCurrentIndex(self._kind.findData(kind))
        # Settings have no place for another kind.
        self._kind.setEnabled(not self._has_settings_form())

    def _has_settings_form(self) -> bool:
        return address_text.is_settings_form(self._original)

    def _names_a_file(self) -> bool:
        return self.parameter.is_file_kind(self._kind.currentData() or "")

    def _arrange(self) -> None:
        """Shows the fields that the kind has. A file stands where a server's host would."""
        is_file = self._names_a_file()
        database = self._boxes["database"]
        self._server_row.removeWidget(database)
        self._place_row.removeWidget(database)
        if is_file:
            database.rename("File")
            self._server_row.addWidget(database, 1)
        else:
            database.rename("Database")
            self._place_row.insertWidget(0, database, 3)
        self._server.setVisible(not is_file)
        self._boxes["login"].setVisible(not is_file and bool(self._original_parts.login))
        self._choose.setVisible(not is_file and self._has_choices())
        separator = ";" if self._has_settings_form() else "&"
        self._lines["options"].setPlaceholderText(f"name=value{separator}…")

    def _parts_edited(self) -> None:
        typed = {part: line.text() for part, line in self._lines.items()}
        parts = AddressParts(self._kind.currentData(), **typed)
        if self._names_a_file():
            parts = _without_server(parts)
        if self._has_settings_form():
            text = address_text.edited_settings(self._original, self._original_parts, parts)
        else:
            text = address_text.edited_url(self._original_parts, parts)
        # Only the line follows. Filling the fields again would move the cursor.
        self.widget.blockSignals(True)
        super()._fill(text)
        self.widget.blockSignals(False)
        self._arrange()
        self._report(text, typed=True)

    def _choose_database(self) -> None:
        chosen = self._ask_for_choice("Database")
        if chosen is not None:
            self._lines["database"].setText(chosen)
            self._parts_edited()
            self._lines["database"].setFocus()


def _without_server(parts: AddressParts) -> AddressParts:
    return parts._replace(login="", host="", port="")
