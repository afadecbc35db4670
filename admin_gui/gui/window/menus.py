"""Says where each command stands: in the menus, the context menus and the toolbar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.commands import (
    about,
    alerts,
    all_environments,
    authoring,
    captures,
    contents,
    editing,
    entries,
    environments,
    jobs,
    manual,
    navigation,
    overview,
    packages,
    records,
    running,
    servers,
    set_aside,
    several,
    target_data,
    transfers,
    versions,
)
from admin_gui.gui.commands.command import WindowCommand

SEPARATOR = None


class Submenu(NamedTuple):
    """A menu within a menu."""

    text: str
    commands: Sequence[WindowCommand]


MenuItems = Sequence[WindowCommand | Submenu | None]

_ADD_ENVIRONMENT = Submenu("&Add Environment", [environments.add_existing, servers.add])

#: What can be done to several sources or targets that are selected together.
_SEVERAL_ITEMS: MenuItems = [
    several.edit,
    several.test,
    several.start,
    several.stop,
    several.enable,
    several.disable,
]

MENU_BAR: dict[str, MenuItems] = {
    "&File": [
        entries.add_target,
        entries.add_source,
        SEPARATOR,
        environments.new,
        _ADD_ENVIRONMENT,
        authoring.new_package,
        authoring.new_source_package,
        SEPARATOR,
        transfers.import_archive,
        transfers.export,
        jobs.import_job,
        SEPARATOR,
        editing.save,
        editing.save_all,
        SEPARATOR,
        editing.close,
        editing.close_all,
        SEPARATOR,
        navigation.close_window,
    ],
    "&Edit": [
        editing.undo,
        editing.redo,
        SEPARATOR,
        navigation.open_selected,
        entries.rename,
        entries.duplicate,
        entries.switch,
        entries.delete,
        SEPARATOR,
        *_SEVERAL_ITEMS,
        SEPARATOR,
        navigation.focus_filter,
    ],
    "E&nvironment": [
        overview.show_overview,
        environments.settings,
        entries.show_context,
        environments.show_folder,
        servers.edit_connection,
        servers.reconnect,
        SEPARATOR,
        versions.history,
        versions.compare,
        transfers.promote,
        SEPARATOR,
        records.show_kept_records,
        captures.inspect,
        SEPARATOR,
        alerts.mute,
        alerts.unmute,
        alerts.send_test,
        SEPARATOR,
        packages.register_file,
        packages.register_folder,
        packages.register_on_server,
        packages.register_installed,
        packages.install_missing,
        transfers.accept,
        SEPARATOR,
        environments.enable_all,
        environments.make_mask_key,
        environments.replace_lost_key,
        environments.clone,
        transfers.back_up,
        environments.forget,
    ],
    "&Adapter": [
        running.check,
        running.start,
        running.stop,
        running.restart,
        running.restart_changed,
        SEPARATOR,
        editing.test,
        authoring.try_events,
        jobs.preview,
        SEPARATOR,
        running.start_one,
        running.stop_one,
        running.restart_one,
        SEPARATOR,
        contents.show_contents,
        target_data.verify,
        target_data.repair,
        target_data.cancel_verify,
        target_data.save_report,
        SEPARATOR,
        target_data.reload,
        target_data.reload_with_refresh,
        target_data.choose_load,
        target_data.give_up_load,
        SEPARATOR,
        running.show_failure,
        running.retry,
        running.set_aside,
        set_aside.resend,
        running.choose_position,
        SEPARATOR,
        running.show_events,
        set_aside.show_set_aside,
    ],
    "&Window": [
        all_environments.show_all_environments,
        SEPARATOR,
        navigation.focus_tree,
        navigation.show_startup,
        navigation.show_monitor,
        navigation.show_log,
        navigation.show_problems,
        navigation.toggle_views,
        SEPARATOR,
        navigation.next_tab,
        navigation.previous_tab,
        SEPARATOR,
        navigation.preferences,
    ],
    "&Help": [
        manual.show_help,
        manual.show_manual,
        SEPARATOR,
        alerts.support_bundle,
        SEPARATOR,
        about.about,
    ],
}

#: What a target's row offers about its data, in the tree and in the Monitor.
_DATA_ITEMS: MenuItems = [
    contents.show_contents,
    target_data.verify,
    target_data.repair,
    target_data.reload,
    target_data.choose_load,
]

#: The tree's context menus. In a context menu, a command that does not apply is left out.
TREE_MENUS: dict[NodeKind, MenuItems] = {
    NodeKind.ENVIRONMENT: [
        overview.show_overview,
        SEPARATOR,
        entries.add_target,
        entries.add_source,
        packages.register_file,
        transfers.accept,
        SEPARATOR,
        running.check,
        running.start,
        running.stop,
        running.restart,
        alerts.mute,
        alerts.unmute,
        SEPARATOR,
        environments.settings,
        records.show_kept_records,
        versions.history,
        versions.compare,
        entries.show_context,
        environments.show_folder,
        servers.edit_connection,
        servers.reconnect,
        SEPARATOR,
        entries.rename,
        environments.enable_all,
        environments.clone,
        transfers.export,
        transfers.back_up,
        environments.forget,
    ],
    NodeKind.SOURCES: [entries.add_source, environments.enable_all],
    NodeKind.TARGETS: [
        entries.add_target,
        packages.register_file,
        transfers.promote,
        environments.enable_all,
    ],
    NodeKind.TYPE: [entries.add_target, transfers.accept],
    NodeKind.OTHER_TYPES: [entries.add_target, packages.register_file],
    NodeKind.ENTRY: [
        *_SEVERAL_ITEMS,
        navigation.open_selected,
        editing.test,
        authoring.try_events,
        transfers.accept,
        SEPARATOR,
        running.start_one,
        running.stop_one,
        running.restart_one,
        running.show_failure,
        alerts.mute,
        alerts.unmute,
        SEPARATOR,
        *_DATA_ITEMS,
        SEPARATOR,
        entries.rename,
        entries.duplicate,
        entries.switch,
        SEPARATOR,
        transfers.promote,
        versions.history,
        entries.show_context,
        SEPARATOR,
        entries.delete,
    ],
    NodeKind.PACKAGES: [
        packages.register_file,
        packages.register_folder,
        packages.register_on_server,
        packages.register_installed,
        transfers.accept,
        SEPARATOR,
        authoring.new_package,
        authoring.new_source_package,
    ],
    NodeKind.PACKAGE: [
        transfers.accept,
        packages.rescan,
        packages.install_requirements,
        packages.install_missing,
        packages.replace,
        SEPARATOR,
        packages.deregister,
    ],
    NodeKind.NOTE: [
        entries.show_context,
        environments.show_folder,
        servers.edit_connection,
        servers.reconnect,
    ],
}

#: The context menu of the space below the tree's rows.
EMPTY_TREE_MENU: MenuItems = [environments.new, _ADD_ENVIRONMENT, transfers.import_archive]

#: The context menu of a row of the Monitor.
MONITOR_MENU: MenuItems = [
    navigation.open_selected,
    SEPARATOR,
    *_DATA_ITEMS,
    SEPARATOR,
    running.start_one,
    running.stop_one,
    running.restart_one,
    SEPARATOR,
    running.show_failure,
    running.retry,
    running.set_aside,
    set_aside.resend,
    running.choose_position,
    SEPARATOR,
    alerts.mute,
    alerts.unmute,
]

#: The toolbar, to the left and to the right of the selected environment's name.
TOOLBAR_LEFT: MenuItems = [editing.save, editing.save_all, SEPARATOR, entries.add_target, SEPARATOR]
TOOLBAR_RIGHT: MenuItems = [running.check, running.start, running.stop]

#: What the window offers while no tab is open.
FIRST_STEPS = [
    entries.add_target,
    packages.register_file,
    running.check,
    running.start,
    environments.new,
    servers.add,
]


def all_commands() -> list[WindowCommand]:
    """Returns each command that stands in a menu, once."""
    menus = [*MENU_BAR.values(), *TREE_MENUS.values(), EMPTY_TREE_MENU, MONITOR_MENU]
    commands: list[WindowCommand] = []
    for items in menus:
        for item in items:
            if isinstance(item, Submenu):
                commands += item.commands
            elif item is not None:
                commands.append(item)
    return list(dict.fromkeys(commands))
