"""What only Windows has. `.ci/windows` runs these under Wine, on the installed program."""

import sys

from tests.adapter.conftest import bare_plant, plant, recorder_scans  # noqa: F401

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
