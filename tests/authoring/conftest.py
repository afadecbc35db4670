import pytest

from admin_gui.actions.environments import lifecycle
from tests.authoring import ledger
from tests.fixtures import Site


@pytest.fixture
def empty(tmp_path):
    return Site(lifecycle.create(tmp_path / "Test"))


@pytest.fixture
def books(empty):
    return ledger.set_up(empty)
