"""The one connection to the database, its transaction, and its errors in the operator's words."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.connecting.url import DatabaseAddress
from admin_gui.builtin.database.dialects.base import Cause, PlainLoginGuard
from admin_gui.sdk import AdminError, LoginRefused


class DatabaseFailure(AdminError):
    """What the database or its driver raised. The `cause` is a `Cause`, or None."""

    def __init__(self, message: str, cause: str | None) -> None:
        super().__init__(message)
        self.cause = cause


class RefusedLogin(DatabaseFailure, LoginRefused):
    """A failure to log in, which the adapter repeats only rarely."""


class DatabaseConnection:
    def __init__(self, address: DatabaseAddress, *, checking: bool, guard: PlainLoginGuard) -> None:
        address.load_driver()
        self.address = address
        self.guard = guard
        arguments = {
            key: each
            for key, each in address.dialect.connect_arguments.items()
            if key not in address.url.query
        }
        try:
            # The ping before each transaction replaces a connection that the server has closed.
            self._engine = sa.create_engine(
                address.url, connect_args=arguments, pool_pre_ping=True, pool_size=1
            )
        except (sa.exc.ArgumentError, ValueError, TypeError) as error:
            raise AdminError(
                f"The URL has an option that the driver does not take: {error}"
            ) from None
        self.dialect = address.dialect(self._engine.dialect)
        self.dialect.prepare(self._engine, checking=checking)
        sa.event.listen(self._engine, "do_connect", self._log_in)
        #: What a statement may raise.
        self.errors: tuple[type[Exception], ...] = (
            sa.exc.DBAPIError,
            self._engine.dialect.loaded_dbapi.Error,
        )
        self._connection: sa.Connection | None = None
        self._is_writing = False
        self._thread = ThreadPoolExecutor(1, "database")
        self._job: Future[None] | None = None
        self._switch_interval = sys.getswitchinterval()

    @property
    def connection(self) -> sa.Connection:
        """In a transaction, and with no work under way."""
        if job := self._job:
            job.exception()
            self._job = None
            job.result()
        if self._connection is None:
            self._connection = self._connect().execution_options(is_writing=self._is_writing)
        if not self._connection.in_transaction():
            self._connection.begin()
        return self._connection

    def _log_in(
        self, _dialect: object, _record: object, arguments: list[Any], options: dict[str, Any]
    ) -> Any:
        return self.dialect.connect(self.address.url, arguments, options, self.guard)

    def _connect(self) -> sa.Connection:
        try:
            return self._engine.connect()
        except AdminError as error:
            raise DatabaseFailure(str(error), Cause.TLS) from None
        except Exception as error:  # drivers also raise OSError, TypeError and plain Exception here
            raise self.failure(error, "connect to") from None

    def why_unreachable(self) -> DatabaseFailure | None:
        try:
            _ = self.connection
        except DatabaseFailure as failure:
            return failure
        return None

    def begin_writing(self) -> None:
        self.end()
        self._is_writing = True

    def meanwhile(self, work: Callable[[sa.Connection], None]) -> None:
        """Does the work, in the background where that pays. The next use of `connection` waits, and raises for it."""
        if self.dialect.overlaps:
            # After each answer of the server the thread waits this long for its turn, and by default 5 ms.
            sys.setswitchinterval(0.0001)
            self._job = self._thread.submit(work, self.connection)
        else:
            work(self.connection)

    def run(self, statement: str) -> None:
        self.dialect.run(self.connection, statement)

    def run_untransacted(self, statement: str) -> None:
        self.end()
        with self._connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            self.dialect.run(connection, statement)

    def commit(self) -> None:
        """Keeps the connection, and so whatever a script has set on it."""
        self.connection.commit()

    def end(self) -> None:
        """Rolls back what is not committed."""
        connection, self._connection = self._connection, None
        if connection is not None:
            try:
                connection.rollback()
            except self.errors:
                connection.invalidate()
            connection.close()

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction that takes no lock for writing."""
        was_writing, self._is_writing = self._is_writing, False
        try:
            with self.explained():
                yield
        finally:
            self._is_writing = was_writing
            self.end()

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise self.failure(error, "write to") from None

    def words(self, error: BaseException) -> str:
        """The driver's own message, on one line, without the statement and its values."""
        message = " ".join(str(getattr(error, "orig", None) or error).split())[:600]
        return f"{message} {self.dialect.advice(message)}".rstrip()

    def _cause(self, error: BaseException, *, is_connecting: bool) -> str | None:
        """An error about a row may quote a value, whose words must not pass for a cause."""
        driver = self._engine.dialect.loaded_dbapi
        if isinstance(
            getattr(error, "orig", None) or error, (driver.IntegrityError, driver.DataError)
        ):
            return None
        cause = self.dialect.cause(self.words(error))
        if cause in (Cause.TLS, Cause.PASSWORD) and not is_connecting:
            return None
        return cause

    def failure(self, error: BaseException, attempt: str) -> DatabaseFailure:
        address = self.address
        user = f'the user "{address.url.username or ""}"'
        words = self.words(error)
        cause = self._cause(error, is_connecting=attempt == "connect to")
        if address.file:
            sentence = (
                f"Cannot {attempt.replace('connect to', 'open')} the SQLite file {address.file}."
            )
        elif cause == Cause.HOST:
            sentence = f"The host {address.server} does not answer. Check its name and port, and that the server runs."
        elif cause == Cause.TLS:
            sentence = (
                f"No secure connection to {address.server} can be made. "
                "Check the server's certificate and the TLS options in the URL."
            )
        elif cause == Cause.PASSWORD:
            sentence = (
                f"{address.server} refuses the login of {user}. Check the user name and password."
            )
        elif cause == Cause.DATABASE:
            sentence = f'{address.server} has no database "{address.url.database or ""}". Check its name in the URL.'
        elif cause == Cause.RIGHT:
            sentence = (
                f'A right is missing for {user} in "{address.url.database or ""}". Have it granted.'
            )
        else:
            sentence = f"Cannot {attempt} {self.dialect.title} at {address.server}."
        kind = RefusedLogin if cause == Cause.PASSWORD else DatabaseFailure
        return kind(f"{sentence} The driver says: {words}", cause)

    def close(self) -> None:
        if self._job and self._connection and not self._job.done():
            with contextlib.suppress(*self.errors):
                self.dialect.cancel(self._connection.connection.driver_connection)
        self._thread.shutdown()
        sys.setswitchinterval(self._switch_interval)
        self._job = None
        self.end()
        self._engine.dispose()
