"""Commands that tie the program into the desktop, systemd and the shell."""

from __future__ import annotations

import re
import sys
from importlib import resources
from pathlib import Path

import click
import platformdirs

from admin_gui.adapter.log.log_file import account
from admin_gui.cli import arguments
from admin_gui.environment import user_folders
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import Environment
from admin_gui.sdk.errors import AdminError

_PROGRAM = [sys.executable, "-P", "-m", "admin_gui"]


def _template(name: str, **settings: str) -> str:
    text = (resources.files("admin_gui.packaging") / name).read_text("utf-8")
    for key, value in settings.items():
        if not value.isprintable():
            raise AdminError(f"{value!r} has a character that cannot stand in {name}.")
        text = re.sub(rf"(?m)^{key}=.*$", f"{key}={value}".replace("\\", "\\\\"), text)
    return text


def _for_desktop(word: str) -> str:
    # Escaped twice: as an argument, and as a value of the file.
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("\\", "\\\\").replace("%", "%%") + '"'


def _for_systemd(word: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", word).replace("%", "%%") + '"'


@click.command("desktop-entry")
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop_entry(remove: bool) -> None:
    """Put the program into your desktop's menu (Linux)."""
    if sys.platform in ("win32", "darwin"):
        raise AdminError("Desktop entries are for Linux. Make a shortcut to target-admin instead.")
    shared = platformdirs.user_data_path()
    entry = shared / "applications" / "target-admin.desktop"
    icon = shared / "icons" / "hicolor" / "scalable" / "apps" / "target-admin.svg"
    if remove:
        entry.unlink(missing_ok=True)
        icon.unlink(missing_ok=True)
        return
    text = _template(entry.name, Exec=" ".join(map(_for_desktop, _PROGRAM)))
    write_files({icon: _template(icon.name).encode(), entry: text.encode()})
    click.echo(f"Installed {entry}.")


@click.command("service-unit")
@arguments.environment
def service_unit(folder: Path) -> None:
    """Print a systemd unit that runs an environment's adapter as this account."""
    unit = _template(
        "target-adapter.service",
        Description=f"Target Adapter {Environment.load(folder).name}".replace("%", "%%").rstrip(
            "\\"
        ),
        User=account(),
        Environment=_for_systemd(f"TARGET_ADMIN_KEY_FILE={user_folders.key_file().absolute()}"),
        ExecStart=" ".join(
            _for_systemd(word).replace("$", "$$") for word in (*_PROGRAM, "run", str(folder))
        ),
    )
    click.echo(unit.partition("\n")[2], nl=False)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and names in a shell."""
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind is not None
    click.echo(
        kind(
            click.get_current_context().find_root().command,
            {},
            "target-admin",
            "_TARGET_ADMIN_COMPLETE",
        ).source()
    )
