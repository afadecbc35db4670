"""Each command that a module declares can be called."""

import importlib
import pkgutil

import click

import admin_gui.cli


def test_every_declared_command_is_in_the_table():
    declared = set()
    for module in pkgutil.iter_modules(admin_gui.cli.__path__, "admin_gui.cli."):
        members = vars(importlib.import_module(module.name)).values()
        declared.update(member.name for member in members if isinstance(member, click.Command))
    group = admin_gui.cli.commands
    assert declared == set(group.list_commands(click.Context(group)))
