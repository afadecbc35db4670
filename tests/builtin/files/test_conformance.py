"""Files passes the conformance tests in each format and each store."""

import pytest

from admin_gui.builtin.files.target import Files
from admin_gui.sdk.testing import TargetConformance
from tests.builtin.files.output import FORMATS


@pytest.mark.parametrize("output", ["folder", "s3"], indirect=True)
@pytest.mark.parametrize("format", FORMATS)
class TestFiles(TargetConformance):
    target_class = Files

    @pytest.fixture(autouse=True)
    def parameters(self, output, format):
        self.output = output
        return {**output.settings, "format": format}

    def read_back(self, harness):
        paths = [path for path in self.output.paths() if not path.startswith("_commands/")]
        return self.output.rows(paths)
