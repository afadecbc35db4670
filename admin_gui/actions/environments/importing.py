"""Makes a new environment from an exported one."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from admin_gui.actions.environments import lifecycle
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry, xml_file
from admin_gui.environment.document import Document
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import CONTEXT, HISTORY, LOGS, SECRETS, STATE, Environment
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Context
from admin_gui.model.references import secret_names
from admin_gui.model.transfers import Imported, ImportPreview
from admin_gui.packages import trust
from admin_gui.packages.loading.archives import MAX_BYTES, MAX_FILES
from admin_gui.sdk.errors import AdminError

_ACCEPT = "Accept Packages"
_HOLD = "Hold Them Back"
_NEVER_IMPORTED = (STATE, SECRETS, HISTORY, LOGS)
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    UnicodeDecodeError,
)

_Members = dict[PurePosixPath, zipfile.ZipInfo]


def preview(archive: Path) -> ImportPreview:
    """Tells what an archive is. Raises `AdminError` if it holds no environment."""
    with _opened(archive) as file:
        _members(file, archive)
        return ImportPreview(is_backup=f"{STATE}/" in file.namelist())


def import_archive(
    archive: Path,
    folder: Path,
    name: str | None = None,
    consent: Consent = NO_CONSENT,
    *,
    hold_packages: bool = False,
) -> Imported:
    """Makes a new environment, with every source and target disabled.

    Its packages run only if the user agrees. Otherwise each is held back until it is accepted.
    """
    folder = registry.real(folder)
    with _opened(archive) as file:
        members = _members(file, archive)
        data = file.read(members.pop(PurePosixPath(CONTEXT)))
        document = Document(data, Path(archive, CONTEXT))
        context = document.context()
        name = lifecycle.unused_name(name or lifecycle.free_name(context.name))
        lifecycle.refuse_filled_folder(folder)
        is_accepted = not hold_packages and _ask_about_packages(file, context, consent)
        document.set_attribute("", "name", name)
        lifecycle.disable_all(document)
        with lifecycle.new_folder(folder):
            for path, member in members.items():
                own_name = lifecycle.renamed_table(path.name, context.name, name)
                _extract(file, member, folder / path.with_name(own_name))
            write_file(folder / CONTEXT, document.to_bytes())
            _record_trust(folder, is_accepted)
    registry.remember(folder, name)
    secrets = _secrets_to_enter(LoadedEnvironment.load(folder))
    return Imported(folder, name, bool(context.entries), secrets)


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    """Opens an archive, and turns a failure to read it into an `AdminError`."""
    try:
        with zipfile.ZipFile(archive) as file:
            yield file
    except OSError as error:
        raise AdminError(f"Cannot read {archive}: {error.strerror or error}.") from None
    except _UNREADABLE as error:
        raise AdminError(f"{archive} cannot be read as a zip file ({error}).") from None


def _ask_about_packages(file: zipfile.ZipFile, context: Context, consent: Consent) -> bool:
    """Returns whether the archive's packages may run."""
    if not context.packages:
        return True
    titles = ", ".join(PurePosixPath(location).name for _, location in context.packages)
    archive_name = Path(file.filename or "").name
    text = f"{archive_name} has packages ({titles}). They will run as this account."
    checksums = [(member.filename, member.CRC) for member in file.infolist()]
    question = Question(text, [_ACCEPT, _HOLD], title=f"Packages in {archive_name}")
    answer = consent.require(question, (file.filename, checksums))
    return answer == _ACCEPT


def _members(file: zipfile.ZipFile, archive: Path) -> _Members:
    """Returns the environment's files, by their paths from its folder."""
    members = _safe_members(file, archive)
    # Someone may have unpacked it and zipped the folder again.
    contexts = [path for path in members if path.name == CONTEXT]
    context = min(contexts, key=lambda path: len(path.parts), default=None)
    if context is None or members[context].file_size > xml_file.MAX_BYTES:
        raise AdminError(
            f"{archive} is not an exported environment: it has no {CONTEXT} that can be read."
        )
    found = {}
    for path, member in members.items():
        if context.parent not in path.parents:
            continue
        inner = path.relative_to(context.parent)
        # Windows minds neither letter case, nor a dot or a space at the end.
        if inner.parts[0].lower().rstrip(". ") not in _NEVER_IMPORTED:
            found[inner] = member
    return found


def _safe_members(file: zipfile.ZipFile, archive: Path) -> _Members:
    """Refuses the whole archive if it is too large, or if any entry could leave the folder."""
    # `is_dir` fails for an empty name, which a damaged archive may have.
    members = [each for each in file.infolist() if not each.filename.endswith("/")]
    if len(members) > MAX_FILES or sum(each.file_size for each in members) > MAX_BYTES:
        raise AdminError(
            f"{archive} holds more than the limit of {MAX_FILES:,} files "
            f"or {MAX_BYTES // 2**20:,} MB."
        )
    found = {}
    for member in members:
        path = PurePosixPath(member.filename.replace("\\", "/"))
        unix_mode = member.external_attr >> 16
        if _could_leave_folder(path) or stat.S_ISLNK(unix_mode):
            raise AdminError(
                f'{archive} has an entry, "{member.filename}", that could leave the folder.'
            )
        found[path] = member
    return found


def _could_leave_folder(path: PurePosixPath) -> bool:
    if path.is_absolute() or not path.parts:
        return True
    return any(not part.strip(". ") or ":" in part or _is_device(part) for part in path.parts)


def _is_device(name: str) -> bool:
    """Tells whether Windows takes a name, such as NUL or COM1, for a device in any folder."""
    return os.path.abspath(name).startswith("\\\\.\\")


def _extract(file: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with file.open(member) as packed, open(path, "xb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    modified = time.mktime((*member.date_time, 0, 0, -1))
    os.utime(path, (modified, modified))


def _record_trust(folder: Path, is_accepted: bool) -> None:
    unscanned = LoadedEnvironment(Environment.load(folder), lambda package: None)
    code = unscanned.packages + unscanned.java_library
    if is_accepted:
        trust.accept(unscanned.environment, code)
    else:
        trust.distrust(folder, [unscanned.stored_location(each) for each in code])


def _secrets_to_enter(loaded: LoadedEnvironment) -> list[str]:
    environment = loaded.environment
    found = []
    for entry in environment.own_and_entries():
        parameters = loaded.view.parameters(entry)
        for key, stored in loaded.settings(entry).items():
            names = ", ".join(sorted(secret_names([stored])))
            if names:
                label = parameters[key].label if key in parameters else key
                found.append(f"{entry.name or loaded.name}: {label} ({names})")
    return found
