"""Says how much each environment needs the operator, and why."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.tree.badges import badge
from admin_gui.gui.tree.row_delegate import Badge
from admin_gui.model.contact import ContactState
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.problems import Problem, Severity
from admin_gui.model.readings import Reading
from admin_gui.model.run_state import RunState
from admin_gui.model.status import AdapterState, WorkerState


class HealthGrade(IntEnum):
    """Orders environments, the worst first."""

    FAILURE = 0
    WARNING = 1
    #: Its server has yet to answer.
    UNKNOWN = 2
    WELL = 3
    #: Someone has stopped it, or has never started it.
    STOPPED = 4

    @property
    def needs_operator(self) -> bool:
        """Whether someone should look into it."""
        return self <= HealthGrade.WARNING


class EnvironmentHealth(NamedTuple):
    """Holds how one environment stands."""

    environment: ListedEnvironment
    badge: Badge
    grade: HealthGrade
    #: A sentence for each thing that is amiss, the gravest first.
    causes: list[str]
    readings: list[Reading]


def health_of_all(context: CommandContext) -> list[EnvironmentHealth]:
    """Returns how each listed environment stands, in the order of the list."""
    return [health_of(context, each) for each in context.workspace.environments.values()]


def needing_operator(count: int) -> str:
    """Returns words such as "2 need you"."""
    return f"{count:,} needs you" if count == 1 else f"{count:,} need you"


def health_of(context: CommandContext, environment: ListedEnvironment) -> EnvironmentHealth:
    """Returns how one environment stands."""
    folder = environment.folder
    found = badge(context, Node(NodeKind.ENVIRONMENT, folder))
    outage = context.workspace.outage(folder)
    if outage:
        is_lost = outage.state == ContactState.UNREACHABLE
        grade = HealthGrade.FAILURE if is_lost else HealthGrade.UNKNOWN
        reasons = _described(context.workspace.problems_of(folder), Severity.ERROR)
        return EnvironmentHealth(environment, found, grade, reasons[:1], [])
    run_state = context.activity.run_states.get(folder)
    readings = list(run_state.overview.readings.values()) if run_state else []
    if environment.view is None:
        found = found._replace(word="Cannot be opened")
        return EnvironmentHealth(
            environment, found, HealthGrade.FAILURE, [environment.error], readings
        )
    problems = context.workspace.problems.get(folder, [])
    causes = [
        *_described(problems, Severity.ERROR),
        *(context.activity.derived(run_state, _waiting) if run_state else ()),
        *_described(problems, Severity.WARNING),
    ]
    if found.colour == "error":
        grade = HealthGrade.FAILURE
    elif found.colour == "warning":
        grade = HealthGrade.WARNING
    elif causes:
        grade = HealthGrade.WARNING
        found = found._replace(icon="warning", colour="warning")
    elif found.word == AdapterState.STOPPED:
        grade = HealthGrade.STOPPED
    else:
        grade = HealthGrade.WELL
    return EnvironmentHealth(environment, found, grade, causes, readings)


def _described(problems: list[Problem], severity: Severity) -> list[str]:
    sentences = []
    for problem in problems:
        if problem.severity != severity:
            continue
        subject = problem.package.title if problem.package else problem.name
        sentences.append(f"{subject}: {problem.message}" if subject else problem.message)
    return sentences


def _waiting(run_state: RunState) -> list[str]:
    """Returns what Problems does not list, since it passes or a bar tells of it."""
    sentences = []
    for reading in run_state.overview.readings.values():
        name = reading.entry.name
        if reading.worker.state == WorkerState.PAUSED and not reading.failure:
            sentences.append(f"{name}: Paused. {reading.worker.note}")
        elif reading.restart_cause:
            sentences.append(f"{name}: {reading.restart_remark}")
    return sentences
