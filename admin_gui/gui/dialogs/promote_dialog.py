"""The dialog that previews a promotion, and lets the user leave differences out."""

from __future__ import annotations

import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QSizePolicy

from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.app.counterpart import counterpart
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.questions import reason_line
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.difference_tree import DifferenceTree
from admin_gui.model.carrying import CarryProgress
from admin_gui.model.differences import Difference
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.model.transfers import Bundle, Promoted, PromotionPreview
from admin_gui.sdk.errors import AdminError
from admin_gui.service import EnvironmentService, Host, Request
from admin_gui.service.promotions import Promotions

_ADVICE = "Only what is ticked goes. Each environment keeps its own addresses, paths and secrets."
_MARGIN_TO_WINDOW = 40


class PromoteDialog(prompts.Dialog):
    """Promotes sources and targets of the selected environment."""

    def __init__(
        self, context: CommandContext, names: list[str], destination: HostPath | None
    ) -> None:
        super().__init__(context.parent, f"Promote from {context.view.name}", "Promote", _ADVICE)
        self._context = context
        self._origin = context.folder
        self._previewing = LatestJob(self.background)
        self._shown: tuple[Bundle, PromotionPreview] | None = None
        #: Where the promotion went, and what it changed there, once it is done.
        self.destination: HostPath = Path()
        self.promoted: list[Difference] = []
        self.left_to_do = Promoted([], [])

        self.to = self._destinations(destination)
        self.entries = self._entry_list(names)
        self.tree = DifferenceTree(checkable=True)
        self.warning = labels.label(role="warning", wrap=True)
        self.warning.hide()
        self.fields.add("To", self.to)
        self.body.addLayout(layouts.row(self.entries, self.tree), 1)
        self.body.addWidget(self.warning)
        self.reason = reason_line()
        self.body.addWidget(self.reason)
        self.reason.hide()
        width = min(980, context.parent.width() - _MARGIN_TO_WINDOW)
        height = min(600, context.parent.height() - _MARGIN_TO_WINDOW)
        self.resize(width, height)

        self.to.currentIndexChanged.connect(self._preview)
        self.entries.itemChanged.connect(self._preview)
        context.workspace.contacts_changed.connect(self._preview_if_missing)
        self.finished.connect(lambda: self._previewing.cancel())
        self.act = self._promote
        self.entries.setFocus()
        self._preview()

    def _destinations(self, chosen: HostPath | None) -> QComboBox:
        box = labels.named(QComboBox(), "To", minimumWidth=220, placeholderText="Choose…")
        box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for environment in self._context.workspace.environments.values():
            may_open = environment.view or self._context.workspace.outage(environment.folder)
            if may_open and environment.folder != self._origin:
                icon = icons.icon("environment", environment.colour)
                name = self._context.workspace.distinct_name(environment.folder)
                box.addItem(icon, name, str(environment.folder))
        proposed = chosen or counterpart(self._context.workspace.environments, self._origin)
        box.setCurrentIndex(box.findData(str(proposed)))
        return box

    def _entry_list(self, ticked: list[str]) -> QListWidget:
        entries = labels.named(QListWidget(), "Sources and targets")
        entries.setFixedWidth(190)
        view = self._context.view
        for entry in view.entries(Kind.TARGET) + view.entries(Kind.SOURCE):
            item = QListWidgetItem(tree_rows.type_icon(view.type_of(entry)), entry.name, entries)
            is_ticked = entry.name in ticked
            item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        return entries

    def _ticked_names(self) -> list[str]:
        items = [self.entries.item(row) for row in range(self.entries.count())]
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def _preview(self) -> None:
        names = self._ticked_names()
        self._shown = None
        self.main.setEnabled(False)
        if self.to.currentIndex() < 0:
            self.tree.show_differences([], ("", ""), "Choose the environment to promote to.")
            return
        destination = host_path(self.to.currentData())
        self.reason.setVisible(self._context.workspace.environments[destination].is_protected)
        try:
            for folder in (self._origin, destination):
                self._context.workspace.require_contact(folder)
        except AdminError as error:
            self._previewing.cancel()
            self._show([], [], str(error))
            return

        def work(cancel: threading.Event) -> tuple[Bundle, PromotionPreview]:
            def report(progress: CarryProgress) -> None:
                self.background.post(partial(self._show_progress, cancel, progress))

            host = Host(Request(cancel=cancel, on_progress=report))
            bundle = Promotions(host.environment(self._origin)).pack(names)
            return bundle, Promotions(host.environment(destination)).preview(bundle)

        self._previewing.run(work, self._show_preview, lambda error: self._show([], [], str(error)))

    def _preview_if_missing(self) -> None:
        """Tries again, as a server may be back. An earlier error was of the outage."""
        if self._shown is not None or self.background.closed.is_set():
            return
        self._preview()
        if self._previewing.is_running:
            self.error.hide()

    def _show_progress(self, cancel: threading.Event, progress: CarryProgress) -> None:
        if not cancel.is_set():
            self._show([], [], progress.caption)

    def _show_preview(self, found: tuple[Bundle, PromotionPreview]) -> None:
        self._shown = found
        bundle, preview = found
        note = "Nothing differs." if bundle.entries else "Tick what is to be promoted."
        self._show(preview.differences, preview.warnings, note)

    def _show(self, differences: list[Difference], warnings: list[str], note: str) -> None:
        sides = (f"{self.to.currentText()} now", "Afterwards")
        self.tree.show_differences(differences, sides, note)
        self.warning.setText(" ".join(warnings))
        self.warning.setVisible(bool(warnings))
        self.main.setEnabled(bool(differences))

    def _promote(self) -> None:
        assert self._shown is not None
        bundle, preview = self._shown
        left_out = self.tree.left_out()
        self.destination = host_path(self.to.currentData())
        reason = self.reason.text() if self.reason.isVisible() else ""

        def promote(service: EnvironmentService) -> Promoted:
            return Promotions(service).promote(bundle, left_out, preview.token, reason)

        try:
            self.left_to_do = self._context.call(self.destination, "Promoting", promote)
        except AdminError:
            self._preview()
            raise
        self.promoted = [each for each in preview.differences if each not in left_out]
