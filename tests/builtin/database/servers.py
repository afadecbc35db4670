"""Throwaway PostgreSQL, MariaDB and MySQL servers on loopback, for the tests and the benchmark."""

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
from cryptography.hazmat.primitives import serialization

from tests.builtin.messaging.certificates import KEY_PASSWORD, PEM, PKCS8, make_certificates

PASSWORD = "s3cret-of-the-test"


def _program(name):
    folders = [
        os.environ.get("PATH", ""),
        "/usr/sbin",
        *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True),
    ]
    if name == "mysqld":  # elsewhere that name may be MariaDB's
        folders = [os.path.join(os.environ.get("MYSQL_PREFIX", "/opt/mysql"), "bin")]
    return shutil.which(name, path=os.pathsep.join(folders))


def engine(url):
    """Each statement commits, and no connection is kept."""
    url = url.replace("postgresql:", "postgresql+psycopg:").replace("mysql:", "mysql+pymysql:")
    # To offer TLS, the driver would read the system's authorities for each connection.
    options = {"ssl_disabled": True} if url.startswith("mysql") else {}
    return sa.create_engine(
        url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT", connect_args=options
    )


def execute(url, *statements):
    """Returns the rows of the last one. Names are in double quotes, for MariaDB too."""
    with (
        engine(url).connect() as connection,
        contextlib.closing(connection.connection.cursor()) as cursor,
    ):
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
        # None of them runs as root.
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
            self._install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _install(self):
        command = [_program(self.programs[0]), *self._setup()]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self.folder)

    def _write(self, name, text):
        """Makes a file that only the server's account can read, as PostgreSQL wants of a key."""
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o600)
        if self._user:
            shutil.chown(path, self._user)

    def _make_certificates(self):
        """Makes ca.pem, and server.pem for the name localhost with its key in plain.key."""
        make_certificates(self.folder)
        key = serialization.load_pem_private_key(
            (self.folder / "server.key").read_bytes(), KEY_PASSWORD.encode()
        )
        self._write(
            "plain.key", key.private_bytes(PEM, PKCS8, serialization.NoEncryption()).decode()
        )
        self._write("server.pem", (self.folder / "server.pem").read_text())
        self._write("ca.pem", (self.folder / "ca.pem").read_text())

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with open(self.folder / "log", "ab") as log:
            command = [_program(self.programs[1]), *self._options()]
            self._process = subprocess.Popen(
                command, stdout=log, stderr=log, user=self._user, cwd=self.folder
            )
        deadline = time.monotonic() + 90
        while True:
            try:
                return execute(self.url(), "SELECT 1")
            except sa.exc.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, self.log
                time.sleep(0.05)

    def crash(self):
        if self._process:
            self._process.send_signal(self.crash_signal)
            self._process.wait()

    def url(self, database=None, user="tester", password=PASSWORD):
        database = database or self.own_database
        return f"{self.scheme}://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"d{uuid.uuid4().hex[:12]}"
        execute(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)


class Postgresql(Server):
    scheme = "postgresql"
    programs = ("initdb", "postgres")
    own_database = "postgres"
    crash_signal = 3

    def _setup(self):
        self._write("password", PASSWORD)
        options = "-D data -U tester --pwfile password -A md5 -E UTF8 --locale C --no-sync"
        return options.split()

    def _options(self):
        # Far from UTC, so that a timestamp that depends on the server's zone shows.
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder} -c timezone=Asia/Kathmandu"
        return [
            *options.split(),
            *([] if self.is_durable else ["-F", "-c", "full_page_writes=off"]),
        ]

    def new_user(self, name):
        execute(self.url(), f"CREATE USER {name} PASSWORD '{PASSWORD}'")

    def close_connections(self, database):
        query = (
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = "
            f"'{database}'"
        )
        return len(execute(self.url(), query))


class PostgresqlWithTls(Postgresql):
    """It offers TLS, and asks the user `plain` for the password itself. The user `no_tls` may not
    use TLS.
    """

    def _install(self):
        super()._install()
        self._make_certificates()
        rules = [
            "host all plain all password",
            "hostssl all no_tls all reject",
            "host all all all md5",
        ]
        self._write("data/pg_hba.conf", "\n".join(rules))

    def _options(self):
        return [
            *super()._options(),
            "-l",
            "--ssl_cert_file=../server.pem",
            "--ssl_key_file=../plain.key",
        ]


class Pgbouncer(Server):
    """It lends one connection for each of a server's databases, to one transaction or one session
    at a time.
    """

    scheme = "postgresql"
    programs = ("pgbouncer", "pgbouncer")
    own_database = "postgres"
    crash_signal = 9

    def __init__(self, server, mode):
        super().__init__()
        self._server = server
        self._mode = mode

    def _install(self):
        self._write("users", f'"tester" "{PASSWORD}"\n')
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={self._server.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = md5",
            "auth_file = users",
            f"pool_mode = {self._mode}",
            "default_pool_size = 1",
            "server_reset_query =",
        ]
        self._write("pgbouncer.ini", "\n".join(lines) + "\n")

    def _options(self):
        return ["pgbouncer.ini"]


class Mariadb(Server):
    scheme = "mysql"
    programs = ("mariadb-install-db", "mariadbd")
    own_database = "mysql"
    crash_signal = 9

    def _setup(self):
        self._write(
            "users.sql",
            f"DELETE FROM mysql.global_priv WHERE user = '';\nFLUSH PRIVILEGES;\n"
            f"GRANT ALL ON *.* TO tester@'%' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n",
        )
        return [*self._places(), "--skip-test-db"]

    def _places(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}",
            "--skip-name-resolve",
        ]

    def _options(self):
        # With no strict mode, as on many old servers, the server itself would cut and round in
        # silence.
        options = (
            f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket --sql-mode="
        )
        options += f" --init-file={self.folder}/users.sql --default-time-zone=+05:45"
        hasty = ["--innodb-flush-log-at-trx-commit=2", "--debug-no-sync"]
        return [*self._places(), *options.split(), *([] if self.is_durable else hasty)]

    def new_user(self, name):
        execute(self.url(), f"CREATE USER {name}@'%' IDENTIFIED BY '{PASSWORD}'")

    def close_connections(self, database):
        found = execute(
            self.url(), f"SELECT id FROM information_schema.processlist WHERE db = '{database}'"
        )
        execute(self.url(), "SELECT 1", *(f"KILL {number}" for (number,) in found))
        return len(found)


class Mysql(Mariadb):
    """It offers TLS, as MySQL does by default."""

    programs = ("mysqld", "mysqld")

    def _setup(self):
        self._make_certificates()
        self._write(
            "users.sql",
            f"CREATE USER IF NOT EXISTS tester@'%' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO tester@'%' WITH GRANT OPTION;\n",
        )
        return [*self._places(), "--initialize-insecure", *self._tuning()]

    def _tuning(self):
        options = ["--skip-log-bin", "--performance-schema=OFF", "--auto-generate-certs=OFF"]
        options += ["--sha256-password-auto-generate-rsa-keys=OFF"]
        if not self.is_durable:
            options += [
                "--innodb-flush-method=nosync",
                "--innodb-doublewrite=OFF",
                "--innodb-log-writer-threads=OFF",
            ]
            options += ["--innodb-flush-log-at-trx-commit=2", "--innodb-redo-log-capacity=32M"]
        return options

    def _options(self):
        options = [option for option in super()._options() if option != "--debug-no-sync"]
        options += [f"--ssl-cert={self.folder}/server.pem", f"--ssl-key={self.folder}/plain.key"]
        return [*options, "--mysqlx=OFF", *self._tuning()]
