"""Holds the one connection to the database, and puts its errors into the operator's words."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

import sqlalchemy as sa

from admin_gui.builtin.database.connecting.url import DatabaseAddress
from admin_gui.builtin.database.dialects.base import Cause, PlainLoginGuard
from admin_gui.sdk import AdminError, LoginRefused

_QUICK_SECONDS = 5.0
_LONGEST_DRIVER_MESSAGE = 600


class DatabaseFailure(AdminError):
    """Explains what the database or its driver raised, with the `cause` if that is known."""

    def __init__(self, message: str, cause: Cause | None) -> None:
        super().__init__(message)
        self.cause = cause


class DatabaseLoginRefused(DatabaseFailure, LoginRefused):
    """Says that a login failed, which the adapter then repeats only rarely."""


class JoinableWork(Protocol):
    """Work on the connection that costs less when several pieces are done as one."""

    def take_in(self, later: Any) -> bool:
        """Makes later work a part of this, if it can. Returns whether it has."""

    def run(self, connection: sa.Connection) -> None:
        """Does the work."""


class DatabaseConnection:
    """Connects when the database is first needed, and keeps one transaction at a time."""

    def __init__(self, address: DatabaseAddress, *, checking: bool, guard: PlainLoginGuard) -> None:
        address.load_driver()
        self.address = address
        self.guard = guard
        self._engine = _make_engine(address)
        self.dialect = address.dialect(self._engine.dialect)
        self.dialect.prepare(self._engine, checking=checking)
        sa.event.listen(self._engine, "do_connect", self._log_in)
        self._driver = self._engine.dialect.loaded_dbapi
        #: What a statement may raise.
        self.errors: tuple[type[Exception], ...] = (sa.exc.DBAPIError, self._driver.Error)
        self._connection: sa.Connection | None = None
        self._is_writing = False
        self._thread = ThreadPoolExecutor(1, "database")
        self._background_work: Future[None] | None = None
        #: What follows the work in the background.
        self._next_work: JoinableWork | None = None
        #: Whether the last work was quick. Slow work is not joined, or it could pass a time limit.
        self._is_quick = False

    # Connecting

    @property
    def connection(self) -> sa.Connection:
        """Gives the connection, in a transaction and with no work under way."""
        self.wait()
        return self._open_transaction()

    def _open_transaction(self) -> sa.Connection:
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
            raise self.failure(error, is_connecting=True) from None

    def connection_failure(self) -> DatabaseFailure | None:
        """Connects, or returns why that fails."""
        self.wait()
        try:
            self._open_transaction()
        except DatabaseFailure as failure:
            return failure
        return None

    def close(self) -> None:
        """Ends any statement that runs, rolls back and disconnects."""
        if self._is_busy and self._connection:
            with contextlib.suppress(*self.errors):
                self.dialect.cancel(self._connection.connection.driver_connection)
        self._thread.shutdown()
        self._background_work = None
        self.release()
        self._engine.dispose()

    # Transactions

    def begin_writing(self) -> None:
        """Ends any transaction. The next one takes the locks for writing."""
        self.release()
        self._is_writing = True

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Runs its block in a transaction that takes no lock for writing."""
        was_writing = self._is_writing
        self._is_writing = False
        try:
            with self.explaining_errors():
                yield
        finally:
            self._is_writing = was_writing
            self.release()

    def commit(self) -> None:
        """Commits, and keeps the connection with whatever a script has set on it."""
        self.connection.commit()

    def release(self) -> None:
        """Rolls back what is not committed, and gives the connection back to the pool."""
        self._next_work = None
        connection = self._connection
        if connection is None:
            return
        self._connection = None
        try:
            connection.rollback()
        except self.errors:
            connection.invalidate()
        connection.close()

    # Statements

    def run(self, statement: str) -> None:
        """Runs a statement within the transaction."""
        self.dialect.run(self.connection, statement)

    def run_untransacted(self, statement: str) -> None:
        """Ends the transaction, and runs a statement that allows none."""
        self.release()
        with self._connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            self.dialect.run(connection, statement)

    def run_in_background(self, work: Callable[[sa.Connection], None]) -> None:
        """Does the work, in a thread where that pays. The next use of `connection` waits for it."""
        if self.dialect.overlaps:
            self._background_work = self._thread.submit(work, self.connection)
        else:
            work(self.connection)

    def run_soon(self, work: JoinableWork) -> None:
        """Does as `run_in_background`. While the server is busy, it joins the work that waits.

        The thread must wait for the interpreter at each exchange with the server, so few large
        exchanges keep both busier than many small ones.
        """
        is_joined = self._is_quick and self._next_work and self._next_work.take_in(work)
        if not is_joined:
            self._begin_next_work()
            self._next_work = work
        if not self._is_busy:
            self._begin_next_work()

    @property
    def _is_busy(self) -> bool:
        return self._background_work is not None and not self._background_work.done()

    def _begin_next_work(self) -> None:
        work = self._next_work
        self._next_work = None
        if work:
            self.run_in_background(partial(self._run_timed, work))

    def _run_timed(self, work: JoinableWork, connection: sa.Connection) -> None:
        began = time.monotonic()
        work.run(connection)
        self._is_quick = time.monotonic() - began < _QUICK_SECONDS

    def wait(self) -> None:
        """Waits for the work in the background, and raises what it raised."""
        self._begin_next_work()
        work = self._background_work
        if work is None:
            return
        work.exception()  # if this wait is interrupted, `close` must still find the work
        self._background_work = None
        work.result()

    # Errors

    @contextlib.contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turns the driver's errors in its block into a `DatabaseFailure`."""
        try:
            yield
        except self.errors as error:
            raise self.failure(error) from None

    def driver_message(self, error: BaseException) -> str:
        """Returns the driver's own message, on one line, without the statement and its values."""
        message = " ".join(str(_driver_error(error)).split())[:_LONGEST_DRIVER_MESSAGE]
        return f"{message} {self.dialect.advice(message)}".rstrip()

    def failure(self, error: BaseException, *, is_connecting: bool = False) -> DatabaseFailure:
        """Returns an error that says what the operator has to mend."""
        cause = self._cause(error, is_connecting)
        explanation = self._explanation(cause, is_connecting)
        message = f"{explanation} The driver says: {self.driver_message(error)}"
        if cause is Cause.PASSWORD:
            return DatabaseLoginRefused(message, cause)
        return DatabaseFailure(message, cause)

    def is_about_values(self, error: BaseException) -> bool:
        """Tells whether a constraint or a column has refused the values of a row."""
        return isinstance(
            _driver_error(error), self._driver.IntegrityError | self._driver.DataError
        )

    def _cause(self, error: BaseException, is_connecting: bool) -> Cause | None:
        # An error about a row may quote a value, whose words must not pass for a cause.
        if self.is_about_values(error):
            return None
        cause = self.dialect.cause(self.driver_message(error))
        if cause is None or (cause in (Cause.TLS, Cause.PASSWORD) and not is_connecting):
            return None
        return Cause(cause)

    def _explanation(self, cause: Cause | None, is_connecting: bool) -> str:
        address = self.address
        if address.file:
            verb = "open" if is_connecting else "write to"
            return f"Cannot {verb} the SQLite file {address.file}."
        server = address.server
        user = f'the user "{address.url.username or ""}"'
        name = address.url.database or ""
        match cause:
            case Cause.HOST:
                return (
                    f"The host {server} does not answer. "
                    "Check its name and port, and that the server runs."
                )
            case Cause.TLS:
                return (
                    f"No secure connection to {server} can be made. "
                    "Check the server's certificate and the TLS options in the URL."
                )
            case Cause.PASSWORD:
                return f"{server} refuses the login of {user}. Check the user name and password."
            case Cause.DATABASE:
                return f'{server} has no database "{name}". Check its name in the URL.'
            case Cause.RIGHT:
                return f'A right is missing for {user} in "{name}". Have it granted.'
        verb = "connect to" if is_connecting else "write to"
        return f"Cannot {verb} {self.dialect.title} at {server}."


def _make_engine(address: DatabaseAddress) -> sa.Engine:
    defaults = address.dialect.connect_arguments
    arguments = {key: value for key, value in defaults.items() if key not in address.url.query}
    try:
        # The ping before each transaction replaces a connection that the server has closed.
        return sa.create_engine(
            address.url, connect_args=arguments, pool_pre_ping=True, pool_size=1
        )
    except (sa.exc.ArgumentError, ValueError, TypeError) as error:
        raise AdminError(f"The URL has an option that the driver does not take: {error}") from None


def _driver_error(error: BaseException) -> BaseException:
    """Returns the driver's own error, which SQLAlchemy may have wrapped."""
    return getattr(error, "orig", None) or error
