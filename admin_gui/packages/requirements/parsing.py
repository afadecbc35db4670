"""Reads the requirements that a package declares, in the child, as the lines of one requirements file."""

from __future__ import annotations

import codecs
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.environment.user_folders import APPLICATION
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from packaging.requirements import Requirement

FILE = "requirements.txt"
MAX_BYTES = 2**20
MAX_FILES = 20

_BLOCK = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n)*)# ///$")
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[=\s]*(.*)")
_KEPT = re.compile(
    r"-i|--((extra-)?index-url|no-index|trusted-host|pre|(only|no|prefer)-binary|require-hashes)"
)
_WITH_PATH = ("-f", "--find-links", "-c", "--constraint")


class Declared(NamedTuple):
    lines: list[str]
    #: False for a requirements.txt that only lies beside the package, and may be meant for its neighbours.
    is_own: bool = True


def declared(path: Path, unpacked: Path | None, watch: Callable[[Path], None]) -> Declared:
    """Raises `AdminError`. Runs none of the package's code."""
    root = unpacked or (path.parent if path.name == "__init__.py" else path)
    if unpacked and len(inner := [each for each in root.iterdir() if each.name != "__MACOSX"]) == 1:
        root = inner[0]
    lines = _of_wheel(root) if path.suffix.lower() == ".whl" else _of_sources(root, watch)
    if lines is None:
        beside = (path if unpacked else root).parent / FILE
        watch(beside)
        return Declared(
            _wanted(_of_file(beside, watch, [])) if beside.is_file() else [], is_own=False
        )
    return Declared(_wanted(iter(lines)))


def requirement(line: str) -> Requirement | None:
    """None for a line that is an option of pip."""
    from packaging.requirements import Requirement

    return None if line.startswith("-") else Requirement(re.split(r"\s+--hash\b", line)[0])


def _wanted(lines: Iterator[tuple[str, str]]) -> list[str]:
    """Without the SDK, which is always this program's own, and without what is for another platform or an extra."""
    kept = []
    for line, where in lines:
        try:
            if not line.isprintable():
                raise ValueError("it has a control character")
            parsed = requirement(line)
            is_sdk = parsed and re.sub(r"[-_.]+", "-", parsed.name).lower() == APPLICATION
            if not is_sdk and not (
                parsed and parsed.marker and not parsed.marker.evaluate({"extra": ""})
            ):
                kept.append(line)
        except (ValueError, KeyError) as error:
            cause = str(error).partition("\n")[0]
            raise AdminError(
                f"{where}: {line!r:.80} is not a requirement such as httpx>=0.27 ({cause})."
            ) from None
    return list(dict.fromkeys(kept)) if any(not line.startswith("-") for line in kept) else []


def _of_wheel(folder: Path) -> list[tuple[str, str]]:
    from importlib.metadata import PathDistribution

    return [
        (line, "METADATA")
        for each in folder.glob("*.dist-info")
        for line in PathDistribution(each).requires or ()
    ]


def _of_sources(root: Path, watch: Callable[[Path], None]) -> list[tuple[str, str]] | None:
    found = [
        _of_script(each)
        for each in (sorted(root.glob("*.py")) if root.is_dir() else [root])
        if each.is_file()
    ]
    if root.is_dir():
        watch(root / FILE)
        found.append(list(_of_file(root / FILE, watch, [])) if (root / FILE).is_file() else None)
    return (
        None
        if all(each is None for each in found)
        else [line for each in found for line in each or ()]
    )


def _of_script(path: Path) -> list[tuple[str, str]] | None:
    """PEP 723."""
    try:
        source = path.read_text("utf-8-sig", "replace")
    except OSError:
        return None  # Importing it will say so.
    if not (block := _BLOCK.search(source)):
        return None
    import tomllib

    where = f"{path.name}, the script block in line {source.count(chr(10), 0, block.start()) + 1}"
    try:
        lines = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])).get("dependencies", [])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AdminError(f"{where}: it is not TOML ({error}).") from None
    if not isinstance(lines, list) or not all(
        isinstance(line, str) and line.strip()[:1] != "-" for line in lines
    ):
        raise AdminError(
            f'{where}: dependencies must be a list of requirements, such as ["httpx>=0.27"].'
        )
    return [(line.strip(), where) for line in lines]


def _of_file(
    path: Path, watch: Callable[[Path], None], seen: list[Path]
) -> Iterator[tuple[str, str]]:
    seen.append(path)
    for line, where in _statements(path):
        name, value = found.groups() if (found := _OPTION.fullmatch(line)) else ("", line)
        place = path.parent / value.strip("\"'")
        if name in ("-r", "--requirement"):
            if len(seen) == MAX_FILES:
                raise AdminError(
                    f"{where}: the files include each other, or pass the limit of {MAX_FILES}."
                )
            watch(place)
            yield from _of_file(place, watch, seen)
        elif name in _WITH_PATH:
            yield f"{name} {shlex.quote(value if '://' in value else str(place))}", where
        elif name in ("", "-e", "--editable") and re.fullmatch(r"\./?(\[.*\])?", value):
            continue  # The package itself.
        elif name and not _KEPT.fullmatch(name):
            raise AdminError(
                f"{where}: {name} cannot be used here. Name the library, or the file of its wheel."
            )
        elif not name and line.endswith(".whl") and "@" not in line:
            yield (
                f"{place.name.partition('-')[0]} @ {line if '://' in line else place.resolve().as_uri()}",
                where,
            )
        else:
            yield line, where


def _statements(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise AdminError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    # PowerShell writes `pip freeze > requirements.txt` in UTF-16.
    encoding = (
        "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    )
    begun = ""
    for number, line in enumerate([*data.decode(encoding, "replace").splitlines(), ""], 1):
        begun += re.sub(r"(^|\s)#.*", "", line)
        if begun.endswith("\\"):
            begun = begun[:-1]
        elif begun := " ".join(begun.split()):
            yield begun, f"{path.name}, line {number}"
            begun = ""
