"""The tabs within an editor. They show one draft, and share one history of undo."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon, QUndoStack
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from admin_gui.gui.app.background import Background
from admin_gui.gui.dialogs.choices_dialog import choose_value
from admin_gui.gui.form.field import CellAddress
from admin_gui.gui.form.form import Form
from admin_gui.gui.form.undo import EditLocation, UndoStep
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.model.editor_layout import EditorTab, layouts_by_tab
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.sdk.metadata import flatten
from admin_gui.sdk.parameters import Layout, Stored

if TYPE_CHECKING:
    from admin_gui.gui.data.data_tab import DataTab


class _TabForm(Form):
    """Has the fields of one tab."""

    #: One of its fields is about to take the keyboard, so the form must be in front.
    wanted = Signal()

    def __init__(
        self, draft: EntryDraft, tab: EditorTab, undo_stack: QUndoStack, parent: QWidget
    ) -> None:
        self._tab = tab
        self._kind = draft.entry.kind
        super().__init__(
            draft,
            parent,
            removable=draft.strays,
            secret_names=lambda: draft.secret_names,
            choose=partial(choose_value, parent, draft),
        )
        self.undo_stack = undo_stack

    def focus_field(self, key: str, cell: CellAddress | None = None) -> None:
        """Comes to the front, and goes to the field."""
        self.wanted.emit()
        super().focus_field(key, cell)

    def _shown_layout(self) -> Layout:
        return layouts_by_tab(self._kind, self.draft.layout)[self._tab]


class TabbedForm(QWidget):
    """Edits a draft in a form for each tab. Whatever a tab shows is made when first shown.

    The Data tab shows a tree, and its form only on request.
    """

    #: After each edit, undo or redo.
    changed = Signal()

    def __init__(self, draft: EntryDraft, background: Background, parent: QWidget) -> None:
        super().__init__(parent)
        self.draft = draft
        self._background = background
        self.data_tab: DataTab | None = None
        #: Typing in the Data tab merges into one step of undo until this number changes.
        self._typing_run = 0
        self._last_title = ""
        self.undo_stack = QUndoStack(self)
        self._forms: dict[EditorTab, _TabForm] = {}
        self._tabs = list(layouts_by_tab(draft.entry.kind, draft.layout))
        self._tab_of_key = self._find_tabs_of_keys()

        self.bar = labels.named(QTabBar(), "Parts of the editor", drawBase=False, expanding=False)
        for tab in self._tabs:
            self.bar.addTab(tab)
        self._pages = QStackedWidget(self)
        self._as_text = inputs.tool_button("Edit as Text", "code", self._show_page)
        self._as_text.setCheckable(True)
        self._as_text.setToolTip("See the same settings as they are stored")
        parts = (self.bar, layouts.STRETCH, self._as_text)
        above = layouts.frame(layouts.row(*parts, margins=(style.SMALL, 0)), "header")
        self.setLayout(layouts.column(above, self._pages, gap=0, grow=self._pages))
        if len(self._tabs) == 1:
            above.hide()

        self.bar.currentChanged.connect(self._show_page)
        self.changed.connect(self._mark_tabs)
        self._show_page()
        self._mark_tabs()

    @property
    def tab(self) -> EditorTab:
        """The tab in front."""
        return self._tabs[self.bar.currentIndex()]

    def show_tab(self, tab: EditorTab) -> None:
        """Brings a tab to the front."""
        self.bar.setCurrentIndex(self._tabs.index(tab))

    def show_tab_of(self, key: str) -> None:
        """Brings the form to the front that has a setting's field."""
        self._show_form(self._tab_of_key[key])

    def input(self, key: str) -> QWidget:
        """Returns the widget in which a parameter is edited."""
        return self._form(self._tab_of_key[key]).input(key)

    def commit(self) -> None:
        """Closes any open cell editor. What was typed in it is in the draft."""
        for form in self._forms.values():
            form.commit()
        if self.data_tab:
            self.data_tab.commit()

    def shut(self) -> None:
        """Ends the Data tab's work."""
        if self.data_tab:
            self.data_tab.shut()

    def apply(self, edits: Mapping[str, Stored | None], title: str, typed: bool = False) -> None:
        """Makes edits that the user has asked for outside the fields, as one step of undo.

        Edits that are `typed` merge with the last, if that has the same title.
        """
        changes = {key: stored for key, stored in edits.items() if stored != self.draft.get(key)}
        if not changes:
            return
        if title != self._last_title:
            self._last_title = title
            self._typing_run += 1
        is_macro = len(changes) > 1
        if is_macro:
            self.undo_stack.beginMacro(title)
        for key, stored in changes.items():
            step = UndoStep(
                title=title,
                location=EditLocation(key),
                before=self.draft.get(key),
                after=stored,
                typing_run=self._typing_run if typed else None,
                restore=self._restore,
            )
            self.draft.set(key, stored)
            self.undo_stack.push(step)
        if is_macro:
            self.undo_stack.endMacro()
        self._show_edit()

    def refresh(self) -> None:
        """Shows the draft's values and faults again, after something else has changed them."""
        self._refresh_page()
        self._mark_tabs()

    def rebuild(self) -> None:
        """Shows the draft's new layout."""
        self._tab_of_key = self._find_tabs_of_keys()
        for form in self._forms.values():
            form.removable = self.draft.strays
            form.rebuild()
        self.refresh()

    def focus_field(self, key: str, cell: CellAddress | None = None) -> None:
        """Goes to a setting's field, on whichever tab it is."""
        if key in self._tab_of_key:
            self._form(self._tab_of_key[key]).focus_field(key, cell)

    def focus_first(self) -> None:
        """Focuses the first field of the tab in front."""
        if self._shows_tree:
            self._data_tab().setFocus()
        else:
            self._form(self.tab).focus_first()

    @property
    def _shows_tree(self) -> bool:
        return self.tab == EditorTab.DATA and not self._as_text.isChecked()

    def _data_tab(self) -> DataTab:
        if self.data_tab is None:
            # Imported only here, so that an editor without this tab does not wait for it.
            from admin_gui.gui.data.data_tab import DataTab

            self.data_tab = DataTab(self.draft, self._background, self._pages)
            self.data_tab.edited.connect(self.apply)
            self.data_tab.text_wanted.connect(self.focus_field)
            self.data_tab.names_learnt.connect(self._mark_tabs)
            self._pages.addWidget(self.data_tab)
            self.data_tab.refresh()
        return self.data_tab

    def _find_tabs_of_keys(self) -> dict[str, EditorTab]:
        by_tab = layouts_by_tab(self.draft.entry.kind, self.draft.layout)
        return {each.key: tab for tab, layout in by_tab.items() for each in flatten(layout)}

    def _form(self, tab: EditorTab) -> _TabForm:
        if tab not in self._forms:
            form = _TabForm(self.draft, tab, self.undo_stack, self._pages)
            form.changed.connect(self.changed)
            form.wanted.connect(partial(self._show_form, tab))
            self._forms[tab] = form
            self._pages.addWidget(form)
        return self._forms[tab]

    def _show_form(self, tab: EditorTab) -> None:
        if tab == EditorTab.DATA and not self._as_text.isChecked():
            self._as_text.setChecked(True)
            if self.tab == tab:
                self._show_page()
        self.show_tab(tab)

    def _show_page(self) -> None:
        self.commit()
        self._refresh_page()
        self._as_text.setVisible(self.tab == EditorTab.DATA)
        if self._shows_tree:
            self._pages.setCurrentWidget(self._data_tab())
        else:
            self._pages.setCurrentWidget(self._form(self.tab))

    def _refresh_page(self) -> None:
        """Brings the tab in front up to date. Another follows when it comes to the front."""
        form = self._forms.get(self.tab)
        if self._shows_tree:
            if self.data_tab:
                self.data_tab.refresh()
        elif form:
            form.removable = self.draft.strays
            form.refresh()

    def _restore(self, location: EditLocation, stored: Stored | None) -> None:
        self._typing_run += 1
        tab = self._tab_of_key.get(location.key)
        if tab is None:
            return
        self.draft.set(location.key, stored)
        self.show_tab(tab)
        self._show_edit()
        if not self._shows_tree:
            self.focus_field(location.key)

    def _show_edit(self) -> None:
        self._refresh_page()
        self.changed.emit()

    def _mark_tabs(self) -> None:
        """Puts an icon on each tab that holds an error, and the first error in its tooltip."""
        if len(self._tabs) == 1:
            return
        errors: dict[EditorTab, str] = {}
        for key, fault in self.draft.faults().items():
            errors.setdefault(self._tab_of_key[key], f"{self.draft.label(key)}: {fault.message}")
        for index, tab in enumerate(self._tabs):
            self._mark_tab(index, errors.get(tab, ""))

    def _mark_tab(self, index: int, error: str) -> None:
        if error == (self.bar.tabData(index) or ""):
            return
        self.bar.setTabData(index, error)
        self.bar.setTabToolTip(index, text.tooltip(error))
        if error:
            self.bar.setTabIcon(index, icons.icon("error", "error"))
            self.bar.setAccessibleTabName(index, f"{self._tabs[index]}, which holds an error")
        else:
            self.bar.setTabIcon(index, QIcon())
            self.bar.setAccessibleTabName(index, self._tabs[index])
