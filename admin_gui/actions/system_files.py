"""Makes the files that tie the program into the desktop and into systemd."""

from __future__ import annotations

import os
import re
import sys
from importlib import resources
from pathlib import Path

import platformdirs

from admin_gui.actions.running.systemd import UNIT_VARIABLE
from admin_gui.environment import accounts, user_folders
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import Environment
from admin_gui.sdk.errors import AdminError

_PROGRAM = [sys.executable, "-P", "-m", "admin_gui"]
#: Both lie under the user's data folder.
_DESKTOP_ENTRY = Path("applications/target-admin.desktop")
_ICON = Path("icons/hicolor/scalable/apps/target-admin.svg")


def install_desktop_entry() -> Path:
    """Puts the program into the desktop's menu, and returns the entry's path."""
    data_folder = _desktop_data_folder()
    command = " ".join(map(_quoted_for_desktop, _PROGRAM))
    entry = _filled_in(_DESKTOP_ENTRY.name, {"Exec": command})
    icon = _filled_in(_ICON.name, {})
    write_files({data_folder / _ICON: icon.encode(), data_folder / _DESKTOP_ENTRY: entry.encode()})
    return data_folder / _DESKTOP_ENTRY


def remove_desktop_entry() -> None:
    """Takes the program out of the desktop's menu."""
    data_folder = _desktop_data_folder()
    (data_folder / _DESKTOP_ENTRY).unlink(missing_ok=True)
    (data_folder / _ICON).unlink(missing_ok=True)


def service_unit(folder: Path) -> str:
    """Returns a systemd unit that runs an environment's adapter as this account."""
    environment = Environment.load(folder)
    description = f"Target Adapter {environment.name}"
    variables = [_quoted_for_systemd(f"TARGET_ADMIN_KEY_FILE={environment.secrets.key_file()}")]
    home = os.environ.get(user_folders.HOME_VARIABLE)
    if home:
        variables.append(
            _quoted_for_systemd(f"{user_folders.HOME_VARIABLE}={os.path.abspath(home)}")
        )
    variables.append(f"{UNIT_VARIABLE}=%n")
    command = " ".join(map(_quoted_for_systemd, [*_PROGRAM, "run", str(folder)]))
    settings = {
        # A backslash at the end would join the next line to it.
        "Description": description.replace("%", "%%").rstrip("\\"),
        "User": accounts.own_account(),
        "Environment": " ".join(variables),
        "ExecStart": command.replace("$", "$$"),
    }
    unit = _filled_in("target-adapter.service", settings)
    _comment_on_template, _, rest = unit.partition("\n")
    return rest


def _desktop_data_folder() -> Path:
    if sys.platform in ("win32", "darwin"):
        raise AdminError("Desktop entries are for Linux. Make a shortcut to target-admin instead.")
    return platformdirs.user_data_path()


def _filled_in(template_name: str, settings: dict[str, str]) -> str:
    """Returns a template with other values in its `key=value` lines."""
    text = (resources.files("admin_gui.packaging") / template_name).read_text("utf-8")
    for key, value in settings.items():
        if not value.isprintable():
            raise AdminError(f"{value!r} has a character that cannot stand in {template_name}.")
        replacement = f"{key}={value}".replace("\\", "\\\\")
        text = re.sub(rf"(?m)^{key}=.*$", replacement, text)
    return text


def _quoted_for_desktop(word: str) -> str:
    as_argument = re.sub(r'(["`$\\])', r"\\\1", word)
    as_value = as_argument.replace("\\", "\\\\").replace("%", "%%")
    return f'"{as_value}"'


def _quoted_for_systemd(word: str) -> str:
    escaped = re.sub(r'(["\\])', r"\\\1", word).replace("%", "%%")
    return f'"{escaped}"'
