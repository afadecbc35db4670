"""The questions that the window asks, and how it reports an error."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QMessageBox, QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError

_Role = QMessageBox.ButtonRole


def _box(parent: QWidget, icon: str, title: str, message: str) -> QMessageBox:
    box = QMessageBox(parent.window())
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(message if len(message) < 2000 else f"{message[:2000]}…")
    box.setIconPixmap(
        icons.icon(icon, icon if icon in ("warning", "error") else "accent").pixmap(32, 32)
    )
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget, title: str, message: str, icon: str = "error", details: str = "") -> None:
    box = _box(parent, icon, title, message)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.exec()


def choose(
    parent: QWidget, title: str, message: str, answers: Sequence[str], *, risky: bool = False
) -> str | None:
    """One of the answers, or None for Cancel. Enter gives the first, or cancels where the step is `risky`."""
    box = _box(parent, "warning" if risky else "info", title, message)
    chosen: list[str] = []
    for number, answer in enumerate(answers):
        made = box.addButton(
            text.no_mnemonic(answer), _Role.DestructiveRole if number else _Role.AcceptRole
        )
        made.clicked.connect(lambda _=False, answer=answer: chosen.append(answer))
        if not number:
            box.setDefaultButton(made)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    if risky:
        box.setDefaultButton(cancel)
    box.exec()
    return chosen[0] if chosen else None


@contextlib.contextmanager
def reporting(parent: QWidget, title: str) -> Iterator[None]:
    """Show an error that the user can mend, and carry on after the block."""
    try:
        yield
    except Cancelled:
        pass
    except (AdminError, OSError) as error:
        tell(parent, title, str(error))


class Dialog(QDialog):
    """A heading, some content and one main button. It stays open, with the error, while `act` fails."""

    def __init__(self, parent: QWidget, title: str, verb: str, advice: str = "") -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.act: Callable[[], object] = lambda: None
        self.fields = layouts.Fields()
        self.body = layouts.column(self.fields)
        self.error = labels.label(role="error", wrap=True)
        self.error.hide()
        self.buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Cancel
            if verb
            else QDialogButtonBox.StandardButton.Close
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        if verb:
            self.main = self.buttons.addButton(
                text.no_mnemonic(verb), QDialogButtonBox.ButtonRole.AcceptRole
            )
        top = layouts.column(labels.label(title, "title", wrap=True), gap=style.TIGHT)
        if advice:
            top.addWidget(labels.label(advice, "muted", wrap=True))
        self.setLayout(
            layouts.column(
                top,
                self.body,
                self.error,
                self.buttons,
                margins=style.WIDE,
                gap=style.LARGE,
                grow=self.body,
            )
        )

        if verb:
            self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
            self.main.setDefault(True)  # only now, when the button knows its dialog

    def default_to_cancel(self) -> None:
        cancel = self.buttons.button(QDialogButtonBox.StandardButton.Cancel)
        self.main.setAutoDefault(False)
        cancel.setDefault(True)
        cancel.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        layouts.fit_to_screen(self)
        super().showEvent(event)

    def add_line(self, title: str, initial: str = "") -> QLineEdit:
        line = labels.named(QLineEdit(initial), title)
        line.selectAll()
        line.textEdited.connect(self.error.hide)
        self.fields.add(title, line)
        return line

    def accept(self) -> None:
        try:
            self.act()
        except Cancelled:
            pass
        except (AdminError, OSError) as error:
            self.error.setText(str(error))
            self.error.show()
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        else:
            super().accept()

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted


def ask_name(
    parent: QWidget,
    title: str,
    verb: str,
    initial: str,
    act: Callable[[str], object],
    advice: str = "",
) -> str | None:
    """Ask for a name and act on it. Returns the name once that has worked."""
    dialog = Dialog(parent, title, verb, advice)
    line = dialog.add_line("Name", initial)
    dialog.act = lambda: act(line.text())
    line.setFocus()
    return line.text().strip() if dialog.ask() else None


def show_text(parent: QWidget, title: str, content: str, advice: str = "") -> None:
    dialog = Dialog(parent, title, "", advice)
    dialog.body.addWidget(inputs.text_view(title, content))
    dialog.resize(820, 520)
    dialog.ask()
