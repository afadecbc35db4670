"""The boxes and dialogs with which the window asks, tells and reports an error."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from admin_gui.gui.app.background import Background
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.connection import ConnectionFailure, Unreachable
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError

_Standard = QDialogButtonBox.StandardButton
#: So many of ssh's last lines fit below a dialog's fields.
_SSH_LINES = 4

log = logging.getLogger(__name__)


def _message_box(parent: QWidget, icon: str, title: str, message: str) -> QMessageBox:
    box = QMessageBox(parent.window())
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text.shortened(message, 2000))
    colour = icon if icon in ("warning", "error") else "accent"
    box.setIconPixmap(icons.icon(icon, colour).pixmap(32, 32))
    box.setContentsMargins(style.MEDIUM, style.MEDIUM, style.MEDIUM, style.SMALL)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tell(parent: QWidget, title: str, message: str, icon: str = "error", details: str = "") -> None:
    """Shows a message until the user has read it."""
    box = _message_box(parent, icon, title, message)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.exec()


def choose(
    parent: QWidget,
    title: str,
    message: str,
    answers: Sequence[str],
    *,
    risky: bool = False,
    refusal: str = "Cancel",
    line: QLineEdit | None = None,
) -> str | None:
    """Returns the answer that the user picks, or None for the `refusal`.

    Enter gives the first answer, or cancels where the step is `risky`. A `line` stands below the
    message.
    """
    box = _message_box(parent, "warning" if risky else "info", title, message)
    chosen: list[str] = []

    def note(answer: str, checked: bool = False) -> None:
        chosen.append(answer)

    buttons = []
    role = QMessageBox.ButtonRole.AcceptRole
    for answer in answers:
        button = box.addButton(text.no_mnemonic(answer), role)
        button.clicked.connect(partial(note, answer))
        buttons.append(button)
        role = QMessageBox.ButtonRole.DestructiveRole
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    cancel.setText(refusal)
    box.setDefaultButton(cancel if risky else buttons[0])
    if line:
        _add_above_buttons(box, line)
    box.exec()
    return next(iter(chosen), None)


def _add_above_buttons(box: QMessageBox, line: QLineEdit) -> None:
    grid = box.layout()
    buttons = box.findChild(QDialogButtonBox)
    assert isinstance(grid, QGridLayout) and buttons
    row = grid.rowCount()
    grid.removeWidget(buttons)
    grid.addWidget(line, row, 0, 1, -1)
    grid.addWidget(buttons, row + 1, 0, 1, -1)
    line.setFocus()


@contextlib.contextmanager
def reporting(parent: QWidget, title: str) -> Iterator[None]:
    """Shows an error that the user can mend, and carries on after the block."""
    try:
        yield
    except Cancelled:
        log.debug("Cancelled: %s", title)
    except (AdminError, OSError) as error:
        log.debug("Refused: %s", title, exc_info=True)
        if not _is_cancelled_login(error):
            tell(parent, title, str(error), details=_ssh_words(error))


def _is_cancelled_login(error: Exception) -> bool:
    return isinstance(error, Unreachable) and error.reason is ConnectionFailure.LOGIN_CANCELLED


def _ssh_words(error: Exception) -> str:
    return error.details if isinstance(error, Unreachable) else ""


class Dialog(QDialog):
    """Has a heading, some content, and a main button if there is a `verb` for it.

    The main button calls `act`. While that fails, the dialog stays open and shows the error.
    """

    def __init__(self, parent: QWidget, title: str, verb: str, advice: str = "") -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.act: Callable[[], object] = lambda: None
        #: For work whose result nobody wants once the dialog is closed.
        self.background = Background(self)
        self.fields = layouts.Fields()
        self.body = layouts.column(self.fields)
        self.error = labels.label(role="error", wrap=True)
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.error.hide()
        self.buttons = QDialogButtonBox(_Standard.Cancel if verb else _Standard.Close)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

        heading = layouts.column(labels.label(title, "title", wrap=True), gap=style.TIGHT)
        if advice:
            heading.addWidget(labels.label(advice, "muted", wrap=True))
        parts = (heading, self.body, self.error, self.buttons)
        self.setLayout(layouts.column(*parts, margins=style.WIDE, gap=style.LARGE, grow=self.body))

        # Last, since a button can become the default only once it knows its dialog.
        if verb:
            role = QDialogButtonBox.ButtonRole.AcceptRole
            self.main = self.buttons.addButton(text.no_mnemonic(verb), role)
            self.buttons.button(_Standard.Cancel).setAutoDefault(False)
            self.main.setDefault(True)

    def default_to_cancel(self) -> None:
        """Has Enter cancel, for a step that is risky."""
        self.main.setAutoDefault(False)
        cancel = self.buttons.button(_Standard.Cancel)
        cancel.setDefault(True)
        cancel.setFocus()

    def add_line(self, title: str, initial: str = "") -> QLineEdit:
        """Adds a labelled line of text to its fields."""
        line = labels.named(QLineEdit(initial), title)
        line.selectAll()
        line.textEdited.connect(self.error.hide)
        self.fields.add(title, line)
        return line

    def ask(self) -> bool:
        """Shows the dialog, once, and returns whether its main button has done its work."""
        is_accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return is_accepted

    def accept(self) -> None:
        """Calls `act`, and closes if that works."""
        if self.attempt(self.act):
            super().accept()

    def done(self, result: int) -> None:
        """Drops the outcome of any work under way, and closes."""
        self.background.closed.set()
        super().done(result)

    def attempt(self, step: Callable[[], object]) -> bool:
        """Takes a step, and returns whether it has worked. If not, the dialog shows why."""
        self.error.hide()
        try:
            step()
        except Cancelled:
            log.debug("Cancelled: %s", self.windowTitle())
            return False
        except (AdminError, OSError) as error:
            log.debug("Refused: %s", self.windowTitle(), exc_info=True)
            self.show_error(error)
            return False
        return True

    def showEvent(self, event: QShowEvent) -> None:
        """Fits the dialog to the screen, and lets Tab reach each button."""
        layouts.fit_to_screen(self)
        super().showEvent(event)
        # Qt makes the main button the box's proxy, so Tab would skip the buttons before it.
        self.buttons.setFocusProxy(None)  # type: ignore[arg-type]

    def show_error(self, error: Exception) -> None:
        """Shows an error above the buttons. A login that the user has cancelled is none."""
        if _is_cancelled_login(error):
            return
        message = str(error)
        last_lines = "\n".join(_ssh_words(error).splitlines()[-_SSH_LINES:])
        if last_lines:
            message += f"\n\nssh said:\n{text.shortened(last_lines, 600)}"
        self.error.setText(message)
        self.error.show()
        needed_height = self.heightForWidth(self.width())
        self.resize(self.width(), max(self.height(), needed_height))


def ask_name(
    parent: QWidget,
    title: str,
    verb: str,
    initial: str,
    act: Callable[[str], object],
    advice: str = "",
) -> str | None:
    """Asks for a name and acts on it. Returns the name once that has worked."""
    dialog = Dialog(parent, title, verb, advice)
    line = dialog.add_line("Name", initial)
    dialog.act = lambda: act(line.text())
    line.setFocus()
    if not dialog.ask():
        return None
    return line.text().strip()


def show_text(
    parent: QWidget, title: str, content: str, advice: str = "", *, cause: str = ""
) -> None:
    """Shows a long text, such as a traceback, so that it can be copied.

    The `cause` of a failure stands above it, in a bar.
    """
    dialog = Dialog(parent, title, "", advice)
    if cause:
        bar = NoticeBar()
        dialog.body.addWidget(bar)
        bar.say("error", cause)
    view = inputs.text_view(title, content)
    dialog.body.addWidget(view, 1)
    whole = f"{cause or advice}\n\n{content}".strip()
    copy = inputs.button("Copy", lambda: QApplication.clipboard().setText(whole))
    dialog.buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
    view.setFocus()
    dialog.resize(820, 520)
    dialog.ask()
