"""The Data tab: which files, fields and records a target gets, and what that looks like."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QStackedWidget, QWidget

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.app.time_slice import TimeSlice
from admin_gui.gui.data.condition_line import ConditionLine
from admin_gui.gui.data.file_tree import FileTree, TreePlace
from admin_gui.gui.data.outcome_pane import OutcomePane, if_mendable
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import focus, inputs, labels, layouts, text
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.data_choices import DataChoices, Edits
from admin_gui.model.editor_layout import DATA_KEYS
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.shaping.condition import compile_condition
from admin_gui.model.source_files import SourceFile, SourceFiles
from admin_gui.model.standard_settings import FILTER, SUBSCRIPTIONS
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request

#: The least width of each side, in pixels, so that the tab never widens the window.
_NARROWEST_SIDE = 160


class DataTab(QWidget):
    """Shows a draft's `files`, `omit`, `filter` and `mapping`, and asks for edits to them."""

    #: The arguments are the `Edits`, their title for undo, and whether they were typed.
    edited = Signal(object, str, bool)
    #: The user wants to see a setting as text. The arguments are its key, and a cell or None.
    text_wanted = Signal(str, object)
    #: The draft knows more names, so its faults may be others.
    names_learnt = Signal()

    def __init__(self, draft: EntryDraft, background: Background, parent: QWidget) -> None:
        super().__init__(parent)
        self._draft = draft
        self._listing = LatestJob(background)
        self._known_files: list[SourceFile] = []
        self._shown_names: list[str] = []
        self._gaps: list[str] = []
        #: What the list of files was asked for.
        self._listed_for: object = None
        self._choices = DataChoices({}, [])
        self._count_text = ""

        self.notice = NoticeBar()
        self.tree = FileTree()
        self.outcome = OutcomePane(draft, background)
        self.message = EmptyView()
        self._pages = QStackedWidget(self)
        self._splitter = QSplitter(self._pages, childrenCollapsible=False, handleWidth=1)
        self._pages.addWidget(self.message)
        self._pages.addWidget(self._splitter)
        for side in (self._make_left_side(), self._make_right_side()):
            side.setMinimumWidth(_NARROWEST_SIDE)
        self._splitter.setSizes([1100, 1000])
        self.setLayout(layouts.column(self.notice, self._pages, gap=0, grow=self._pages))
        focus.pass_on(self, self.tree)

        self.tree.ticked.connect(self._tick)
        self.tree.renamed.connect(self._rename)
        self.tree.converted.connect(self._convert)
        self.tree.currentItemChanged.connect(self._current_row_changed)
        self.condition.edited.connect(self._filter)
        self.outcome.count_changed.connect(self._show_count)
        self._file: SourceFile | None = None

    def _make_left_side(self) -> QWidget:
        search = inputs.search_box("Find a file or field")
        search.textChanged.connect(self.tree.set_filter)
        self.every_file = QCheckBox("Every file")
        self.every_file.setToolTip("Also those that appear later")
        self.every_file.clicked.connect(self._tick_every_file)
        self.only_button = inputs.button("Only This File", self._take_only_this_file)
        above = layouts.bar(search, self.every_file, self.only_button, grow=search)
        column = layouts.column(above, self.tree, gap=0, grow=self.tree)
        return layouts.frame(column, parent=self._splitter)

    def _make_right_side(self) -> QWidget:
        self._heading = labels.ElidedLabel(bold=True)
        self._heading.give_way()
        self.later_fields = QCheckBox("Leave out fields that appear later")
        self.later_fields.clicked.connect(self._leave_out_later_fields)
        self.condition = ConditionLine()
        self.verdict = labels.label(role="muted", wrap=True)
        above = layouts.column(
            layouts.row(self._heading, self.later_fields, grow=self._heading),
            layouts.row(labels.label("Where"), self.condition, grow=self.condition),
            self.verdict,
            margins=(style.MEDIUM, style.SMALL),
            gap=style.TIGHT,
        )
        column = layouts.column(above, self.outcome, gap=0, grow=self.outcome)
        return layouts.frame(column, parent=self._splitter)

    @property
    def is_up_to_date(self) -> bool:
        """Whether it shows all that follows from the draft."""
        return not self._listing.is_running and self.tree.is_complete and self.outcome.is_up_to_date

    def refresh(self) -> None:
        """Shows the draft as it is now."""
        time_slice = TimeSlice()
        draft = self._draft
        of_sources = draft.on_disk.known_names.values()
        known = sum(1 + file.size for names in of_sources for file in names.files.values())
        basis = (draft.get("@source"), draft.get(SUBSCRIPTIONS.key), draft.view.source_names, known)
        if basis != self._listed_for:
            self._listed_for = basis
            self._list_files()
        faults = [fault for key in DATA_KEYS for fault in draft.shaping_faults(key)]
        self._choices = DataChoices(draft.settings(), self._known_files, faults)
        if self._known_files:
            self._show_tree(time_slice)
        self._show_notice()

    def commit(self) -> None:
        """Ends the editing of a cell."""
        self.tree.commit()

    def hideEvent(self, event: QHideEvent) -> None:
        """Gives up a count that nobody sees, unless the whole editor has gone to the back."""
        super().hideEvent(event)
        if self.isHidden():
            self.outcome.cancel()

    def shut(self) -> None:
        """Ends its work."""
        self._listing.cancel()
        self.outcome.cancel()

    # The files

    def _list_files(self) -> None:
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = self._draft.settings()

        def work(cancel: threading.Event) -> SourceFiles:
            compile_condition("1 = 1")  # the parser's import would hold up the first key press
            return Host(Request(cancel=cancel)).environment(folder).samples.files(name, settings)

        if not self._known_files:
            self.message.say("", "Looking into the sources…")
        self._listing.run(work, self._take_files, if_mendable(self._take_failure))

    def _list_again(self) -> None:
        self._listed_for = None
        self.refresh()

    def _take_failure(self, message: str) -> None:
        self._take_files(SourceFiles([], [message]))

    def _take_files(self, found: SourceFiles) -> None:
        self.tree.commit()  # its rows are about to be replaced
        self._draft.learn_names(found.sampled_names)
        self._known_files = found.files
        self._gaps = found.gaps
        self._shown_names = []
        if found.files:
            self._pages.setCurrentWidget(self._splitter)
        else:
            advice = "They are shown once a source has had events. Edit as Text takes any name."
            self.message.say("No files are known yet", advice)
            self._pages.setCurrentWidget(self.message)
        self.refresh()
        self.names_learnt.emit()

    def _show_tree(self, time_slice: TimeSlice) -> None:
        choices = self._choices
        files = [*self._known_files, *choices.unknown_files()]
        names = [file.name for file in files]
        # A name that is not known stays when it is unticked, so that it can be ticked again.
        if not set(names) <= set(self._shown_names):
            self._shown_names = names
            self.tree.show_files(files, self._file_to_open(files))
        self.tree.show_choices(choices, time_slice)
        self.every_file.setChecked(choices.has_every_file)
        self._show_file()

    def _file_to_open(self, files: list[SourceFile]) -> SourceFile:
        earlier = [file for file in files if self._file and file.name == self._file.name]
        ticked = [file for file in files if self._choices.state_of(file).is_ticked]
        return [*earlier, *ticked, *files][0]

    # The current file

    def _current_row_changed(self) -> None:
        if self.tree.current_file is not self._file:
            self._show_file()

    def _show_file(self) -> None:
        file = self.tree.current_file
        if file is None:
            return
        if file is not self._file:
            self._file = file
            self._count_text = ""
            self._heading.set(file.name)
            self.condition.set_paths(each.path for each in file.all_fields() if not each.members)
        self.condition.show_condition(self._choices.condition_of(file))
        self.later_fields.setChecked(self._choices.leaves_out_later_fields(file))
        self.later_fields.setEnabled(bool(file.fields))
        if not self._choices.state_of(file).is_ticked:
            self._count_text = ""
            self.outcome.show_nothing(f"{file.name} is left out", "Tick it to see its records.")
        elif self._condition_error():
            self.outcome.hold(file)
        else:
            self.outcome.follow(file, self._choices.selecting_names(file))
        self._show_verdict()

    def _condition_error(self) -> str:
        """Returns what is wrong with the current file's condition."""
        if self._file is None:
            return ""
        cell = (self._choices.condition_row(self._file), "where")
        faults = self._draft.shaping_faults(FILTER.key)
        return next((fault.text for fault in faults if fault.cell == cell), "")

    def _show_count(self, count_text: str) -> None:
        self._count_text = count_text
        self._show_verdict()

    def _show_verdict(self) -> None:
        error = self._condition_error()
        self.verdict.setText(text.shortened(error or self._count_text, 300))
        self.condition.setAccessibleDescription(self.verdict.text())
        if bool(error) != bool(self.condition.property("invalid")):
            style.set_role(self.verdict, "error" if error else "muted")
            self.condition.setProperty("invalid", bool(error))
            self.condition.style().polish(self.condition)

    def _show_notice(self) -> None:
        for key in DATA_KEYS:
            fault = self._draft.fault(key)
            if fault and not (key == FILTER.key and self._condition_error()):
                show = partial(self.text_wanted.emit, key, fault.cell)
                self.notice.say(
                    "error", f"{self._draft.label(key)}: {fault.message}", {"Show": show}
                )
                return
        if self._gaps:
            self.notice.say("warning", " ".join(self._gaps), {"Look Again": self._list_again})
        else:
            self.notice.hide()

    # Edits

    def _edit(self, title: str, make_edits: Callable[[], Edits], *, typed: bool = False) -> None:
        """Asks for an edit, or says why it cannot be made."""
        try:
            edits = make_edits()
        except AdminError as refusal:
            self._show_tree(TimeSlice())
            self.notice.say("warning", str(refusal), {"Close": self._show_notice})
        else:
            self.edited.emit(edits, title, typed)

    def _tick(self, place: TreePlace, is_ticked: bool) -> None:
        file, field = place
        title = f"{'Tick' if is_ticked else 'Untick'} {(field or file).name}"
        if field:
            self._edit(title, partial(self._choices.tick_field, file, field, is_ticked))
        else:
            self._edit(title, partial(self._choices.tick_file, file, is_ticked))

    def _tick_every_file(self, is_ticked: bool) -> None:
        self._edit("Edit Files", partial(self._choices.tick_every_file, is_ticked))

    def _take_only_this_file(self) -> None:
        if self._file:
            self._edit("Edit Files", partial(self._choices.take_only, self._file))

    def _rename(self, place: TreePlace, name: str) -> None:
        file, field = place
        title = f"Rename {(field or file).name}"
        self._edit(title, partial(self._choices.rename, file, field, name))

    def _convert(self, place: TreePlace, conversion: str) -> None:
        file, field = place
        if field:
            title = f"Convert {field.name}"
            self._edit(title, partial(self._choices.convert, file, field, conversion))

    def _leave_out_later_fields(self, is_ticked: bool) -> None:
        if self._file:
            make_edits = partial(self._choices.leave_out_later_fields, self._file, is_ticked)
            self._edit("Edit Later Fields", make_edits)

    def _filter(self, condition: str) -> None:
        if self._file:
            make_edits = partial(self._choices.set_condition, self._file, condition)
            self._edit(f"Edit the Condition of {self._file.name}", make_edits, typed=True)
