"""An environment with nothing in it, and one with a target that misbehaves as it is told."""

import pytest

from admin_gui.actions.environments import lifecycle
from tests.actions.running import misbehaving
from tests.fixtures import Site


@pytest.fixture
def empty(tmp_path):
    return Site(lifecycle.create(tmp_path / "Test"))


@pytest.fixture
def books(empty):
    return misbehaving.set_up(empty)
