"""A stand-in for a DB2 server, which answers IBM's real client on loopback and keeps its tables in
SQLite.

It knows the statements that the Database target sends. Its rules are those that IBM documents for a
new database: pages of 4 KB, and a user who is no administrator. It proves what the client does, and
not what DB2 does.
"""

import contextlib
import socket
import socketserver
import struct
import threading

from tests.builtin.database.db2_server import drda, formats
from tests.builtin.database.db2_server.data_types import SqlError
from tests.builtin.database.db2_server.drda import Code
from tests.builtin.database.db2_server.session import Session

DATABASE = "HR"
USER = "loader"
PASSWORD = "hunter2"
_PLATFORM = "QDB2/LINUXX8664"
_LEVELS = {Code.AGENT: 7, Code.SQLAM: 7, Code.RDB: 7, Code.SECMGR: 7, Code.CMNTCPIP: 5}
_USER_AND_PASSWORD = 3
_WRONG_PASSWORD = b"\x0f"
_TRUE = b"\xf1"
_INFORMATION = drda.number(Code.SVRCOD, 0)
_WARNING = drda.number(Code.SVRCOD, 4)
_ERROR = drda.number(Code.SVRCOD, 8)
_NO_ROW = (100, "02000")


class HangUp(Exception):
    """Raised by `Db2Server.before_statement` to cut the connection, as a crash would."""


class Db2Server(socketserver.ThreadingTCPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Conversation)
        self.file = folder / "db2.sqlite"
        self.url = f"db2://127.0.0.1:{self.server_address[1]}/{DATABASE}"
        #: What PUBLIC holds in a new database.
        self.authorities = {"CREATETAB", "IMPLICIT_SCHEMA"}
        #: Each statement that was run, once for each set of parameters.
        self.statements = []
        #: Called with each statement. It may raise SqlError or HangUp.
        self.before_statement = lambda sql: None
        #: Gives the SQLCODE and SQLSTATE with which a statement succeeds, if not the usual ones.
        self.warning_for = lambda sql: None
        #: Whether a REORG fails, after it has committed what came before.
        self.interrupts_reorg = False
        #: The passwords that have arrived readable.
        self.passwords = []
        self.clients = []
        self.faults = []
        with self.administrator() as session:
            session.catalog.make()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        for client in self.clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        self.server_close()
        if self.faults:
            raise self.faults[0]

    @contextlib.contextmanager
    def administrator(self):
        """A session with every right, whose work is committed."""
        with contextlib.closing(Session(self.file, USER.upper(), {"DBADM"})) as session:
            yield session
            session.commit()

    def sql(self, *statements):
        """Runs statements as the administrator, and gives the rows of the last."""
        with self.administrator() as session:
            results = [session.execute(each, []) for each in statements]
        return results[-1].rows


