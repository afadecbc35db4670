"""The field for a secret, which never shows or holds one that has been saved."""

from __future__ import annotations

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLineEdit, QMenu

from admin_gui.gui.form.field import text_in_force
from admin_gui.gui.form.text_fields import WIDE_CELL_EDITOR, LineField
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.text import no_mnemonic
from admin_gui.model.hidden_secrets import SEVERAL_SECRETS
from admin_gui.model.references import is_reference, secret_names, secret_reference
from admin_gui.sdk.parameters import Parameter, Stored

_DOTS = "••••••••"


def _is_variable(text: str) -> bool:
    """Says whether the text only names an environment variable, which is no secret."""
    return text.startswith("${env:") and is_reference(text)


class SecretField(LineField):
    """Edits a secret. The widget holds only what was typed."""

    _saved = ""
    #: What is in force while the widget is empty.
    _kept = ""

    @classmethod
    def cell_text(cls, column: Parameter, text: str) -> str:
        """Shows dots for a secret."""
        if text and not _is_variable(text):
            return _DOTS
        return text

    @classmethod
    def copied_texts(cls, texts: list[str]) -> list[str]:
        """Copies a secret as an empty cell."""
        return [text if _is_variable(text) else "" for text in texts]

    def size_in_cell(self, cell_size: QSize) -> QSize:
        """Has room for the icons and the placeholder."""
        return QSize(max(cell_size.width(), WIDE_CELL_EDITOR), cell_size.height())

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        """Empties the widget once what was typed in it has been saved."""
        saved_before = self._saved
        self._saved = text_in_force(self.parameter, saved)
        text = text_in_force(self.parameter, stored)
        if text != self._text or self._saved != saved_before:
            self._show_text(text)
        self._update_masking()

    def _build(self) -> None:
        super()._build()
        self._reveal_action = self._add_icon("Show what was typed", "eye")
        self._reveal_action.setCheckable(True)
        self._reveal_action.toggled.connect(self._update_masking)
        self._build_menu()
        if self.host.in_cell:
            options = self._add_icon("Options", "more")
            options.setShortcut("Alt+Down")
            options.triggered.connect(self._open_menu)
        else:
            self._add_button("Options").setMenu(self._menu)

    def _build_menu(self) -> None:
        self._menu = QMenu(self.widget)
        self._menu.addAction(self._reveal_action)
        self._shared_menu = self._menu.addMenu("Use shared secret")
        self._shared_menu.triggered.connect(lambda action: self._replace(action.data()))
        self._clear_action = self._menu.addAction("Clear")
        self._clear_action.triggered.connect(lambda: self._replace(""))
        self._menu.aboutToShow.connect(self._fill_menu)

    def _open_menu(self) -> None:
        corner = self.widget.rect().bottomLeft()
        self._menu.popup(self.widget.mapToGlobal(corner))

    def _fill_menu(self) -> None:
        self._shared_menu.clear()
        for name in self.host.secret_names():
            action = self._shared_menu.addAction(no_mnemonic(name))
            action.setData(secret_reference(name))
            action.setCheckable(True)
            action.setChecked(action.data() == self._text)
        self._shared_menu.setEnabled(not self._shared_menu.isEmpty())
        self._clear_action.setEnabled(bool(self._text))

    def _fill(self, text: str) -> None:
        was_typed = bool(text) and text != self._saved and not is_reference(text)
        if was_typed:
            self._kept = self._saved
            super()._fill(text)
        else:
            self._kept = text
            super()._fill("")
        self._reveal_action.setChecked(False)
        self._update_masking()

    def _typed(self, text: str) -> None:
        self._update_masking()
        super()._typed(text or self._kept)

    def _update_masking(self) -> None:
        typed = self.widget.text()
        if not typed:
            self._reveal_action.setChecked(False)
        is_revealed = self._reveal_action.isChecked()
        self._reveal_action.setVisible(bool(typed))
        self._reveal_action.setIcon(icons.icon("eye", "accent" if is_revealed else "muted"))
        if is_revealed or _is_variable(typed):
            self.widget.setEchoMode(QLineEdit.EchoMode.Normal)
        else:
            self.widget.setEchoMode(QLineEdit.EchoMode.Password)
        self.widget.setPlaceholderText(self._placeholder())

    def _placeholder(self) -> str:
        if not self._kept:
            return "Cleared" if self._saved else "Not set"
        if _is_variable(self._kept):
            return self._kept
        if self._kept == SEVERAL_SECRETS:
            return f"{_DOTS}  Type to replace."
        if not is_reference(self._kept):
            return f"{_DOTS}  Saved in plain text. Type to replace."
        (name,) = secret_names([self._kept])
        if name not in self.host.secret_names():
            return "Missing. Enter it again."
        if self._kept != self._saved:
            return f"Shared secret {name}"
        return f"{_DOTS}  Saved. Type to replace."
