"""A missing server or tool skips a test on a laptop, and fails it in CI."""

import os

import pytest


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found
