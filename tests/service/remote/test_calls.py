"""Calls on a server, through the stand-in for ssh and a real `serve --stdio`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from admin_gui.model.consent import NO_CONSENT, ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.errors import Cancelled
from admin_gui.model.log import LogFilter
from admin_gui.model.saved_settings import Assignments
from admin_gui.model.trials import TryEvents
from admin_gui.sdk import AdminError
from admin_gui.service import Host, Request
from admin_gui.service.remote import connections, messages
from tests.builtin.messaging.adapters import until


@pytest.fixture
def service(site, remote):
    return Host().environment(remote.path(site.folder))


def question_of(call):
    with pytest.raises(ConsentNeeded) as raised:
        call()
    return raised.value


def test_a_proxy_starts_no_ssh_until_it_is_called(service, remote):
    assert service.settings.view
    assert remote.starts == 0


def test_a_path_in_a_result_is_the_servers(service, site, remote):
    assert service.settings.view().folder == remote.path(site.folder)


def test_a_save_is_one_call_and_reaches_the_disk(service, site, remote):
    draft = EntryDraft(service.settings.open(site.entry()))
    draft.set("text", "from afar")
    assert service.settings.save(draft.state()).is_saved
    assert site.values()["text"] == "from afar"
    assert remote.calls == ["settings.open", "settings.save"]


def test_a_hosts_call_uses_the_servers_own_list(remote):
    folder = remote.path(remote.home / "Prod")
    Host().at(remote.server).environments.create(folder)
    assert [each.folder for each in Host().at(folder).environments.listed()] == [folder]
    assert Host().environments.listed() == []


def test_calls_at_the_same_time_share_one_ssh(service, remote):
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(lambda _: service.settings.view().name, range(16)))
    assert names == ["Test"] * 16
    assert remote.starts == 1


def test_an_error_keeps_its_words(service, site):
    with pytest.raises(AdminError) as here:
        Host().environment(site.folder).settings.rename("Nobody", "Other")
    with pytest.raises(AdminError) as there:
        service.settings.rename("Nobody", "Other")
    assert str(there.value) == str(here.value)


def test_a_question_is_answered_by_its_token(service, site, remote):
    asked = question_of(lambda: service.settings.remove("Audit"))
    agreed = Host(Request(NO_CONSENT.adding(asked.tokens[0])))
    agreed.environment(remote.path(site.folder)).settings.remove("Audit")
    assert "Audit" not in site.context.read_text()


def test_a_servers_token_answers_no_question_of_another_host(service, site, remote):
    asked = question_of(lambda: service.settings.remove("Audit"))
    agreed = Host(Request(NO_CONSENT.adding(asked.tokens[0])))
    for folder in (site.folder, remote.other("b.invalid").path(site.folder)):
        with pytest.raises(ConsentNeeded):
            agreed.environment(folder).settings.remove("Audit")


def test_progress_comes_on_the_calling_thread_before_the_result(site, remote):
    seen = []
    request = Request(on_progress=lambda startup: seen.append((startup, threading.get_ident())))
    startups = Host(request).environment(remote.path(site.folder)).trials.check()
    assert seen == [(startups[0], threading.get_ident())]


def test_a_waiting_call_holds_up_no_other_and_can_be_cancelled(service, site, remote):
    request = Request()
    observing = Host(request).environment(remote.path(site.folder)).observing
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(observing.log_after, None, LogFilter(), 1, wait=True)
        until(lambda: remote.calls)
        assert service.settings.view().name == "Test"
        request.cancel.set()
        assert isinstance(waiting.exception(), Cancelled | None)


def test_no_secret_crosses(service, site, remote, monkeypatch):
    site.save({"password": "hunter2"})
    site.type_in("</Target>", '<Parameter name="token" value="hunter3"/></Target>')
    arrived = []
    read = messages.read
    monkeypatch.setattr(
        messages, "read", lambda data, kind: arrived.append(bytes(data)) or read(data, kind)
    )
    settings = service.settings
    for call in (settings.view, settings.show, settings.context_text, service.trials.check):
        call()
    settings.save(EntryDraft(settings.open(settings.view().entry("Audit"))).state())
    service.versions.snapshot()
    service.transfers.pack(["Audit"])
    assert b"Audit" in b"".join(arrived)
    assert b"hunter" not in b"".join(arrived)


def test_a_path_of_another_host_is_not_sent(site, remote):
    for folder in (site.folder, remote.other("b.invalid").path(site.folder)):
        with pytest.raises(AdminError, match="is not on prod"):
            Host().at(remote.server).environments.add(folder)
    assert remote.starts == 0


def test_a_local_call_is_refused_without_connecting(service, remote):
    with pytest.raises(AdminError, match="only on this machine"):
        service.trials.debug_events("Audit", TryEvents.named("sample"))
    assert remote.starts == 0


@pytest.mark.parametrize(
    "name",
    [
        "settings._load",
        "settings.__init__",
        "settings.view.__globals__",
        "settings",
        "request.cancel",
        "folder.unlink",
        "__class__.mro",
        "trials.debug_events",
        "system.installed_packages",
        "os.getcwd",
    ],
)
def test_the_server_answers_only_the_interfaces_calls(site, remote, name):
    connection = connections.connect(remote.server)
    folder = connection.codec.encode(remote.path(site.folder))
    call = messages.Call(connection.new_number(), name, folder, {}, NO_CONSENT)
    assert "has no call" in connection.ask(call, threading.Event(), print).message


def test_an_argument_of_the_wrong_type_is_refused(service):
    with pytest.raises(AdminError, match="takes other arguments"):
        service.settings.rename(["Audit"], "Other")


def test_an_unforeseen_error_is_told_without_its_words(service, remote):
    remote.login_script = (
        "from admin_gui.actions.settings import reading\n"
        "reading.shown_settings = lambda loaded: {}['hunter2']"
    )
    with pytest.raises(AdminError, match=r"KeyError at .*settings\.py") as raised:
        service.settings.show()
    assert "hunter2" not in str(raised.value)


def test_what_a_login_script_and_its_background_job_print_does_no_harm(service, remote):
    remote.login_script = (
        "import os, subprocess, sys\n"
        "os.write(1, b'Welcome!\\n' + bytes(range(256)) * 99)\n"
        "chatter = 'import os, time\\nwhile os.write(1, b\"mail\"): time.sleep(0.001)'\n"
        "job = subprocess.Popen([sys.executable, '-c', chatter], stdin=subprocess.DEVNULL)\n"
        "import atexit; atexit.register(job.kill)"
    )
    text = "x".join(map(str, range(2000)))
    service.settings.assign("Audit", Assignments({"text": text}))
    for _ in range(20):
        assert text in service.settings.context_text().text
    assert remote.starts == 1


def test_what_a_call_or_its_child_prints_or_reads_is_not_the_stream(service, remote):
    remote.login_script = (
        "import subprocess, sys\n"
        "from admin_gui.adapter.metrics import families\n"
        "from admin_gui.service.remote.frames import MARK\n"
        "child = f'import os; os.write(1, {MARK} * 9); os.read(0, 99)'\n"
        "families.as_text = lambda _: str(subprocess.call([sys.executable, '-c', child]))"
    )
    assert service.support.metrics() == "0"


def test_the_server_loads_no_qt_and_opens_no_port(service, remote):
    service.settings.add(Kind.TARGET, "Second", "Probe", Assignments())
    service.trials.check()
    process = psutil.Process(remote.processes[0].pid)
    assert not [each.path for each in process.memory_maps() if "Qt" in each.path]
    assert process.net_connections() == []


def test_the_server_ends_with_its_input(service, remote):
    service.settings.view()
    connections.disconnect(remote.server)
    assert remote.processes[0].wait(60) == 0
