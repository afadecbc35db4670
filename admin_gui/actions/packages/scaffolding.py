"""Writes a new target package that works: its code, an icon, tests, and the SDK for the author's own environment."""

from __future__ import annotations

import base64
import builtins
import hashlib
import importlib.util
import io
import json
import keyword
import re
import shlex
import subprocess
import sys
import unicodedata
import zipfile
from importlib import resources
from pathlib import Path
from string import Template

from admin_gui import __version__, sdk
from admin_gui.model.entries import valid_name
from admin_gui.sdk.component import split_words
from admin_gui.sdk.errors import AdminError

_WHEEL = f"target_adapter_sdk-{__version__}"
_WHEEL_PATH = f".sdk/{_WHEEL}-py3-none-any.whl"
_SDK_NEEDS = ("javaproperties>=0.8,<1", "msgspec>=0.19,<1", "pluggy>=1.5,<2", "pytest>=8")
#: Files of these names are never imported from a folder.
_PASSED_OVER = re.compile(r"tests?|.*_test|setup|conftest|noxfile")
_NOT_IN_A_FOLDER_NAME = re.compile(r'[<>:"/\\|?*]|\A\.|\.\Z')


class Scaffold:
    """The package `name`, in a new folder of that name under `parent`."""

    def __init__(self, parent: Path, name: str) -> None:
        name = valid_name(name)
        words = re.findall(r"[^\W_]+", split_words(unicodedata.normalize("NFKC", name)))
        if not words or not "_".join(words).isidentifier():
            raise AdminError(
                f'"{name}" cannot name a class. Begin with a letter, as in "Audit Trail".'
            )
        if found := _NOT_IN_A_FOLDER_NAME.search(name):
            raise AdminError(
                f'"{name}" cannot name a folder on every system. Leave out the {found[0]}'
            )
        self.folder = parent.expanduser().absolute() / name
        capitalised = [word[0].upper() + word[1:] for word in words]
        self.type_name = name if " " in name else " ".join(capitalised)
        self.class_name, self.module = "".join(capitalised), "_".join(words).lower()
        if self.class_name in {*sdk.__all__, *vars(builtins), "Any", "Harness", "Mapping", "Path"}:
            self.class_name += "Target"
        if self.module.startswith("test_") or self.module == "test":
            self.module = f"my_{self.module}"
        if (
            keyword.iskeyword(self.module)
            or _PASSED_OVER.fullmatch(self.module)
            or _is_taken(self.module)
        ):
            self.module += "_target"
        #: What is registered.
        self.code = self.folder / f"{self.module}.py"

    def test_commands(self) -> list[str]:
        """To be run in the folder."""
        python = r".venv\Scripts\python" if sys.platform == "win32" else ".venv/bin/python"
        return [
            f"{'py' if sys.platform == 'win32' else 'python3'} -m venv .venv",
            f"{python} -m pip install {_WHEEL_PATH}",
            f"{python} -m pytest",
        ]

    def use_commands(self) -> list[str]:
        return [
            command_line("target-admin", "register", "Demo", self.code.name),
            command_line("target-admin", "add", "Demo", "target", "Mine", self.type_name),
            "target-admin try Demo Mine sample",
        ]

    def write(self) -> None:
        """Nothing that exists is overwritten."""
        templates = resources.files("admin_gui.resources") / "template"
        values = {
            "name": self.type_name,
            "type_name": json.dumps(self.type_name, ensure_ascii=False),
            "class_name": self.class_name,
            "module": self.module,
            "test_commands": "\n".join(self.test_commands()),
            "use_commands": "\n".join(self.use_commands()),
        }
        texts = {
            self.code.name: "target.py",
            f"test_{self.module}.py": "test.py",
            "README.md": "README.md",
            ".gitignore": "gitignore",
        }
        files = {
            name: Template((templates / f"{template}.txt").read_text("utf-8"))
            .substitute(values)
            .encode()
            for name, template in texts.items()
        }
        files |= {
            f"{self.class_name}.png": (templates / "icon.png").read_bytes(),
            _WHEEL_PATH: _sdk_wheel(),
        }
        try:
            if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
                raise AdminError(f"{self.folder} is there already. Choose another name or place.")
            for name, data in files.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(data)
        except OSError as error:
            raise AdminError(
                f"Cannot write {error.filename or self.folder}: {error.strerror}."
            ) from None


def command_line(*words: str) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _is_taken(module: str) -> bool:
    """Under pytest the author's folder comes first on the path, where it would shadow a library."""
    if module in sys.stdlib_module_names or module in sys.modules or module == "pytest":
        return True
    return (spec := importlib.util.find_spec(module)) is not None and spec.origin is not None


def _sdk_wheel() -> bytes:
    """This very SDK, with no windows and no command, however the program itself was installed."""
    root = Path(sdk.__file__).parents[2]
    paths = [
        root / "admin_gui/__init__.py",
        root / "admin_gui/py.typed",
        *sorted(root.glob("admin_gui/sdk/*.py")),
    ]
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    metadata = ["Metadata-Version: 2.1", "Name: target-adapter-sdk", f"Version: {__version__}"]
    metadata += ["Requires-Python: >=3.11", *(f"Requires-Dist: {each}" for each in _SDK_NEEDS)]
    info = f"{_WHEEL}.dist-info"
    files[f"{info}/METADATA"] = "\n".join([*metadata, ""]).encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: target-admin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for name, data in files.items()
    ]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel.getvalue()
