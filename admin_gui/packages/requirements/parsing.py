"""Reads the requirements that a package declares, as the lines of one requirements file.

The libraries that read them are imported where they are used, since they are slow to import and
most packages declare nothing.
"""

from __future__ import annotations

import codecs
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.environment.user_folders import APPLICATION
from admin_gui.packages.locations import canonical_name
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from packaging.requirements import Requirement

FILE = "requirements.txt"
MAX_BYTES = 2**20
MAX_FILES = 20

#: The block at the head of a script, as PEP 723 describes it.
_SCRIPT_BLOCK = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n)*)# ///$")
_COMMENT = re.compile(r"(^|\s)#.*")
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[=\s]*(.*)")
#: These options are passed on to pip as they are.
_PLAIN_OPTIONS = re.compile(
    r"-i|--((extra-)?index-url|no-index|trusted-host|pre|(only|no|prefer)-binary|require-hashes)"
)
_OPTIONS_WITH_PATH = ("-f", "--find-links", "-c", "--constraint")
#: Matches `.` and `.[extra]`.
_THE_PACKAGE_ITSELF = re.compile(r"\./?(\[.*\])?")


class DeclaredRequirements(NamedTuple):
    """Holds what a package requires."""

    lines: list[str]
    #: False for a requirements.txt that only lies beside it, and may be meant for its neighbours.
    is_own: bool = True


class _RequirementLine(NamedTuple):
    text: str
    #: Where it stands, for an error.
    where: str


def declared(
    path: Path, unpacked: Path | None, watch: Callable[[Path], None]
) -> DeclaredRequirements:
    """Returns a package's requirements, without running any of its code. Raises `AdminError`."""
    root = _root(path, unpacked)
    if path.suffix.lower() == ".whl":
        return DeclaredRequirements(_wanted(_of_wheel(root)))
    own = _of_sources(root, watch)
    if own is not None:
        return DeclaredRequirements(_wanted(own))
    folder = path.parent if unpacked else root.parent
    beside = _of_folder(folder, watch)
    return DeclaredRequirements(_wanted(beside or []), is_own=False)


def requirement(line: str) -> Requirement | None:
    """Returns what a line requires, or None for an option of pip. Raises `ValueError`."""
    from packaging.requirements import Requirement

    if line.startswith("-"):
        return None
    without_hashes = re.split(r"\s+--hash\b", line)[0]
    return Requirement(without_hashes)


def _root(path: Path, unpacked: Path | None) -> Path:
    """Returns the file or folder that is the package's code."""
    if unpacked:
        inner = [each for each in unpacked.iterdir() if each.name != "__MACOSX"]
        return inner[0] if len(inner) == 1 else unpacked
    if path.name == "__init__.py":
        return path.parent
    return path


def _wanted(lines: Iterable[_RequirementLine]) -> list[str]:
    """Returns the lines that apply here, once each, or none if only options would be left."""
    kept = [line.text for line in lines if _applies(line)]
    if all(text.startswith("-") for text in kept):
        return []
    return list(dict.fromkeys(kept))


