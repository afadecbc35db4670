"""Packs the running program's SDK as a wheel, for an author's own virtual environment."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from pathlib import Path

from admin_gui import __version__, sdk

_DISTRIBUTION = f"target_adapter_sdk-{__version__}"
FILE_NAME = f"{_DISTRIBUTION}-py3-none-any.whl"

_INFO_FOLDER = f"{_DISTRIBUTION}.dist-info"
_REQUIREMENTS = ("javaproperties>=0.8,<1", "msgspec>=0.19,<1", "pluggy>=1.5,<2", "pytest>=8")
_METADATA = [
    "Metadata-Version: 2.1",
    "Name: target-adapter-sdk",
    f"Version: {__version__}",
    "Requires-Python: >=3.11",
    *(f"Requires-Dist: {requirement}" for requirement in _REQUIREMENTS),
]
_WHEEL = [
    "Wheel-Version: 1.0",
    "Generator: target-admin",
    "Root-Is-Purelib: true",
    "Tag: py3-none-any",
]


def build() -> bytes:
    """Returns the wheel, which has no window and no command."""
    files = _sdk_files()
    files[f"{_INFO_FOLDER}/METADATA"] = _as_file(_METADATA)
    files[f"{_INFO_FOLDER}/WHEEL"] = _as_file(_WHEEL)
    record = [_record_line(name, data) for name, data in files.items()]
    files[f"{_INFO_FOLDER}/RECORD"] = _as_file([*record, f"{_INFO_FOLDER}/RECORD,,"])

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel.getvalue()


def _sdk_files() -> dict[str, bytes]:
    sdk_folder = Path(sdk.__file__).parent
    program_folder = sdk_folder.parent
    paths = [program_folder / "__init__.py", program_folder / "py.typed"]
    paths += sorted(sdk_folder.rglob("*.py"))
    root = program_folder.parent
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def _record_line(name: str, data: bytes) -> str:
    digest = hashlib.sha256(data).digest()
    encoded = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    return f"{name},sha256={encoded},{len(data)}"


def _as_file(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