class _Conversation(socketserver.StreamRequestHandler):
    """Answers one connection."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.clients.append(self.request)
        self._session = Session(self.server.file, USER.upper(), self.server.authorities)
        # The prepared statement and the rows yet to be sent, by section of a package.
        self._statements = {}
        self._cursors = {}
        try:
            while requests := drda.read_chain(self.rfile):
                messages = [
                    (each.correlator, *message)
                    for each in requests
                    for message in self._answer(each)
                ]
                self.wfile.write(drda.framed(messages))
        except (HangUp, ConnectionError):
            pass
        except Exception as fault:
            self.server.faults.append(fault)
        finally:
            self._session.close()

    def _answer(self, request):
        handlers = {
            Code.EXCSAT: self._exchange_attributes,
            Code.ACCSEC: self._agree_on_security,
            Code.SECCHK: self._check_login,
            Code.ACCRDB: self._open_database,
            Code.EXCSQLSET: self._acknowledge,
            Code.PRPSQLSTT: self._prepare,
            Code.DSCSQLSTT: self._describe,
            Code.EXCSQLIMM: self._execute_at_once,
            Code.EXCSQLSTT: self._execute,
            Code.OPNQRY: self._open_query,
            Code.CNTQRY: self._continue_query,
            Code.CLSQRY: self._acknowledge,
            Code.RDBCMM: self._commit,
            Code.RDBRLLBCK: self._roll_back,
            Code.DISCONNECT: self._roll_back,
        }
        try:
            return handlers[request.code](request)
        except SqlError as error:
            outcome = _outcome(error.code, error.state, error.tokens)
            if request.code == Code.OPNQRY:
                return [
                    drda.reply(Code.OPNQFLRM, _ERROR, drda.text(Code.RDBNAM, DATABASE.ljust(18))),
                    outcome,
                ]
            return [outcome]

    def _acknowledge(self, request):
        return [_outcome()]

    # Connecting

    def _exchange_attributes(self, request):
        asked = struct.iter_unpack(">HH", request.parameters.get(Code.MGRLVLLS, b""))
        levels = [struct.pack(">HH", manager, _LEVELS.get(manager, 0)) for manager, _ in asked]
        attributes = [
            drda.text(Code.EXTNAM, "stand-in"),
            drda.item(Code.MGRLVLLS, *levels),
            drda.text(Code.SRVCLSNM, _PLATFORM),
            drda.text(Code.SRVNAM, "stand-in"),
            drda.text(Code.SRVRLSLV, formats.PRODUCT),
        ]
        return [drda.reply(Code.EXCSATRD, *attributes)]

    def _agree_on_security(self, request):
        name = request.parameters[Code.RDBNAM]
        if name.decode("cp500").strip() != DATABASE:
            return [drda.reply(Code.RDBNFNRM, _ERROR, drda.item(Code.RDBNAM, name))]
        return [drda.reply(Code.ACCSECRD, drda.number(Code.SECMEC, _USER_AND_PASSWORD))]

    def _check_login(self, request):
        login = [request.parameters[each].decode("cp500") for each in (Code.USRID, Code.PASSWORD)]
        self.server.passwords.append(login[1])
        self._is_logged_in = login == [USER, PASSWORD]
        if not self._is_logged_in:
            return [drda.reply(Code.SECCHKRM, _ERROR, drda.item(Code.SECCHKCD, _WRONG_PASSWORD))]
        return [drda.reply(Code.SECCHKRM, _INFORMATION, drda.item(Code.SECCHKCD, b"\0"))]

    def _open_database(self, request):
        if not self._is_logged_in:
            return []
        code_pages = {Code.CCSIDSBC: 1208, Code.CCSIDDBC: 1200, Code.CCSIDMBC: 1208}
        attributes = [
            drda.text(Code.PRDID, formats.PRODUCT),
            drda.text(Code.TYPDEFNAM, "QTDSQLX86"),
            drda.item(Code.TYPDEFOVR, *(drda.number(*each) for each in code_pages.items())),
        ]
        tokens = ["1", "1208", USER.upper(), DATABASE, _PLATFORM, "1", "1", "0", "1208", "0", ""]
        return [drda.reply(Code.ACCRDBRM, _INFORMATION, *attributes), _outcome(tokens=tokens)]

    # Statements

    def _prepare(self, request):
        self._statements[request.parameters[Code.PKGNAMCSN]] = _statement_in(request)
        if request.parameters.get(Code.RTNSQLDA) == _TRUE:
            return self._describe(request)
        return [_outcome()]

    def _prepared(self, request):
        """The stand-in has none of the packages of static SQL that come with DB2."""
        section = request.parameters[Code.PKGNAMCSN]
        if section not in self._statements:
            raise SqlError(-805, "51002", section[18:54].decode())
        return self._statements[section]

    def _describe(self, request):
        sql = self._prepared(request)
        asks_for_input = request.parameters.get(Code.TYPSQLDA, b"\0")[0] & 1
        if asks_for_input:
            columns = [
                (str(number), kind)
                for number, kind in enumerate(self._session.parameter_types(sql), 1)
            ]
        else:
            columns = self._result_columns(sql)
        return [drda.data(Code.SQLDARD, formats.sqlca(), formats.sqlda(columns))]

    def _result_columns(self, sql):
        return [(name, formats.as_result(kind)) for name, kind in self._session.result_columns(sql)]

    def _run(self, sql, values):
        self.server.before_statement(sql)
        self.server.statements.append(sql)
        if "REORG TABLE" in sql and self.server.interrupts_reorg:
            self._session.commit()
            raise SqlError(-952, "57014")
        return self._session.execute(sql, values)

    def _execute_at_once(self, request):
        self._prepare(request)
        return self._execute(request)

    def _execute(self, request):
        sql = self._prepared(request)
        counts = [self._run(sql, values).count for values in formats.parameter_rows(request)]
        if set(counts) == {0}:
            return [_outcome(*_NO_ROW)]
        warning = self.server.warning_for(sql) or ()
        return [_outcome(*warning, rows=sum(filter(None, counts)))]

    def _open_query(self, request):
        section = request.parameters[Code.PKGNAMCSN]
        sql = self._prepared(request)
        kinds = [kind for _, kind in self._result_columns(sql)]
        (values,) = formats.parameter_rows(request)
        self._cursors[section] = iter(
            [formats.row(kinds, each) for each in self._run(sql, values).rows]
        )
        attributes = [
            drda.number(Code.QRYPRCTYP, Code.LMTBLKPRC),
            drda.item(Code.SQLCSRHLD, _TRUE),
            drda.item(Code.QRYATTUPD, b"\1"),
            drda.item(Code.QRYINSID, section[-2:].rjust(8, b"\0")),
        ]
        return [
            drda.reply(Code.OPNQRYRM, _INFORMATION, *attributes),
            drda.data(Code.QRYDSC, formats.row_descriptor(kinds)),
            *self._continue_query(request),
        ]

    def _continue_query(self, request):
        """Sends one row at a time."""
        row = next(self._cursors[request.parameters[Code.PKGNAMCSN]], None)
        if row is None:
            return [drda.reply(Code.ENDQRYRM, _WARNING), _outcome(*_NO_ROW)]
        return [drda.data(Code.QRYDTA, row)]

    def _commit(self, request):
        self._session.commit()
        return [drda.reply(Code.ENDUOWRM, _WARNING, drda.item(Code.UOWDSP, b"\1")), _outcome()]

    def _roll_back(self, request):
        self._session.roll_back()
        return [drda.reply(Code.ENDUOWRM, _WARNING, drda.item(Code.UOWDSP, b"\2")), _outcome()]


def _outcome(code=0, state="00000", tokens=(), rows=0):
    return drda.data(Code.SQLCARD, formats.sqlca(code, state, tokens, rows))


def _statement_in(request):
    (content,) = request.contents(Code.SQLSTT)
    return content[5:-1].decode()  # between an indicator with a length, and another indicator
