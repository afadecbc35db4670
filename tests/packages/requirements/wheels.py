"""Builds tiny wheels, and a folder of them that is all that pip may install from."""

import zipfile

from tests.packages.sources import target


def wheel(folder, name, version, *requires, source=None):
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(f"{name}/__init__.py", source or f"VERSION = {version!r}\n")
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        file.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        file.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        file.writestr(f"{info}/RECORD", "")
    return path


def shelf(folder, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    for version in ("1.0", "2.0"):
        wheel(folder, "tinylib", version)
    return folder


def block(*dependencies):
    return f"# /// script\n# dependencies = {list(dependencies)!r}\n# ///\n"


def user_of(library="tinylib", name="Audit"):
    """A target whose type is named after the version that it has imported."""
    return target(
        name,
        f"def getTargetTypeName(self): return f'{name} {{lib.VERSION}}'",
        before=f"import {library} as lib",
    )
