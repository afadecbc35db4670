"""What the codec carries, and what the caller makes of answers that do not fit."""

import contextlib
import threading
import typing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.model.connection import ConnectionFailure, Unreachable
from admin_gui.model.consent import NO_CONSENT
from admin_gui.model.environment_list import CopiedFolder, ListedFolder
from admin_gui.model.hosts import HostPath, Server, ServerPath
from admin_gui.model.search import Query
from admin_gui.model.status import NotAnswering
from admin_gui.model.watching import Update
from admin_gui.sdk import AdminError
from admin_gui.service import EnvironmentService, Host, Request
from admin_gui.service.marks import CallKind
from admin_gui.service.remote import carried_errors, connections, messages
from admin_gui.service.remote.call_description import describe
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.remote.proxy import RemoteCalls
from admin_gui.service.request import EnvironmentCalls
from tests.builtin.messaging.adapters import until
from tests.service import wire

PROD = Server("prod.invalid")
#: Has a search give endless progress, and then write down how it has ended.
ENDLESS_SEARCH = """
import os, pathlib
from admin_gui.actions.records import finding
def find_records(folder, query, on_progress, cancel, limit):
    while not cancel.is_set():
        on_progress(os.urandom(100_000))
    pathlib.Path("cancelled").touch()
finding.find_records = find_records
"""


def custom_classes(kind, seen):
    """Yields the classes within a type that need the codec's hooks."""
    if isinstance(kind, msgspec.inspect.CustomType):
        yield kind.cls
    elif isinstance(kind, tuple):
        for each in kind:
            yield from custom_classes(each, seen)
    elif isinstance(kind, msgspec.inspect.Type | msgspec.inspect.Field) and id(kind) not in seen:
        seen.add(id(kind))
        yield from custom_classes(msgspec.structs.astuple(kind), seen)


def test_each_remote_call_takes_and_gives_only_plain_data_and_the_hosts_paths():
    faulty = []
    for group, name in wire.every_call():
        call = describe(group, name)
        kinds = [*call.argument_types.values(), call.result_type, call.progress_type]
        found = set(custom_classes(msgspec.inspect.multi_type_info(kinds), set()))
        if call.kind != CallKind.LOCAL_ONLY and found - {HostPath}:
            faulty.append((call.name, found))
    assert faulty == []


def test_each_group_is_a_proxy_on_a_server_under_its_modules_name():
    for group, name in wire.every_call():
        service = Host().at(PROD)
        if issubclass(group, EnvironmentCalls):
            service = EnvironmentService(ServerPath(PROD, "/srv"), Request())
        proxy = getattr(service, describe(group, name).name.partition(".")[0])
        assert isinstance(proxy, RemoteCalls)
        assert getattr(proxy, name)


@given(st.text(st.characters(exclude_characters="/\\\0:", exclude_categories=[]), min_size=1))
def test_any_name_of_a_servers_file_comes_and_goes_back_whole(name):
    path = Path("/srv", name)
    arrived = Codec(PROD).decode(Codec().encode(path), HostPath)
    assert arrived.server == PROD
    assert Codec().decode(Codec(PROD).encode(arrived), HostPath) == path


def test_a_servers_path_never_becomes_one_of_this_machine():
    with pytest.raises(ProtocolError):
        Codec(PROD).decode(Codec().encode(Path("/etc/passwd")), Path)


def test_bytes_that_are_no_text_are_escaped_in_an_answer_and_refused_in_a_call():
    answer = Codec().encode(ListedFolder(Path("/a\udcff"), "b\udcff"))
    expected = ListedFolder(ServerPath(PROD, str(Path("/a\udcff"))), "b\\udcff")
    assert Codec(PROD).decode(answer, ListedFolder) == expected
    with pytest.raises(AdminError, match="not UTF-8"):
        Codec(PROD).encode("b\udcff")


@given(st.binary(), st.sampled_from([messages.FromServer, messages.Greeting, Update]))
def test_any_bytes_are_read_or_refused(data, kind):
    with contextlib.suppress(ProtocolError):
        assert isinstance(Codec(PROD).decode(data, kind), kind)


def test_endless_nesting_is_refused():
    with pytest.raises(ProtocolError):
        Codec(PROD).decode(b"\x91" * 100_000, typing.Any)


@pytest.mark.parametrize("error", [NotAnswering(7, 5), CopiedFolder("A copy.").with_command("x")])
def test_an_error_that_a_front_end_catches_arrives_whole(error):
    arrived = carried_errors.rebuilt(carried_errors.described(error))
    assert (type(arrived), arrived.args, vars(arrived)) == (type(error), error.args, vars(error))


@pytest.mark.parametrize(
    "outcome",
    [
        "Raised('SystemExit', 'x')",
        "Raised('os.system', 'x')",
        "Raised('ConsentNeeded', 'x')",
        "Returned(b'\\xa1x')",
        "17",
    ],
)
def test_an_answer_that_does_not_fit_closes_the_connection(remote, outcome):
    remote.login_script = (
        "from admin_gui.service.remote import server, messages\n"
        f"server._call_service = lambda *_: eval({outcome!r}, vars(messages))"
    )
    for _ in range(2):
        with pytest.raises(Unreachable) as raised:
            Host().at(remote.server).environments.listed()
        assert raised.value.reason == ConnectionFailure.BAD_ANSWER
    assert remote.starts == 1


class Enough(Exception):
    pass


def test_progress_waits_for_a_slow_caller_and_ends_when_that_leaves(remote):
    remote.login_script = ENDLESS_SEARCH
    connection = connections.connect(remote.server)
    folder = connection.codec.encode(remote.path(remote.home))
    arguments = {"query": connection.codec.encode(Query())}
    call = messages.Call(connection.new_number(), "search.records", folder, arguments, NO_CONSENT)
    taken = []

    def take(data):
        taken.append(len(data))
        Host().at(remote.server).environments.listed()
        assert remote.bytes_to_laptop < sum(taken) + 2 * messages.UNTAKEN_PROGRESS_BYTES
        if len(taken) == 50:
            raise Enough

    with pytest.raises(Enough):
        connection.ask(call, threading.Event(), take)
    until((remote.home / "cancelled").exists)
