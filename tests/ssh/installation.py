"""Installs this checkout where another account can run it, as on a server.

Python and its libraries may lie in a folder that is closed to others, such as /root. What lies
there is copied, and all else is used where it is.
"""

import os
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
#: The server opens no window, and runs no tests.
_UNNEEDED = ("site-packages", "test", "idlelib", "config-*", "PySide6", "mypy", "*.opt-?.pyc")


def is_open_to_all(path):
    """Tells whether any account can reach a folder."""
    real = Path(path).resolve()
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in (real, *real.parents))


def install(folder):
    """Fills an empty folder, and returns the program `target-admin` in it."""
    python = _open_python(folder / "python")
    variables = {"LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    own = folder / "environment"
    subprocess.run([python, "-m", "venv", "--without-pip", own], env=variables, check=True)

    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(own)}))
    libraries = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    open_libraries = [
        _open_copy(path, folder / f"libraries-{number}") for number, path in enumerate(libraries)
    ]
    (packages / "libraries.pth").write_text("\n".join(map(str, open_libraries)))
    _copy_program(packages)

    program = folder / "target-admin"
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = shlex.join(["env", *settings, f"{own}/bin/python", "-P", "-m", "admin_gui"])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return program


def _open_python(destination):
    prefix = Path(sys.base_prefix).resolve()
    python = Path(sys.executable).resolve()
    if is_open_to_all(prefix):
        return python
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    _copy(standard_library, destination / standard_library.relative_to(prefix))
    for path in (python, *prefix.glob("lib/*.so*")):
        copy = destination / path.relative_to(prefix)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy2(path, copy)
    return destination / python.relative_to(prefix)


def _open_copy(folder, destination):
    if is_open_to_all(folder):
        return folder
    _copy(folder, destination)
    return destination


def _copy_program(packages):
    """Lays the checkout's folders out as the wheel has them."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        destination = packages / package.replace(".", "/")
        # Another test's process may be writing a compiled file aside.
        shutil.copytree(CHECKOUT / source, destination, ignore=shutil.ignore_patterns("*.pyc.*"))


def _copy(source, destination):
    unneeded = shutil.ignore_patterns(*_UNNEEDED, "*.pyc.*")
    shutil.copytree(source, destination, symlinks=True, ignore=unneeded)
