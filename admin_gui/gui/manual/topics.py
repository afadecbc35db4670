"""Says where the manual tells of each part of the window. A topic is a link: `page.md#heading`."""

from __future__ import annotations

from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.pages.page import PageKind
from admin_gui.model.entries import Kind
from admin_gui.model.packages import BUILTIN, TypeDescription

FIRST_PAGE = "tutorial.md"
WINDOW = "window.md"
PACKAGES = "window.md#environments-and-packages"

OF_PAGES = {
    PageKind.ALL_ENVIRONMENTS: "window.md#all-environments",
    PageKind.OVERVIEW: "overview.md",
    PageKind.EDITOR: "window.md#editors",
    PageKind.CONTEXT: "context-xml.md",
    PageKind.EVENTS: "find.md",
    PageKind.COMPARE: "promotion.md#compare",
    PageKind.HISTORY: "promotion.md#history",
    PageKind.CONTENTS: "window.md#what-a-target-holds",
    PageKind.INSPECT: "inspect.md",
    PageKind.KEPT_RECORDS: "records.md",
    PageKind.SET_ASIDE: "set-aside.md",
}
OF_VIEWS = {
    ViewName.STARTUP: "window.md#views",
    ViewName.MONITOR: "adapter.md#states",
    ViewName.LOG: "adapter.md#sqlreplog",
    ViewName.PROBLEMS: "window.md#views",
}
OF_BUILT_IN_TYPES = {
    (Kind.SOURCE, "Event File"): "event-file.md",
    (Kind.SOURCE, "JMS"): "jms.md",
    (Kind.SOURCE, "Kafka"): "messaging.md#reading-kafka",
    (Kind.SOURCE, "Message Queue"): "messaging.md#reading-a-queue",
    (Kind.TARGET, "Console Dump"): "types.md#console-dump-target",
    (Kind.TARGET, "Database"): "database.md",
    (Kind.TARGET, "Files"): "files.md",
    (Kind.TARGET, "Kafka"): "messaging.md#writing-to-kafka",
    (Kind.TARGET, "Message Queue"): "messaging.md#sending-to-a-queue-or-topic",
    (Kind.TARGET, "Web Service"): "web-service.md",
}


def of_type(description: TypeDescription | None) -> str:
    """Returns the topic for an editor of this type."""
    if description is None:
        return OF_PAGES[PageKind.EDITOR]
    if description.package == BUILTIN:
        return OF_BUILT_IN_TYPES.get((description.kind, description.name), "types.md")
    if description.package.is_jar:
        return "java.md"
    return OF_PAGES[PageKind.EDITOR]
