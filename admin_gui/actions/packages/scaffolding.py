"""Writes a new package that works: its code, an icon, tests, and the SDK to run them on."""

from __future__ import annotations

import builtins
import importlib.util
import json
import keyword
import re
import sys
import unicodedata
from importlib import resources
from pathlib import Path
from string import Template

from admin_gui import sdk
from admin_gui.actions.packages import sdk_wheel
from admin_gui.model.entries import Kind, valid_name
from admin_gui.model.registration import NewPackage
from admin_gui.sdk.component import split_words
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import command_line

_TEMPLATES = resources.files("admin_gui.resources") / "template"
_WHEEL_PATH = f".sdk/{sdk_wheel.FILE_NAME}"
#: Modules of these names are never imported from a folder.
_PASSED_OVER = re.compile(r"tests?|.*_test|setup|conftest|noxfile")
_NOT_IN_A_FOLDER_NAME = re.compile(r'[<>:"/\\|?*]|\A\.|\.\Z')
#: What the templates import, besides the SDK's names.
_NAMES_IN_TEMPLATES = (
    "Any",
    "Harness",
    "Iterator",
    "Mapping",
    "Path",
    "SourceConformance",
    "SourceHarness",
    "TargetConformance",
)
_ABOUT_TRY = {
    Kind.TARGET: "With `--debug`, `try` stops at a `breakpoint()`.",
    Kind.SOURCE: "`try` prints the first events, and the source does not move.",
}


def write_package(parent: Path, name: str, kind: Kind = Kind.TARGET) -> NewPackage:
    """Writes a package into a new folder of its name under `parent`. Nothing is overwritten."""
    name = valid_name(name)
    words = _words_of(name)
    _refuse_as_folder_name(name)
    capitalised = [word[0].upper() + word[1:] for word in words]
    type_name = name if " " in name else " ".join(capitalised)
    class_name = _free_class_name("".join(capitalised), kind)
    module = _free_module_name("_".join(words).lower(), kind)

    folder = parent.expanduser().absolute() / name
    code = folder / f"{module}.py"
    test_commands = _test_commands()
    use_commands = _use_commands(code, type_name, kind)
    values = {
        "name": type_name,
        "type_name": json.dumps(type_name, ensure_ascii=False),
        "class_name": class_name,
        "module": module,
        "kind": kind.value,
        "about_try": _ABOUT_TRY[kind],
        "test_commands": "\n".join(test_commands),
        "use_commands": "\n".join(use_commands),
    }
    files = {
        code.name: _filled_in(f"{kind}.py.txt", values),
        f"test_{module}.py": _filled_in(f"{kind}_test.py.txt", values),
        "README.md": _filled_in("README.md.txt", values),
        ".gitignore": _filled_in("gitignore.txt", values),
        f"{class_name}.png": _TEMPLATES.joinpath("icon.png").read_bytes(),
        _WHEEL_PATH: sdk_wheel.build(),
    }
    _write_new_folder(folder, files)
    go_there = command_line("cd", str(folder))
    return NewPackage(type_name, folder, code, [go_there, *test_commands], use_commands)


def _words_of(name: str) -> list[str]:
    spaced = split_words(unicodedata.normalize("NFKC", name))
    words = re.findall(r"[^\W_]+", spaced)
    if not "_".join(words).isidentifier():
        raise AdminError(f'"{name}" cannot name a class. Begin with a letter, as in "Audit Trail".')
    return words


def _refuse_as_folder_name(name: str) -> None:
    forbidden = _NOT_IN_A_FOLDER_NAME.search(name)
    if forbidden:
        raise AdminError(
            f'"{name}" cannot name a folder on every system. Leave out the {forbidden[0]}'
        )


def _free_class_name(wanted: str, kind: Kind) -> str:
    taken = {*sdk.__all__, *vars(builtins), *_NAMES_IN_TEMPLATES}
    if wanted in taken:
        return f"{wanted}{kind.title()}"
    return wanted


def _free_module_name(wanted: str, kind: Kind) -> str:
    if wanted == "test" or wanted.startswith("test_"):
        wanted = f"my_{wanted}"
    if keyword.iskeyword(wanted) or _PASSED_OVER.fullmatch(wanted) or _is_library(wanted):
        wanted += f"_{kind}"
    return wanted


def _is_library(module: str) -> bool:
    # Under pytest the author's folder comes first on the path, where it would shadow a library.
    if module in sys.stdlib_module_names or module in sys.modules or module == "pytest":
        return True
    spec = importlib.util.find_spec(module)
    return spec is not None and spec.origin is not None


def _test_commands() -> list[str]:
    if sys.platform == "win32":
        system_python = "py"
        own_python = r".venv\Scripts\python"
    else:
        system_python = "python3"
        own_python = ".venv/bin/python"
    return [
        f"{system_python} -m venv .venv",
        f"{own_python} -m pip install {_WHEEL_PATH}",
        f"{own_python} -m pytest",
    ]


def _use_commands(code: Path, type_name: str, kind: Kind) -> list[str]:
    trying = ["try", "Demo", "Mine"]
    if kind == Kind.TARGET:
        trying.append("sample")
    return [
        command_line("target-admin", "register", "Demo", code.name),
        command_line("target-admin", "add", "Demo", kind, "Mine", type_name),
        command_line("target-admin", *trying),
    ]


def _filled_in(template_name: str, values: dict[str, str]) -> bytes:
    template = Template(_TEMPLATES.joinpath(template_name).read_text("utf-8"))
    return template.substitute(values).encode()


def _write_new_folder(folder: Path, files: dict[str, bytes]) -> None:
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise AdminError(f"{folder} is there already. Choose another name or place.")
        for name, data in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise AdminError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
