"""Finds the wheel's packages, so that a new folder needs no listing in pyproject.toml."""

from setuptools import find_packages, setup

#: Folders outside admin_gui, which pyproject.toml maps into it.
DATA_PACKAGES = [
    "admin_gui.docs",
    "admin_gui.environments",
    "admin_gui.packaging",
    "admin_gui.resources",
]

setup(packages=[*find_packages(include=["admin_gui*"]), *DATA_PACKAGES])
