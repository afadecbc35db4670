"""Imports a go-etl job: each SQL writer becomes a disabled Database target. It connects to nothing and runs nothing."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from admin_gui.actions.go_etl.job_urls import TRANSLATIONS
from admin_gui.actions.go_etl.job_writer import Section, Writer
from admin_gui.actions.settings import entries
from admin_gui.actions.settings.editing import store
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.references import REFERENCE
from admin_gui.model.standard_settings import DESCRIPTION, ENABLED, FILES
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 4 * 2**20
MAX_WRITERS = 200


class Note(NamedTuple):
    """Something that was left out or changed."""

    where: str
    what: str


class Imported(NamedTuple):
    names: list[str]
    notes: list[Note]


def import_job(setup: LoadedEnvironment, path: Path) -> Imported:
    """All of its targets are added, or none."""
    writers, notes = _read(path)
    names: list[str] = []
    own_notes = []
    with editing(setup, f"Import {_label(path.name)}") as (change, setup):
        database = entries.find_type(setup, "target", "Built-in:Database")
        for writer in writers:
            name = change.now().free_name(
                _label(writer.settings.get("table", "")) or _label(path.stem) or "Job"
            )
            change.document.add(entry := entries.new_entry(setup, database, name))
            standard = {ENABLED.key: "false", DESCRIPTION.key: f"Imported from {_label(path.name)}"}
            store(change, setup, entry, {**standard, **writer.settings})
            names.append(name)
            own_notes += [
                Note(f"{name}, {_label(key).lstrip('@')}", what) for key, what in writer.notes
            ]
    return Imported(names, own_notes + notes)


def _label(text: object) -> str:
    """The job's text, fit for a name or a note."""
    return "".join(filter(str.isprintable, REFERENCE.sub("", str(text))))[:60].strip()


def _read(path: Path) -> tuple[list[Writer], list[Note]]:
    top = Section(_decoded(path))
    job = top.section("job")
    content = job.take("content")
    if not isinstance(content, list) or not content:
        raise AdminError(f'{path} is not a go-etl job: it has no list "content" under "job".')
    if len(content) > MAX_WRITERS:
        raise AdminError(f"{path} has more than the limit of {MAX_WRITERS} writers. Split it.")
    writers, notes, others = [], [], []
    for number, part in enumerate(map(Section, content), 1):
        place = f" {number}" if len(content) > 1 else ""
        writer = part.section("writer")
        kind = _label(writer.take("name") or "none").lower()
        if kind not in TRANSLATIONS:
            others.append(kind)
            notes.append(
                Note(f"writer{place}", f"Left out. The Database target cannot stand in for {kind}.")
            )
            continue
        reader = part.section("reader")
        read_table = reader.section("parameter").section("connection").section("table").take("name")
        writers.append(Writer(kind, writer.section("parameter"), read_table))
        if reader_name := reader.take("name"):
            advice = "Events come from the environment's sources"
            if file := writers[-1].settings.get(FILES.key):
                advice += f', and the target takes those of the file "{_label(file)}" alone'
            notes.append(Note(f"reader{place}", f"{_label(reader_name)} is left out. {advice}."))
        notes += [Note(f"{_label(key)}{place}", "Left out.") for key in part.rest()]
    if not writers:
        known = ", ".join(TRANSLATIONS)
        raise AdminError(
            f"{path} has no writer that can be imported ({known}). It has: {', '.join(others)}."
        )
    settings = [*(f"job.{key}" for key in job.rest()), *top.rest()]
    return writers, notes + [
        Note(_label(key), "Left out. These are go-etl's own settings.") for key in settings
    ]


def _decoded(path: Path) -> Any:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise AdminError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
        return json.loads(data, parse_int=str, parse_float=str, strict=False)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise AdminError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None
    except UnicodeDecodeError as error:
        raise AdminError(
            f"{path}: byte {error.start + 1} is not UTF-8. Save it as UTF-8."
        ) from None
    except RecursionError:
        raise AdminError(f"{path} nests too deeply to be a go-etl job.") from None
