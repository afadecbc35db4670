"""The child that asks a source or target about its parameters. It never calls `setParameter`."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import Any

from admin_gui.model.choices import MAX_CHOICES
from admin_gui.packages.loading import lifecycle, question_messages
from admin_gui.packages.loading.question_messages import (
    ChoicesQuestion,
    QuestionProgress,
    RulesQuestion,
)
from admin_gui.packages.process.channel import Channel
from admin_gui.sdk import rules
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import values_and_faults

PROTOCOL = question_messages.PROTOCOL


def work(
    question: RulesQuestion | ChoicesQuestion, channel: Channel[None, QuestionProgress]
) -> None:
    """Constructs the source or target, asks it, closes it, and sends the answer."""

    def report(step: str, component: lifecycle.HostedComponent) -> None:
        channel.send(QuestionProgress(step, component.secrets))

    launch = question.launch
    component = lifecycle.construct(launch, on_step=report)
    answer = QuestionProgress("Ending", component.secrets)
    if not component.has_failed:
        values, own_faults = values_and_faults(component.layout, launch.parameters, launch.folder)
        lifecycle.give_attributes(component, values, checking=True)
        if isinstance(question, ChoicesQuestion):
            with component.step("list_choices"):
                answer.values = _choices(component.instance, question.key)
        else:
            with component.step("broken_rules"):
                answer.faults = _broken_rules(component, values, own_faults)
    lifecycle.close(component)
    answer.reason = component.startup.reason
    answer.libraries_to_install = component.startup.libraries_to_install
    channel.send(answer)


def _choices(instance: Any, key: str) -> list[str]:
    offered = instance.list_choices(key) or ()
    if isinstance(offered, str):
        raise AdminError("list_choices must give a list of texts, not one text.")
    # One more than the limit shows that there are more.
    return [str(value) for value in islice(offered, MAX_CHOICES + 1)]


def _broken_rules(
    component: lifecycle.HostedComponent, values: Mapping[str, Any], own_faults: Mapping[str, str]
) -> dict[str, str]:
    """The rules wait until each value that they read is valid by itself."""
    if own_faults.keys() & rules.rule_keys(component.instance, component.layout):
        return {}
    return rules.broken_rules(component.instance, component.layout, values)
