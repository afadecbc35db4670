"""A missing server or tool skips a test on a laptop, and fails it in CI."""

import os
import sys

import pytest


def posix_only(reason):
    """Marks a test of something that Windows does not have."""
    return pytest.mark.skipif(sys.platform == "win32", reason=f"needs {reason}")


def not_under_wine(reason):
    """Marks a test of something in which Wine differs from Windows."""
    is_wine = sys.platform == "win32" and "WINEPREFIX" in os.environ
    return pytest.mark.skipif(is_wine, reason=f"not under Wine: {reason}")


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found
