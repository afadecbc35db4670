"""Throwaway PostgreSQL and MariaDB servers on loopback, for the tests and the benchmark."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import sqlalchemy as sa

PASSWORD = "s3cret-of-the-test"


def _program(name):
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    return shutil.which(name, path=os.pathsep.join(folders))


def engine(url):
    """Each statement commits, and no connection is kept."""
    url = url.replace("postgresql:", "postgresql+psycopg:").replace("mysql:", "mysql+pymysql:")
    return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")


def execute(url, *statements):
    """Returns the rows of the last one. Names are in double quotes, for MariaDB too."""
    with engine(url).connect() as connection, contextlib.closing(connection.connection.cursor()) as cursor:
        if url.startswith("mysql"):
            cursor.execute("SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')")
        for statement in statements:
            cursor.execute(statement)
        return [tuple(row) for row in cursor.fetchall()] if cursor.description else []


class Server:
    """Unless it `is_durable`, it does not wait for the disk."""

    def __init__(self, is_durable=False):
        self.is_durable = is_durable
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        # Neither server runs as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    @classmethod
    def is_installed(cls):
        return all(map(_program, cls.programs))

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="database-test-"))
        self._process = None
        try:
            if self._user:
                shutil.chown(self.folder, self._user)
            command = [_program(self.programs[0]), *self._setup()]
            subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self.folder)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with open(self.folder / "log", "ab") as log:
            command = [_program(self.programs[1]), *self._options()]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, user=self._user, cwd=self.folder)
        deadline = time.monotonic() + 90
        while True:
            try:
                return execute(self.url(), "SELECT 1")
            except sa.exc.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, (self.folder / "log").read_text()
                time.sleep(0.05)

    def crash(self):
        if self._process:
            self._process.send_signal(self.crash_signal)
            self._process.wait()

    def url(self, database=None, user="tester", password=PASSWORD):
        return f"{self.scheme}://{user}:{password}@127.0.0.1:{self.port}/{database or self.own_database}"

    def new_database(self):
        execute(self.url(), f"CREATE DATABASE {(name := f'd{uuid.uuid4().hex[:12]}')}")
        return self.url(name)


class Postgresql(Server):
    scheme, programs, own_database, crash_signal = "postgresql", ("initdb", "postgres"), "postgres", 3

    def _setup(self):
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = "-D data -U tester --pwfile password -A md5 -E UTF8 --locale C --no-sync"
        return options.split()

    def _options(self):
        # Far from UTC, so that a timestamp that depends on the server's zone shows.
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder} -c timezone=Asia/Kathmandu"
        return [*options.split(), *([] if self.is_durable else ["-F"])]

    def new_user(self, name):
        execute(self.url(), f"CREATE USER {name} PASSWORD '{PASSWORD}'")

    def close_connections(self, database):
        query = f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{database}'"
        return len(execute(self.url(), query))


class Mariadb(Server):
    scheme, programs, own_database, crash_signal = "mysql", ("mariadb-install-db", "mariadbd"), "mysql", 9

    def _setup(self):
        (self.folder / "users.sql").write_text(
            f"DELETE FROM mysql.global_priv WHERE user = '';\nFLUSH PRIVILEGES;\n"
            f"GRANT ALL ON *.* TO tester@'%' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        (self.folder / "users.sql").chmod(0o644)
        return [*self._places(), "--skip-test-db"]

    def _places(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", "--skip-name-resolve"]

    def _options(self):
        # With no strict mode, as on many old servers, the server itself would cut and round in silence.
        options = f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket --sql-mode="
        options += f" --init-file={self.folder}/users.sql --default-time-zone=+05:45"
        hasty = ["--innodb-flush-log-at-trx-commit=2", "--debug-no-sync"]
        return [*self._places(), *options.split(), *([] if self.is_durable else hasty)]

    def new_user(self, name):
        execute(self.url(), f"CREATE USER {name}@'%' IDENTIFIED BY '{PASSWORD}'")

    def close_connections(self, database):
        found = execute(self.url(), f"SELECT id FROM information_schema.processlist WHERE db = '{database}'")
        execute(self.url(), "SELECT 1", *(f"KILL {number}" for (number,) in found))
        return len(found)
