"""Turns one SQL writer of a go-etl job into the settings of a Database target."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from admin_gui.actions.go_etl.job_urls import TRANSLATIONS
from admin_gui.model.references import REFERENCE, Verbatim
from admin_gui.model.standard_settings import FILES
from admin_gui.sdk.errors import InvalidValue

_MICROSECONDS = {
    "h": 3600 * 10**6,
    "m": 60 * 10**6,
    "s": 10**6,
    "ms": 1000,
    "us": 1,
    "µs": 1,
    "μs": 1,
}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?(h|ms|m|s|us|µs|μs)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Section:
    """An object of the job. Its keys are taken in any letter case, as go-etl takes them."""

    def __init__(self, value: object) -> None:
        self._left = (
            {key.casefold(): (key, each) for key, each in value.items()}
            if isinstance(value, dict)
            else {}
        )

    def take(self, key: str) -> Any:
        return self._left.pop(key.casefold(), (key, None))[1]

    def section(self, key: str) -> Section:
        """What is no object stays among the `rest`."""
        return Section(
            self.take(key)
            if isinstance(self._left.get(key.casefold(), (key, None))[1], dict)
            else None
        )

    def rest(self) -> list[str]:
        """The keys that hold something and have not been taken."""
        return [key for key, value in self._left.values() if value not in (None, "", [], {})]


class Writer:
    """A note names a key and never quotes a value, which may be a secret."""

    def __init__(self, kind: str, parameters: Section, read_table: object = None) -> None:
        """`read_table` is the name of the table that the job's reader reads, if it names one."""
        # An empty URL, and not the default, which is another database.
        self.settings = {"url": ""}
        self.notes: list[tuple[str, str]] = []
        connection = parameters.section("connection")
        table = connection.section("table")
        self._put("table", table.take("name"), _text)
        # MySQL calls a schema a database, and SQL Server has both.
        self._put("schema", table.take("db" if kind == "mysqlwriter" else "schema"), _text)
        self._put("username", parameters.take("username"), _text)
        self._put("password", parameters.take("password"), _text)
        database = table.take("db") if kind == "sqlserverwriter" else ""
        self._put(
            "url",
            connection.take("url") or " ",
            lambda url: self._url(kind, _text(url), _text(database or "")),
        )
        self._select_file(read_table or self.settings.get("table"))
        self._put("column", parameters.take("column"), _columns)
        self.settings |= {"writeMode": "insert", "batchSize": "1000", "batchTimeout": "1s"}
        self._put("writeMode", parameters.take("writeMode"), self._write_mode)
        self._put("batchSize", parameters.take("batchSize"), _size)
        self._put("batchTimeout", parameters.take("batchTimeout"), _duration)
        for key in ("preSql", "postSql"):
            self._put(key, parameters.take(key), _statements)
        unknown = [*parameters.rest(), *(f"connection.{key}" for key in connection.rest())]
        unknown += [f"table.{key}" for key in table.rest()]
        self.notes += [
            (key, "Left out. The Database target has no such parameter.") for key in unknown
        ]

    def _put(self, key: str, value: Any, convert: Callable[[Any], str]) -> None:
        try:
            if value is None or value in ("", []) or not (text := convert(value)):
                return
            if _NOT_XML.search(text):
                raise InvalidValue("It holds a character that cannot be saved.")
            if key != "password" and REFERENCE.search(text):
                raise InvalidValue(
                    "It holds ${secret:…} or ${env:…}, which is text in the job but not here."
                )
        except InvalidValue as error:
            self.notes.append((key, f"Left out. {error}"))
            return
        if re.search(r"\$\{.*\}", text):
            self.notes.append((key, "Its ${…} stays text, and nothing fills it in."))
        self.settings[key] = Verbatim(text) if key == "password" else text

    def _select_file(self, name: object) -> None:
        """A target takes every file unless it names one, and the job wrote the rows of one table."""
        self._put(FILES.key, name, _file_name)
        if FILES.key not in self.settings and self.settings["url"]:
            self.settings["url"] = ""
            advice = "The job names no table to take as the file. Enter Files under Delivery, and then the URL."
            self.notes.append(("url", f"Left out. {advice}"))

    def _url(self, kind: str, url: str, database: str) -> str:
        if not url.strip():
            raise InvalidValue("The writer has no connection.url.")
        address = TRANSLATIONS[kind](url.strip(), database)
        for key, value in (("username", address.username), ("password", address.password)):
            if key not in self.settings:
                self._put(key, value, _text)
        if address.dropped:
            self.notes.append(
                ("url", f"Options of go-etl's driver are left out: {', '.join(address.dropped)}.")
            )
        self.notes += [("url", note) for note in address.notes]
        return address.url

    def _write_mode(self, value: Any) -> str:
        mode = _text(value).strip().lower()
        if mode in ("replace", "upsert"):
            self.notes.append(
                ("writeMode", f"{mode} has become replicate, which also applies deletes.")
            )
            return "replicate"
        if mode not in ("insert", "copyin"):
            raise InvalidValue(
                "It is none of insert, copyIn, replace and upsert, so insert is set."
            )
        return "insert"


def _text(value: Any) -> str:
    """Numbers were read as text."""
    if not isinstance(value, str):
        raise InvalidValue("It must be text.")
    return value


def _file_name(value: Any) -> str:
    name = _text(value).strip()
    if re.search("[,;]", name):
        raise InvalidValue("The table's name would read as a list of files.")
    return name


def _texts(value: Any) -> list[str]:
    texts = [
        _text(each).strip()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]
    return [text for text in texts if text]


def _columns(value: Any) -> str:
    names = _texts(value)
    if isinstance(value, list) and any("," in name for name in names):
        raise InvalidValue("A name in it has a comma. All columns are written until you list them.")
    return ", ".join(names)


def _size(value: Any) -> str:
    if not (found := re.fullmatch(r"\s*(\d{1,12})(\.0{1,2})?\s*", _text(value), re.ASCII)):
        raise InvalidValue("It must be a whole number, so 1000 is set.")
    return str(int(found[1]) or "")


def _duration(value: Any) -> str:
    text = _text(value).strip().lower()
    if text != "0" and _DURATION.sub("", text):
        raise InvalidValue("It must be a time such as 500ms or 1m30s, so 1s is set.")
    total = int(
        sum(Decimal(number) * _MICROSECONDS[unit] for number, unit in _DURATION.findall(text))
    )
    unit = next(each for each in ("s", "ms", "us") if total % _MICROSECONDS[each] == 0)
    return f"{total // _MICROSECONDS[unit]}{unit}" if total else ""


def _statements(value: Any) -> str:
    def ended(statement: str) -> str:
        # On a line of its own where a comment would swallow it.
        is_commented = re.search("--|#", statement.rpartition("\n")[2])
        return f"{statement}\n;" if is_commented else f"{statement.removesuffix(';')};"

    return "\n".join(map(ended, _texts(value)))
