"""Each command works on a server's environment by its listed name, and brings no secret here."""

import json
import shlex
import zipfile

import click
import pytest

from admin_gui.cli import commands
from admin_gui.environment import user_folders
from admin_gui.service.remote import messages
from tests.adapter.conftest import Plant
from tests.adapter.lines import create, inserts
from tests.fixtures import PROBE

#: Each secret of the environment has this in it.
SECRET = "hunter"
#: They need no environment, or open the window.
NOT_ON_A_SERVER = {
    "open",
    "list",
    "new-target",
    "new-source",
    "desktop-entry",
    "completion",
    "serve",
}
#: In their order, each with its exit status. Those that come first meet the secrets in plain text.
COMMAND_LINES = """
    0 connect {server}/Test --name Live
    0 show Live
    0 types Live --json
    0 problems Live
    0 check Live --traceback --steps
    0 try Live Audit sample --yes
    0 history Live 2
    0 diff Live@1 Live
    0 export Live {here}/export.zip
    0 backup Live {here}/plain.zip
    0 support-bundle Live {here}/support.zip --with-messages
    0 init {server}/Other
    0 promote Live Other Audit --yes
    0 clone Live {server}/Clone
    0 import {server}/Imported {here}/export.zip --name Imported --hold-packages
    0 accept Imported --yes
    0 enable-all Clone
    0 rename-environment Clone Twin
    0 forget Twin
    0 run Live --until-idle
    0 start Live
    0 status Live --json
    0 metrics Live
    0 backup Live {here}/running.zip
    0 records Live
    0 find Live EMP
    0 preview Live Out
    1 choices Live Audit text
    0 restart Live Audit --yes
    0 retry Live Audit
    1 set-aside Live Audit --yes
    0 mute Live
    0 unmute Live
    1 test-alert Live
    0 stop Live
    0 reload Live Out --yes
    0 run Live --until-idle
    0 verify Live Out --report {here}/report.html
    0 position Live Audit oldest --yes
    0 list-aside Live
    1 mend Live 1 {here}/job.json
    0 resend Live Audit
    0 discard Live Audit
    0 accept-difference Live Audit
    0 log Live
    0 service-unit Live
    0 register Live {here}/ledger.py
    0 install Live ledger.py
    0 add Live target Books Ledger
    0 set Live Audit count=3
    0 configure Live timeLimit=300
    0 make-mask-key Live
    1 replace-key Live
    0 duplicate Live Audit Copy
    0 rename Live Copy Second
    0 remove Live Second --yes
    0 deregister Live ledger.py --yes
    0 restore Live 3 --yes
    1 import-job Live {here}/job.json
    1 try Live Audit {server}/Test/secrets --yes
    1 import-job Live {server}/Test/context.xml
    1 format-buffer {key}
    1 inspect {key}
"""


def command_lines():
    """Returns each exit status with the words of its command."""
    lines = [shlex.split(line) for line in COMMAND_LINES.strip().splitlines()]
    return [(int(status), words) for status, *words in lines]


@pytest.fixture
def plant(site, write):
    """An environment with a secret in each place that one can be, encrypted and typed in."""
    plant = Plant(site.folder)
    plant.feed(create(), *inserts(3))
    plant.source("In", source="events.jsonl")
    plant.target("Out", "Database", url="sqlite:///out.db")
    plant.save({"password": "hunter1", "logins": [{"user": "ann", "pin": "hunter2"}]})
    typed = (
        '<Parameter name="token" value="hunter3"/>'
        '<Parameter name="url" value="https://ann:hunter4@db.invalid/"/>'
        '<!-- <Parameter name="password" value="hunter5"/> -->'
    )
    plant.type_in('<Parameter name="password"', f'{typed}<Parameter name="password"')
    plant.table().write_text("field.0=A\nsalt.0=hunter6\n")
    write("Test/packages/requirements.txt", "--index-url https://ann:hunter7@index.invalid/")
    yield plant
    plant.kill()


@pytest.fixture
def arrived(monkeypatch):
    """Each message that this process reads."""
    arrived = []
    read = messages.read

    def note_and_read(data, message_type):
        if message_type is messages.FromServer:
            arrived.append(bytes(data))
        return read(data, message_type)

    monkeypatch.setattr(messages, "read", note_and_read)
    return arrived


def unpacked(folder):
    """Returns the content of each member of each archive in a folder."""
    contents = {}
    for archive in folder.glob("*.zip"):
        with zipfile.ZipFile(archive) as members:
            for name in members.namelist():
                contents[f"{archive.name}: {name}"] = members.read(name)
    return contents


def test_no_command_is_left_out():
    tried = {words[0] for _, words in command_lines()}
    assert tried | NOT_ON_A_SERVER == set(commands.list_commands(click.Context(commands)))


def test_each_command_works_and_brings_no_secret(admin, plant, remote, arrived, write, tmp_path):
    here = write("laptop/job.json", "{").parent
    write("laptop/ledger.py", PROBE.replace("Probe", "Ledger"))
    key_file = user_folders.key_file()
    places = {"server": remote.url(tmp_path), "here": here, "key": remote.url(key_file)}
    tokens = json.loads((plant.folder / "secrets").read_text()).values()
    secrets = [SECRET, key_file.read_text().strip(), *tokens]

    received = {}
    for number, (status, words) in enumerate(command_lines()):
        remote.calls.clear()
        arrived.clear()
        ended = admin(*(word.format(**places) for word in words), status=status)
        assert "Please report this" not in ended.stderr
        assert remote.calls or words[0] == "forget"
        received[f"{number}: {words[0]}"] = b"".join(arrived)
    received |= unpacked(here)

    assert b"Audit" in received["1: show"]
    for secret in secrets:
        assert [name for name, data in received.items() if secret.encode() in data] == []
