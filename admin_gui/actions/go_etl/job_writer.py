"""Turns one SQL writer of a go-etl job into the settings of a Database target."""

from __future__ import annotations

import re
from collections.abc import Callable

from admin_gui.actions.go_etl import job_values
from admin_gui.actions.go_etl.job_section import JobSection
from admin_gui.actions.go_etl.job_urls import TRANSLATIONS, WriterKind
from admin_gui.actions.go_etl.job_values import as_text
from admin_gui.model.draft import NOT_IN_XML
from admin_gui.model.imported_job import ImportNote
from admin_gui.model.references import REFERENCE, Verbatim
from admin_gui.model.standard_settings import FILES
from admin_gui.sdk.errors import InvalidValue

#: go-etl's defaults, where they are not the Database target's.
_DEFAULTS = {"writeMode": "insert", "batchSize": "1000", "batchTimeout": "1s"}
_PLACEHOLDER = re.compile(r"\$\{.*\}")


class TranslatedWriter:
    """Holds the settings that a writer becomes, and notes on what was left out or changed.

    A note names a key and never quotes a value, which may be a secret.
    """

    def __init__(self, kind: WriterKind, parameters: JobSection, read_table: object = None) -> None:
        """`read_table` is the name of the table that the job's reader reads, if it names one."""
        self._kind = kind
        self.settings = {"url": ""}
        self.notes: list[ImportNote] = []
        connection = parameters.section("connection")
        table = connection.section("table")
        self._take_destination(parameters, connection, table)
        self._select_file(read_table or self.settings.get("table"))
        self._take_way_of_writing(parameters)

        unread = parameters.unread_keys()
        unread += [f"connection.{key}" for key in connection.unread_keys()]
        unread += [f"table.{key}" for key in table.unread_keys()]
        for key in unread:
            self._note(key, "Left out. The Database target has no such parameter.")

    def _take_destination(
        self, parameters: JobSection, connection: JobSection, table: JobSection
    ) -> None:
        # MySQL calls a schema a database, and SQL Server has both.
        schema_key = "db" if self._kind == WriterKind.MYSQL else "schema"
        database = table.take("db") if self._kind == WriterKind.SQL_SERVER else None
        self._put("table", table.take("name"))
        self._put("schema", table.take(schema_key))
        self._put("username", parameters.take("username"))
        self._put("password", parameters.take("password"))
        url = connection.take("url")
        if url:
            self._put("url", url, lambda given: self._as_url(given, database or ""))
        else:
            self._note("url", "Left out. The writer has no connection.url.")

    def _select_file(self, name: object) -> None:
        # A target takes every file unless it names one, and the job wrote the rows of one table.
        self._put(FILES.key, name, job_values.as_file_name)
        if FILES.key not in self.settings and self.settings["url"]:
            self.settings["url"] = ""
            self._note(
                "url",
                "Left out. The job names no table to take as the file. "
                "Enter Files under Delivery, and then the URL.",
            )

    def _take_way_of_writing(self, parameters: JobSection) -> None:
        self._put("column", parameters.take("column"), job_values.as_columns)
        self.settings.update(_DEFAULTS)
        self._put("writeMode", parameters.take("writeMode"), self._as_write_mode)
        self._put("batchSize", parameters.take("batchSize"), job_values.as_batch_size)
        self._put("batchTimeout", parameters.take("batchTimeout"), job_values.as_duration)
        self._put("preSql", parameters.take("preSql"), job_values.as_statements)
        self._put("postSql", parameters.take("postSql"), job_values.as_statements)

    def _put(self, key: str, value: object, convert: Callable[[object], str] = as_text) -> None:
        """Sets a setting to a value of the job, or notes why it cannot be."""
        if value in (None, "", []):
            return
        is_password = key == "password"
        try:
            text = convert(value)
            if NOT_IN_XML.search(text):
                raise InvalidValue("It holds a character that cannot be saved.")
            if REFERENCE.search(text) and not is_password:
                raise InvalidValue(
                    "It holds ${secret:…} or ${env:…}, which is text in the job but not here."
                )
        except InvalidValue as error:
            self._note(key, f"Left out. {error}")
            return
        if _PLACEHOLDER.search(text):
            self._note(key, "Its ${…} stays text, and nothing fills it in.")
        if text:
            self.settings[key] = Verbatim(text) if is_password else text

    def _note(self, key: str, text: str) -> None:
        self.notes.append(ImportNote(key, text))

    def _as_url(self, url: object, database: object) -> str:
        translated = TRANSLATIONS[self._kind](as_text(url).strip(), as_text(database))
        # The writer's own parameters go before what stood in the URL.
        if "username" not in self.settings:
            self._put("username", translated.username)
        if "password" not in self.settings:
            self._put("password", translated.password)
        if translated.dropped_options:
            names = ", ".join(translated.dropped_options)
            self._note("url", f"Options of go-etl's driver are left out: {names}.")
        for note in translated.notes:
            self._note("url", note)
        return translated.url

    def _as_write_mode(self, value: object) -> str:
        mode = as_text(value).strip().lower()
        if mode in ("insert", "copyin"):
            return "insert"
        if mode in ("replace", "upsert"):
            self._note("writeMode", f"{mode} has become replicate, which also applies deletes.")
            return "replicate"
        raise InvalidValue("It is none of insert, copyIn, replace and upsert, so insert is set.")
