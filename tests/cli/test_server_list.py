"""A server's environments in the user's list, and their URLs and names in commands."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from admin_gui.cli import arguments
from admin_gui.environment import registry, server_list
from admin_gui.model.connection import ConnectionFailure
from admin_gui.model.hosts import Server, ServerPath
from admin_gui.service import Host
from admin_gui.service.remote import connections
from admin_gui.service.user_list import UserList


def listed(admin):
    return {row["name"]: row["folder"] for row in json.loads(admin("list", "--json").stdout)}


def name_of(admin, environment):
    return json.loads(admin("show", environment, "--json").stdout)["name"]


@pytest.fixture
def live(admin, remote, tmp_path):
    """The URL of an environment that is on the server, and not in the user's list."""
    url = remote.url(tmp_path / "Köln #1; $(a b)" / "Live")
    admin("init", url)
    admin("forget", "Live")
    return url


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """The working folder."""
    folder = tmp_path / "working"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_init_makes_an_environment_on_the_server_and_lists_it(admin, remote, tmp_path):
    url = remote.url(tmp_path / "Live")
    assert admin("init", url, "--demo").stdout == f'Created "Live" in {url}.\n'
    assert listed(admin) == {"Live": url}
    assert registry.listed() == {}
    assert name_of(admin, "live") == "Live"
    assert "settings.show" in remote.calls


def test_a_url_needs_no_place_in_the_list(admin, live):
    assert name_of(admin, live) == name_of(admin, f"{live}/context.xml") == "Live"
    assert listed(admin) == {}


def test_connect_lists_it_once_under_the_name_that_is_given(admin, live):
    admin("connect", live)
    assert listed(admin) == {"Live": live}
    admin("connect", live, "--name", "Production")
    admin("connect", live)
    assert listed(admin) == {"Production": live}
    assert name_of(admin, "Production") == "Live"


def test_a_link_on_the_server_leads_to_the_same_environment(admin, remote, live, tmp_path):
    (tmp_path / "link").symlink_to(ServerPath.from_url(live).text)
    link = remote.url(tmp_path / "link")
    admin("configure", link, "timeLimit=5")
    admin("connect", link)
    assert listed(admin) == {"Live": live}


def test_no_two_in_the_list_have_one_name(admin, live, tmp_path):
    admin("init", tmp_path / "Live")
    assert "already" in admin("connect", live, "--name", "live", status=1).stderr
    admin("connect", live)
    assert list(listed(admin)) == ["Live", "Live on prod.invalid"]
    taken = ("--name", "Live on prod.invalid")
    assert "already" in admin("init", tmp_path / "Other", *taken, status=1).stderr


def test_a_folder_without_an_environment_is_not_listed(admin, remote, tmp_path):
    assert "context.xml" in admin("connect", remote.url(tmp_path), status=1).stderr
    assert listed(admin) == {}


def test_a_copy_on_the_server_is_listed_once_it_has_a_name(admin, remote, live, tmp_path):
    shutil.copytree(ServerPath.from_url(live).text, tmp_path / "Copy")
    copy = remote.url(tmp_path / "Copy")
    assert "is a copy" in admin("connect", copy, status=1).stderr
    admin("rename-environment", copy, "Stage")
    assert listed(admin) == {"Stage": copy}


def test_a_clone_lies_on_its_originals_server(admin, remote, live, tmp_path):
    assert "export" in admin("clone", live, tmp_path / "Stage", status=1).stderr
    admin("clone", live, remote.url(tmp_path / "Stage"))
    assert listed(admin) == {"Stage": remote.url(tmp_path / "Stage")}


def test_the_list_is_read_and_shortened_without_the_server(admin, remote, live):
    admin("connect", live)
    remote.refuse()
    remote.cut()
    starts = remote.starts
    assert listed(admin) == {"Live": live}
    admin("forget", live)
    assert listed(admin) == {}
    assert remote.starts == starts
    assert "not in your list" in admin("forget", live, status=1).stderr


@pytest.mark.parametrize("command", ["stop", "log", "history", "list-aside", "replace-key"])
def test_a_listed_folder_that_has_gone_does_not_pass_for_a_quiet_one(admin, live, command):
    admin("connect", live)
    folder = Path(ServerPath.from_url(live).text)
    folder.rename(folder.with_name("Moved"))
    for named in ("Live", live):
        assert f"{live}, where there is no environment" in admin(command, named, status=1).stderr
    assert not folder.exists()
    admin("forget", "Live")


def test_the_window_is_given_a_listed_folder_without_its_server(admin, remote, live):
    admin("connect", live)
    remote.calls.clear()
    assert str(arguments.ENVIRONMENT_OF_WINDOW.convert("Live", None, None)) == live
    assert remote.calls == []