def _applies(line: _RequirementLine) -> bool:
    try:
        if not line.text.isprintable():
            raise ValueError("it has a control character")
        parsed = requirement(line.text)
        if parsed is None:
            return True
        # The SDK is always this program's own.
        if canonical_name(parsed.name) == APPLICATION:
            return False
        # A marker may keep it to another platform, or to an extra.
        return parsed.marker is None or parsed.marker.evaluate({"extra": ""})
    except (ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise AdminError(
            f"{line.where}: {line.text!r:.80} is not a requirement such as httpx>=0.27 ({cause})."
        ) from None


def _of_wheel(folder: Path) -> Iterator[_RequirementLine]:
    from importlib.metadata import PathDistribution

    for metadata_folder in folder.glob("*.dist-info"):
        for text in PathDistribution(metadata_folder).requires or ():
            yield _RequirementLine(text, "METADATA")


def _of_sources(root: Path, watch: Callable[[Path], None]) -> list[_RequirementLine] | None:
    """Returns what a file or folder declares itself, or None if it has no declaration."""
    if not root.is_dir():
        return _of_script(root)
    found = [_of_script(script) for script in sorted(root.glob("*.py"))]
    found.append(_of_folder(root, watch))
    declarations = [lines for lines in found if lines is not None]
    if not declarations:
        return None
    return [line for lines in declarations for line in lines]


def _of_folder(folder: Path, watch: Callable[[Path], None]) -> list[_RequirementLine] | None:
    """Returns the lines of a folder's requirements.txt, or None if it has none."""
    path = folder / FILE
    watch(path)
    if not path.is_file():
        return None
    return list(_of_file(path, watch, []))


def _of_script(path: Path) -> list[_RequirementLine] | None:
    """Returns the dependencies in a file's script block, or None if it has no such block."""
    if not path.is_file():
        return None
    try:
        source = path.read_text("utf-8-sig", "replace")
    except OSError:
        return None  # Importing it will say so.
    block = _SCRIPT_BLOCK.search(source)
    if not block:
        return None
    import tomllib

    line_number = source.count("\n", 0, block.start()) + 1
    where = f"{path.name}, the script block in line {line_number}"
    toml = re.sub(r"(?m)^# ?", "", block[1])
    try:
        dependencies = tomllib.loads(toml).get("dependencies", [])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AdminError(f"{where}: it is not TOML ({error}).") from None
    if not isinstance(dependencies, list) or not all(map(_may_be_requirement, dependencies)):
        raise AdminError(
            f'{where}: dependencies must be a list of requirements, such as ["httpx>=0.27"].'
        )
    return [_RequirementLine(text.strip(), where) for text in dependencies]


def _may_be_requirement(value: object) -> bool:
    return isinstance(value, str) and not value.strip().startswith("-")


def _of_file(
    path: Path, watch: Callable[[Path], None], seen: list[Path]
) -> Iterator[_RequirementLine]:
    """Yields the lines of a file and of those that it includes, with their paths made absolute."""
    seen.append(path)
    for line in _logical_lines(path):
        option, value = _option_and_value(line.text)
        named_path = path.parent / value.strip("\"'")
        is_url = "://" in value
        if option in ("-r", "--requirement"):
            if len(seen) == MAX_FILES:
                raise AdminError(
                    f"{line.where}: the files include each other, or pass the limit of {MAX_FILES}."
                )
            watch(named_path)
            yield from _of_file(named_path, watch, seen)
        elif option in _OPTIONS_WITH_PATH:
            location = value if is_url else str(named_path)
            yield _RequirementLine(f"{option} {shlex.quote(location)}", line.where)
        elif option in ("", "-e", "--editable") and _THE_PACKAGE_ITSELF.fullmatch(value):
            continue
        elif option and not _PLAIN_OPTIONS.fullmatch(option):
            raise AdminError(
                f"{line.where}: {option} cannot be used here. "
                "Name the library, or the file of its wheel."
            )
        elif not option and value.endswith(".whl") and "@" not in value:
            library = named_path.name.partition("-")[0]
            url = value if is_url else named_path.resolve().as_uri()
            yield _RequirementLine(f"{library} @ {url}", line.where)
        else:
            yield line


def _option_and_value(text: str) -> tuple[str, str]:
    """Splits a line. A requirement is a value without an option."""
    found = _OPTION.fullmatch(text)
    if found:
        return found[1], found[2]
    return "", text


def _logical_lines(path: Path) -> Iterator[_RequirementLine]:
    """Yields a file's lines without comments, joined where one ends in a backslash."""
    # The empty line ends one that the file leaves open.
    lines = [*_read_text(path).splitlines(), ""]
    pending = ""
    for number, line in enumerate(lines, 1):
        pending += _COMMENT.sub("", line)
        if pending.endswith("\\"):
            pending = pending.removesuffix("\\")
            continue
        text = " ".join(pending.split())
        pending = ""
        if text:
            yield _RequirementLine(text, f"{path.name}, line {number}")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise AdminError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    # PowerShell writes `pip freeze > requirements.txt` in UTF-16.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "replace")
