"""One row of the form: a field in a layout with its label, its reset button, its error and help."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

from admin_gui.gui.form.columns import RESET_WIDTH, Columns, left_margin
from admin_gui.gui.form.field import FieldHost, FormField, Placement, line_height
from admin_gui.gui.form.labels import ErrorLabel, FieldLabel, HelpLabel, RequiredLabel
from admin_gui.gui.form.reset_button import ResetButton
from admin_gui.gui.theme import style
from admin_gui.sdk.parameters import Parameter

_TOP = Qt.AlignmentFlag.AlignTop
#: The least room for an error beside its field, in average characters.
_NARROWEST_ERROR = 16


class ResetOffer(Enum):
    """Says what the button beside a field offers."""

    NOTHING = auto()
    RESET = auto()
    REMOVE = auto()
    #: For a field that stands for the differing values of several entries.
    RESET_ALL = auto()
    KEEP_EACH = auto()


class LabelledField(QWidget):
    """Shows a field with all that belongs to it. The button and the error are made when needed.

    label   field  buttons  reset     <- the line
            error                     <- the stack holds the line and the notes
            help
    """

    def __init__(self, parameter: Parameter, host: FieldHost, reset: Callable[[], None]) -> None:
        super().__init__(host.parent)
        self.field: FormField = host.field_type(parameter)(parameter, host._replace(parent=self))
        self._reset = reset
        self._offer = ResetOffer.NOTHING
        self._reset_button: ResetButton | None = None
        self._error = ""
        self._error_label: ErrorLabel | None = None
        self._help_label: HelpLabel | None = None
        self._fitted_to: tuple[Columns, int] | None = None
        #: The width that the field, its buttons and its notes may take.
        self._room = 0
        self._line_height = line_height(self.fontMetrics())

        label_type = RequiredLabel if parameter.required else FieldLabel
        self._label = label_type(self.field, self)
        self._label.setContentsMargins(0, self._padding(self._label), 0, 0)
        self._outer = QHBoxLayout(self)
        self._line = QHBoxLayout()
        self._line.setSpacing(style.SMALL)
        self._line.setContentsMargins(0, 0, RESET_WIDTH, 0)
        self._outer.addLayout(self._line, 1)
        if self.field.placement is Placement.UNDER_LABEL:
            self._put_field_under_label()
        else:
            self._put_field_beside_label()
        if self.field.details:
            self.field.details.setContentsMargins(0, 0, RESET_WIDTH, 0)
            self._stack.addWidget(self.field.details)
        if parameter.help:
            self._add_help(parameter.help)
        self._describe()

    def tab_stops(self) -> list[QWidget]:
        """Returns the widgets that Tab visits, in its order."""
        return [self.field.widget, *self.field.buttons, *self.field.detail_stops]

    def fit(self, columns: Columns, depth: int) -> None:
        """Lines up with the other rows."""
        if self._fitted_to == (columns, depth):
            return
        self._fitted_to = (columns, depth)
        left = left_margin(depth)
        right = columns.fields_right
        if self.field.placement is Placement.UNDER_LABEL:
            right = self._table_right(columns, left)
            self._room = right - left
            self._label.set_room(self._room // 3)
        elif columns.is_stacked:
            self._room = right - left
            self._label.set_room(self._room)
            self._outer.setDirection(QBoxLayout.Direction.TopToBottom)
            self._outer.setSpacing(style.TIGHT)
        else:
            self._room = right - columns.fields_left
            self._label.set_room(max(columns.fields_left - style.LARGE - left, 1))
            self._outer.setDirection(QBoxLayout.Direction.LeftToRight)
            self._outer.setSpacing(style.LARGE)
        right_margin = columns.form_width - right - RESET_WIDTH
        self._outer.setContentsMargins(left, 0, right_margin, style.SMALL)
        self._resize()

    def show_state(self, error: str, offer: ResetOffer) -> None:
        """Shows what follows from the field's value: its size, its error and its reset button."""
        if offer is not self._offer:
            self._show_offer(offer)
        if error != self._error:
            self._show_error(error)
        if self._fitted_to:
            self._resize()

    @cached_property
    def _stack(self) -> QVBoxLayout:
        """Holds the line and the notes under it. Most rows have none, and paint sooner without."""
        self._outer.removeItem(self._line)
        stack = QVBoxLayout()
        stack.setSpacing(style.TIGHT)
        self._outer.addLayout(stack, 1)
        stack.addLayout(self._line)
        return stack

    def _put_field_beside_label(self) -> None:
        self._outer.insertWidget(0, self._label)
        self._line.addWidget(self.field.widget, 1, _TOP)
        for button in self.field.buttons:
            self._line.addWidget(button, 0, _TOP)
        self._reset_position = self._line.count()
        self._line.addStretch()

    def _put_field_under_label(self) -> None:
        self._line.setSpacing(0)
        self._line.addWidget(self._label)
        self._line.addStretch(1)
        for button in self.field.buttons:
            self._line.addWidget(button, 0, _TOP)
        self._reset_position = self._line.count()
        under = QHBoxLayout()
        under.setContentsMargins(0, 0, RESET_WIDTH, 0)
        under.addWidget(self.field.widget)
        self._stack.addLayout(under)

    def _add_help(self, help: str) -> None:
        self._help_label = HelpLabel(help, self)
        if self.field.placement is Placement.BEFORE_HELP:
            self._help_label.setContentsMargins(0, self._padding(self._help_label), 0, 0)
            self._line.insertWidget(self._reset_position, self._help_label, 1)
            self._reset_position += 1
        else:
            self._help_label.setContentsMargins(0, 0, RESET_WIDTH, style.TIGHT)
            self._stack.addWidget(self._help_label)

    def _padding(self, label: QWidget) -> int:
        """Returns the space above a label that puts its first line level with a field's."""
        return (self._line_height - label.fontMetrics().height()) // 2

    def _table_right(self, columns: Columns, left: int) -> int:
        """Lets a table end where the other fields do, unless it needs much more."""
        wanted = self.field.wanted_width() or 0
        if wanted <= (columns.fields_right - left) * 5 // 4:
            return columns.fields_right
        return min(left + wanted, columns.tables_right)

    def _resize(self) -> None:
        self.field.resize(self._room)
        if self._error_label and self._error:
            self._place_error(self._error_label)

    def _show_offer(self, offer: ResetOffer) -> None:
        self._offer = offer
        if self._reset_button is None:
            self._reset_button = ResetButton(self.field, self)
            self._reset_button.setFixedHeight(self._line_height)
            self._reset_button.clicked.connect(lambda: self._reset())
            self._line.insertWidget(self._reset_position, self._reset_button, 0, _TOP)
        if offer is ResetOffer.RESET:
            self._reset_button.offer_reset()
        elif offer is ResetOffer.REMOVE:
            self._reset_button.offer_removal()
        elif offer is ResetOffer.RESET_ALL:
            self._reset_button.offer_reset_of_all()
        elif offer is ResetOffer.KEEP_EACH:
            self._reset_button.offer_keeping_each()
        is_shown = offer is not ResetOffer.NOTHING
        # The button takes the place of the margin, so that the field keeps its width.
        margin = RESET_WIDTH
        if is_shown:
            margin = style.SMALL - self._line.spacing()
        self._line.setContentsMargins(0, 0, margin, 0)
        self._reset_button.setVisible(is_shown)

    def _show_error(self, error: str) -> None:
        self._error = error
        if self._error_label is None:
            self._error_label = ErrorLabel(self)
        self._error_label.say(error)
        self._error_label.setVisible(bool(error))
        self._describe()
        widget = self.field.widget
        widget.setProperty("invalid", bool(error))
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
            widget.update()

    def _place_error(self, label: ErrorLabel) -> None:
        """Puts the error beside a short field if it fits, so that nothing moves while typing."""
        layout: QBoxLayout = self._stack
        if self._fits_beside(label):
            layout = self._line
        if layout.indexOf(label) >= 0:
            return
        self._line.removeWidget(label)
        self._stack.removeWidget(label)
        if layout is self._line:
            before_the_stretch = self._line.count() - 1
            self._line.insertWidget(before_the_stretch, label, 1, Qt.AlignmentFlag.AlignVCenter)
        elif self._help_label:
            # With the help beside a check box this is -1, which stands for the end.
            self._stack.insertWidget(self._stack.indexOf(self._help_label), label)
        else:
            self._stack.addWidget(label)

    def _fits_beside(self, label: ErrorLabel) -> bool:
        field_width = self.field.wanted_width()
        if field_width is None or self.field.placement is not Placement.BESIDE_LABEL:
            return False
        room = self._room - field_width - style.SMALL
        if room < _NARROWEST_ERROR * self.fontMetrics().averageCharWidth():
            return False
        return label.heightForWidth(room) <= self._line_height

    def _describe(self) -> None:
        """Has screen readers say the error and the help when the field gets the focus."""
        parameter = self.field.parameter
        sentences = []
        if self._error:
            sentences.append(self._error)
        elif parameter.required:
            sentences.append("Required.")
        if parameter.help:
            sentences.append(parameter.help)
        self.field.widget.setAccessibleDescription(" ".join(sentences))
