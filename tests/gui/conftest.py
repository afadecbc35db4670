import pytest

from admin_gui.actions import environments
from tests.gui.operator import Operator


@pytest.fixture
def operator(qtbot):
    operator = Operator(qtbot)
    yield operator
    operator.finish()


@pytest.fixture
def opened(operator, tmp_path):
    """The folder of a Demo that the window shows."""
    folder = environments.create(tmp_path / "Demo", demo=True)
    operator.start(folder)
    return folder
