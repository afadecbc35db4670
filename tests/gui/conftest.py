import pytest

from admin_gui.actions.environments import lifecycle
from tests.gui.operator import Operator


@pytest.fixture
def operator(qtbot):
    operator = Operator(qtbot)
    yield operator
    operator.finish()


@pytest.fixture
def opened(operator, tmp_path):
    """The folder of a Demo that the window shows."""
    folder = lifecycle.create(tmp_path / "Demo", demo=True)
    operator.start(folder)
    return folder
