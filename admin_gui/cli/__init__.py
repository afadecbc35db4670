"""The `target-admin` command. Each subcommand's module is imported only when it is called."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

import click

from admin_gui import __version__, process_tuning
from admin_gui.cli import arguments, streams, window
from admin_gui.model.connection import Unreachable
from admin_gui.sdk.errors import AdminError

#: From each module of this package to its commands, in the order of the help.
_COMMANDS = {
    "window": ["open"],
    "environments": [
        "init",
        "connect",
        "list",
        "clone",
        "enable-all",
        "rename-environment",
        "forget",
    ],
    "packages": ["register", "deregister", "types"],
    "entries": ["add", "set", "configure", "rename", "duplicate", "remove", "show"],
    "keys": ["make-mask-key", "replace-key"],
    "checks": ["check", "choices"],
    "running": ["run", "start", "stop", "restart", "retry", "position"],
    "set_aside": ["set-aside", "list-aside", "mend", "resend", "discard", "accept-difference"],
    "loads": ["reload"],
    "verification": ["verify"],
    "problems": ["problems"],
    "status": ["status"],
    "log": ["log"],
    "alerts": ["mute", "unmute", "test-alert"],
    "support": ["metrics", "support-bundle"],
    "records": ["records"],
    "find": ["find"],
    "inspection": ["inspect", "format-buffer"],
    "versions": ["diff", "history", "restore"],
    "transfers": ["promote", "export", "import", "backup", "accept"],
    "authoring": ["new-target", "new-source", "try"],
    "requirements": ["install"],
    "jobs": ["import-job", "preview"],
    "system": ["desktop-entry", "service-unit", "completion"],
    "serving": ["serve"],
}
_MODULES = {command: module for module, commands in _COMMANDS.items() for command in commands}


class _LazyGroup(click.Group):
    """Imports a command's module when that command is wanted, and keeps its errors brief."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Returns the names of all commands, in the order of the help."""
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Returns the command of this name, if there is one."""
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"admin_gui.cli.{_MODULES[cmd_name]}")
        for member in vars(module).values():
            if isinstance(member, click.Command) and member.name == cmd_name:
                return member
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Reads the options that come before the command's name."""
        with _brief_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Runs the command."""
        with _brief_errors(ctx):
            return super().invoke(ctx)


@contextlib.contextmanager
def _brief_errors(ctx: click.Context) -> Iterator[None]:
    """Prints an error as one line. A wrong call gets a second, which points to the help."""
    try:
        yield
    except click.UsageError as error:
        click.echo(f"Error: {_one_line(error.format_message())}", err=True)
        click.echo(f"See '{(error.ctx or ctx).command_path} --help'.", err=True)
        ctx.exit(2)
    except AdminError as error:
        message = str(error)
        if isinstance(error, Unreachable) and error.details:
            message += f" ({error.details.splitlines()[-1]})"
        message = arguments.with_command(message, error.command)
        raise click.ClickException(_one_line(message)) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"{error.filename or 'The system says'}: {error.strerror or error}."
        raise click.ClickException(_one_line(message)) from None


def _one_line(message: str) -> str:
    return arguments.printable(" ".join(line.strip() for line in message.splitlines()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, prog_name="Target Adapter Administration")
@arguments.debug
@click.pass_context
def commands(ctx: click.Context, debug: bool) -> None:
    """Set up, start and watch the targets of replicated Adabas data.

    With no command, opens the window. DIR is an environment's folder, its ssh:// URL, or its name
    in your list.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(window.open_window)


def main() -> None:
    """Runs the program with the arguments of this process."""
    process_tuning.tune_command_process()
    streams.set_up()
    # On Windows click would expand each *, ~, $ and % in the arguments, quoted or not.
    commands(prog_name="target-admin", windows_expand_args=False)
