"""A copy of a package, with the files that it loads, that belongs to one environment."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path

from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.model.naming import file_name
from admin_gui.model.packages import Package
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 512 * 2**20
MAX_FILES = 10_000


def files(package: Package, plan: CopyPlan) -> dict[str, Path]:
    """Returns the files of a package's plan, by their path from the folder that holds the package."""
    beside = Path(package.location).parent
    found = {path.relative_to(beside).as_posix(): path for path in plan.files}
    if len(found) > MAX_FILES or sum(path.stat().st_size for path in found.values()) > MAX_BYTES:
        raise AdminError(
            f"The files of {package.title} pass the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20} MB. "
            "Move it to a folder of its own, or declare fewer files."
        )
    return found


def folder_name(package: Package, contents: dict[str, Path]) -> str:
    """It differs when any file does, so a new version never overwrites the one that a restore would bring back."""
    whole = hashlib.sha256(
        repr([(name, trust.digest(path)) for name, path in contents.items()]).encode()
    )
    return f"packages/{file_name(Path(package.location).stem)[:60]}-{whole.hexdigest()[:8]}"


def copy(contents: dict[str, Path], folder: Path) -> None:
    """Whole or not at all. The files keep their times, which are their build dates."""
    if folder.exists():
        stale = {
            name: path
            for name, path in contents.items()
            if trust.digest(folder / name) != trust.digest(path)
        }
        if stale:
            raise AdminError(
                f"{folder} has been changed since it was copied there. Move it away first."
            )
        return
    aside = folder.with_name(f".{folder.name}.{os.urandom(4).hex()}")
    try:
        for name, path in contents.items():
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, aside / name)
        os.replace(aside, folder)
    except OSError as error:
        raise AdminError(f"Cannot copy the package to {folder}: {error.strerror}.") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)
