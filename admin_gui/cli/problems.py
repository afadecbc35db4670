"""The command that prints what the Problems view shows."""

from __future__ import annotations

import click

from admin_gui.cli import arguments, calling
from admin_gui.model.hosts import HostPath
from admin_gui.model.naming import written_key
from admin_gui.model.problems import Problem, Severity
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted


@click.command("problems")
@arguments.environment
@arguments.as_json
def problems(folder: HostPath, as_json: bool) -> None:
    """List what is amiss, without starting anything. Status 1 if there is an error."""
    found = calling.call(folder, lambda service: service.settings.problems())
    found.sort(key=lambda problem: list(Severity).index(problem.severity))
    if as_json:
        arguments.print_json([_as_json(problem) for problem in found])
    elif found:
        arguments.print_table([(each.severity, _subject(each), _text(each)) for each in found])
    else:
        click.echo("No problems.")
    errors = [problem for problem in found if problem.severity == Severity.ERROR]
    if errors:
        raise AdminError(f"Found {counted(len(errors), 'error')}.")


def commands_that_mend(folder: HostPath) -> str:
    """Returns the command lines of an environment's errors, to follow a failed start or Check."""
    found = calling.call(folder, lambda service: service.settings.problems())
    return "; ".join(dict.fromkeys(problem.command for problem in found if problem.command))


def _text(problem: Problem) -> str:
    return arguments.with_command(problem.message, problem.command)


def _subject(problem: Problem) -> str:
    if problem.package:
        return problem.package.title
    if problem.name:
        return problem.name
    return "Adapter" if problem.is_of_adapter else "Environment"


def _as_json(problem: Problem) -> dict[str, object]:
    return {
        "severity": problem.severity,
        "name": problem.name or None,
        "package": problem.package.title if problem.package else None,
        "setting": written_key(problem.key) if problem.key else None,
        "message": problem.message,
        "command": problem.command or None,
    }
