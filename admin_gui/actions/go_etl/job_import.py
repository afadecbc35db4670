"""Imports a go-etl job as disabled Database targets. It connects to nothing and runs nothing."""

from __future__ import annotations

import json
from pathlib import Path

from admin_gui.actions.go_etl.job_section import JobSection
from admin_gui.actions.go_etl.job_urls import WriterKind
from admin_gui.actions.go_etl.job_writer import TranslatedWriter
from admin_gui.actions.settings import entries
from admin_gui.actions.settings.editing import store
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.entries import Kind
from admin_gui.model.imported_job import ImportedJob, ImportNote
from admin_gui.model.naming import written_key
from admin_gui.model.references import REFERENCE
from admin_gui.model.standard_settings import DESCRIPTION, ENABLED, FILES
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 4 * 2**20
MAX_WRITERS = 200
_MAX_LABEL = 60


def import_job(
    loaded: LoadedEnvironment, path: Path, *, consent: Consent = NO_CONSENT
) -> ImportedJob:
    """Adds a target for each SQL writer of a job: all of them, or none."""
    job = _TranslatedJob(path)
    file_name = _label(path.name)
    standard = {ENABLED.key: "false", DESCRIPTION.key: f"Imported from {file_name}"}
    names = []
    notes = []
    with editing(loaded, f"Import {file_name}", consent) as (change, current):
        database = entries.find_type(current, Kind.TARGET, "Built-in:Database")
        for writer in job.writers:
            table = _label(writer.settings.get("table", ""))
            name = change.now().free_name(table or _label(path.stem) or "Job")
            entry = entries.new_entry(current, database, name)
            change.document.add(entry)
            store(change, current, entry, {**standard, **writer.settings})
            names.append(name)
            for key, text in writer.notes:
                notes.append(ImportNote(f"{name}, {written_key(_label(key))}", text))
    return ImportedJob(names, notes + job.notes)


class _TranslatedJob:
    """Holds a job's SQL writers, and notes on all else in it."""

    def __init__(self, path: Path) -> None:
        self.writers: list[TranslatedWriter] = []
        self.notes: list[ImportNote] = []
        self._other_writers: list[str] = []
        document = JobSection(_read_json(path))
        job = document.section("job")
        content = job.take("content")
        if not isinstance(content, list) or not content:
            raise AdminError(f'{path} is not a go-etl job: it has no list "content" under "job".')
        if len(content) > MAX_WRITERS:
            raise AdminError(f"{path} has more than the limit of {MAX_WRITERS} writers. Split it.")

        for number, part in enumerate(content, 1):
            suffix = f" {number}" if len(content) > 1 else ""
            self._add_part(JobSection(part), suffix)
        if not self.writers:
            raise AdminError(
                f"{path} has no writer that can be imported ({', '.join(WriterKind)}). "
                f"It has: {', '.join(self._other_writers)}."
            )
        unread = [f"job.{key}" for key in job.unread_keys()] + document.unread_keys()
        for key in unread:
            self._note(_label(key), "Left out. These are go-etl's own settings.")

    def _add_part(self, part: JobSection, suffix: str) -> None:
        """Takes one reader with its writer. `suffix` tells the parts apart in a note."""
        writer = part.section("writer")
        writer_name = _label(writer.take("name") or "none").lower()
        if writer_name not in list(WriterKind):
            self._other_writers.append(writer_name)
            refusal = f"Left out. The Database target cannot stand in for {writer_name}."
            self._note(f"writer{suffix}", refusal)
            return

        reader = part.section("reader")
        read_table = reader.section("parameter").section("connection").section("table").take("name")
        kind = WriterKind(writer_name)
        translated = TranslatedWriter(kind, writer.section("parameter"), read_table)
        self.writers.append(translated)
        reader_name = reader.take("name")
        if reader_name:
            self._note(f"reader{suffix}", _note_on_reader(reader_name, translated))
        for key in part.unread_keys():
            self._note(f"{_label(key)}{suffix}", "Left out.")

    def _note(self, where: str, what: str) -> None:
        self.notes.append(ImportNote(where, what))


def _note_on_reader(reader_name: object, writer: TranslatedWriter) -> str:
    note = f"{_label(reader_name)} is left out. Events come from the environment's sources"
    file = writer.settings.get(FILES.key)
    if file:
        note += f', and the target takes those of the file "{_label(file)}" alone'
    return f"{note}."


def _label(text: object) -> str:
    """Returns a text of the job in a form that is fit for a name or a note."""
    without_references = REFERENCE.sub("", str(text))
    printable = "".join(filter(str.isprintable, without_references))
    return printable[:_MAX_LABEL].strip()


def _read_json(path: Path) -> object:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise AdminError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    try:
        return json.loads(data, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise AdminError(f"{place}: not valid JSON ({error.msg}).") from None
    except UnicodeDecodeError as error:
        cause = f"{path}: byte {error.start + 1} is not UTF-8."
        raise AdminError(f"{cause} A go-etl job is a JSON file, saved as UTF-8.") from None
    except RecursionError:
        raise AdminError(f"{path} nests too deeply to be a go-etl job.") from None
