import gc
import sys

import pytest

from admin_gui import process_tuning
from admin_gui.actions.environments import lifecycle
from tests.gui.operator import Operator


@pytest.fixture
def operator(qtbot):
    """An `Operator`, in a process that is tuned as the window's is."""
    switch_interval = sys.getswitchinterval()
    process_tuning.tune_window_process()
    operator = Operator(qtbot)
    yield operator
    try:
        operator.finish()
    finally:
        gc.enable()
        sys.setswitchinterval(switch_interval)


@pytest.fixture
def opened(operator, tmp_path):
    """The folder of a Demo that the window shows."""
    folder = lifecycle.create(tmp_path / "Demo", demo=True)
    operator.start(folder)
    return folder