def test_a_copy_in_the_working_folder_is_not_taken_for_the_servers(admin, live, empty_folder):
    admin("connect", live)
    shutil.copytree(ServerPath.from_url(live).text, empty_folder / "Live")
    assert live in admin("stop", "Live", status=1).stderr
    assert live in admin("diff", "Live", live, status=1).stderr
    admin("diff", "./Live", live)


def test_the_program_is_remembered_for_every_folder_of_its_server(admin, remote, live, tmp_path):
    program = tmp_path / "our tools" / "admin"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec '{sys.executable}' -m admin_gui \"$@\"\n")
    program.chmod(0o755)
    connections.disconnect_all()
    admin("connect", live, "--program", program)
    connections.disconnect_all()
    admin("init", remote.url(tmp_path / "Other"))
    assert str(program) in remote.ssh_arguments[-1][-1]
    assert {folder.server.program for folder in server_list.listed()} == {str(program)}


def test_a_changed_connection_keeps_its_name_and_its_place(admin, remote, live, tmp_path):
    admin("connect", live, "--name", "Production")
    admin("init", remote.url(tmp_path / "Other"))
    old = ServerPath.from_url(live)
    moved = remote.other("new.invalid").path(old.text)
    UserList(Host()).connect(moved, in_place_of=old)
    other = remote.url(tmp_path / "Other")
    assert list(listed(admin).items()) == [("Production", str(moved)), ("Other", other)]


def test_the_released_list_opens_and_stays_as_it_was(admin, site, live):
    rows = [{"name": "Test", "folder": str(site.folder)}]
    released = json.dumps({"formatVersion": 1, "environments": rows}, indent=1)
    registry.path().write_text(released)
    admin("connect", live)
    assert listed(admin) == {"Test": str(site.folder), "Live": live}
    assert registry.path().read_text() == released


def test_a_damaged_list_of_servers_is_named_and_not_overwritten(admin, live):
    server_list.path().write_text('{"environments": [{"name": "A", "url": "ssh://-oX/a"}]}')
    before = server_list.path().read_bytes()
    assert str(server_list.path()) in admin("connect", live, status=1).stderr
    assert server_list.path().read_bytes() == before


def test_a_damaged_list_of_servers_leaves_a_local_folder_within_reach(admin, remote, site):
    server_list.path().write_text("{")
    assert name_of(admin, site.folder) == "Test"


@pytest.mark.parametrize(
    "url",
    [
        "prod.invalid:/srv",
        "ssh://prod.invalid",
        "ssh://-oProxyCommand=x/srv",
        "ssh://a b;$(c)/srv",
        "ssh://prod.invalid/~/Live",
    ],
)
def test_a_faulty_url_starts_no_ssh(admin, remote, url):
    admin("connect", url, status=1)
    admin("status", url, status=1)
    assert remote.starts == 0


@pytest.mark.parametrize(
    "address", ["etl@prod.invalid:Live", "prod.invalid:/srv/Live", "ssh:/prod.invalid/srv/Live"]
)
def test_a_mistyped_url_makes_no_folder_on_this_machine(admin, remote, address, empty_folder):
    assert "ssh://[user@]host" in admin("init", address, status=1).stderr
    assert list(empty_folder.iterdir()) == []


def test_a_url_is_refused_where_only_a_path_on_this_machine_will_do(admin, live, empty_folder):
    for words in (["new-target"], ["support-bundle", live], ["verify", live, "Out", "--report"]):
        assert "and no URL" in admin(*words, f"{live}/new.csv", status=2).stderr
    assert list(empty_folder.iterdir()) == []


def test_a_missing_program_tells_how_to_name_it(admin, remote):
    remote.refuse(ConnectionFailure.PROGRAM_MISSING)
    assert "--program PATH" in admin("status", remote.url("/srv/Live"), status=1).stderr


def test_what_describes_an_environment_comes_from_its_server(admin, remote, live, tmp_path):
    assert "ExecStart" in admin("service-unit", live).stdout
    assert "# TYPE" in admin("metrics", live).stdout
    admin("support-bundle", live, tmp_path / "support.zip")
    assert {"system.service_unit", "support.metrics", "support.bundle"} <= set(remote.calls)


def test_debugging_is_refused_for_a_server(admin, live):
    refusal = admin("try", live, "Audit", "sample", "--debug", status=2).stderr
    assert "on the server itself" in refusal


def test_a_local_command_imports_nothing_that_only_a_server_needs(site):
    server_list.remember(ServerPath(Server("prod.invalid"), "/srv/live"), "Live")
    command = [sys.executable, "-X", "importtime", "-m", "admin_gui", "show", "Test"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "service.remote" not in imports
    assert "service.carrying" not in imports
