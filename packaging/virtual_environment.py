"""Creates a virtual environment, also on a Debian whose Python comes without the means to."""

import importlib.util
import subprocess
import sys

from apt_packages import install

if sys.version_info < (3, 11):  # noqa: UP036 (this is what tells the user of an older one)
    sys.exit("Python 3.11 or later is needed. Name it: make run PYTHON=python3.12")
if not importlib.util.find_spec("ensurepip"):
    install([f"python3.{sys.version_info.minor}-venv"], "A virtual environment")
sys.exit(subprocess.run([sys.executable, "-m", "venv", sys.argv[1]], check=False).returncode)
