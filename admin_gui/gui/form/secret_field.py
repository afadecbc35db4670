"""The field for a secret, which never shows or holds one that has been saved."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton

from admin_gui.gui.form.field import in_force
from admin_gui.gui.form.text_fields import LineField
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.text import no_mnemonic
from admin_gui.model.references import is_reference, secret_reference
from admin_gui.sdk.parameters import Stored

DOTS = "••••••••"


def is_variable(text: str) -> bool:
    """Whether the text only names an environment variable, which is no secret."""
    return text.startswith("${env:") and is_reference(text)


class SecretField(LineField):
    """The widget holds only what was typed. While it is empty, the value that is `_kept` is in force."""

    def _build(self) -> None:
        super()._build()
        self._kept = self._saved = ""
        self._eye = self.widget.addAction(
            icons.icon("eye"), QLineEdit.ActionPosition.TrailingPosition
        )
        self._eye.setText("Show what was typed")
        self._eye.setCheckable(True)
        self._eye.toggled.connect(self._dress)
        self._menu = QMenu(self.widget)
        self._menu.addAction(self._eye)
        self._shared = self._menu.addMenu("Use shared secret")
        self._shared.triggered.connect(lambda action: self._replace(action.data()))
        self._clear = self._menu.addAction("Clear")
        self._clear.triggered.connect(lambda: self._replace(""))
        self._menu.aboutToShow.connect(self._fill_menu)
        if self.host.in_cell:
            more = self.widget.addAction(
                icons.icon("more"), QLineEdit.ActionPosition.TrailingPosition
            )
            more.setText("Options")
            more.setShortcut("Alt+Down")
            more.triggered.connect(
                lambda: self._menu.popup(self.widget.mapToGlobal(self.widget.rect().bottomLeft()))
            )
        else:
            button = QPushButton("Options", self.host.parent)
            button.setAutoDefault(False)
            button.setAccessibleDescription(self.parameter.label)
            button.setMenu(self._menu)
            self.buttons = [button]

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        before, self._saved = self._saved, in_force(self.parameter, saved)
        text = in_force(self.parameter, stored)
        if text != self._shown or before != self._saved:
            self._display(text)
        self._dress()

    def _fill(self, text: str) -> None:
        was_typed = bool(text) and text != self._saved and not is_reference(text)
        self._kept = self._saved if was_typed else text
        super()._fill(text if was_typed else "")
        self._eye.setChecked(False)
        self._dress()

    def _typed(self, text: str) -> None:
        self._dress()
        super()._typed(text or self._kept)

    def _dress(self) -> None:
        typed = self.widget.text()
        if not typed:
            self._eye.setChecked(False)
        self._eye.setVisible(bool(typed))
        self._eye.setIcon(icons.icon("eye", "accent" if self._eye.isChecked() else "muted"))
        plain = self._eye.isChecked() or is_variable(typed)
        self.widget.setEchoMode(QLineEdit.EchoMode.Normal if plain else QLineEdit.EchoMode.Password)
        self.widget.setPlaceholderText(self._placeholder())

    def _placeholder(self) -> str:
        if not self._kept:
            return "Cleared" if self._saved else "Not set"
        if is_variable(self._kept):
            return self._kept
        if not is_reference(self._kept):
            return f"{DOTS}  Saved in plain text. Type to replace."
        if (name := self._kept.partition(":")[2][:-1]) not in self.host.secret_names():
            return "Missing. Enter it again."
        if self._kept != self._saved:
            return f"Shared secret {name}"
        return f"{DOTS}  Saved. Type to replace."

    def _fill_menu(self) -> None:
        self._shared.clear()
        for name in self.host.secret_names():
            action = self._shared.addAction(no_mnemonic(name))
            action.setData(secret_reference(name))
            action.setCheckable(True)
            action.setChecked(action.data() == self._shown)
        self._shared.setEnabled(not self._shared.isEmpty())
        self._clear.setEnabled(bool(self._shown))
