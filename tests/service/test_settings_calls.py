"""The calls on settings, and the commands that make them."""

import json
from datetime import date, timedelta

import msgspec
import pytest

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.status.reports import Report
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.known_names import KnownFile, KnownNames
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import Startup
from admin_gui.sdk import AdminError
from admin_gui.service import Host

TYPED_BY_HAND = """<Target name="Audit" type="Probe">
    <Parameter name="url" value="postgresql://ann:hunter2@db/x"/>
    <Parameter name="token" value="hunter3"/>
    <Parameter name="logins"><Row><Cell name="pin" value="hunter4"/></Row></Parameter>
  </Target>"""


@pytest.fixture
def settings(site):
    return Host().environment(site.folder).settings


@pytest.fixture
def by_hand(site):
    site.write_body(TYPED_BY_HAND)
    return site


def as_text(value):
    return msgspec.msgpack.encode(value, enc_hook=str).decode("latin-1")


def open_draft(settings, name="Audit"):
    return EntryDraft(settings.open(settings.view().entry(name)))


def test_no_answer_has_a_secret_that_was_typed_into_the_file(by_hand, settings):
    answers = [settings.view(), settings.show(), settings.context_text(), settings.problems()]
    assert "hunter" not in as_text([*answers, settings.open(settings.view().entry("Audit"))])


def test_no_answer_has_an_encrypted_secret(site, settings):
    site.save({"password": "hunter2"})
    [token] = site.loaded.environment.secrets.tokens.values()
    outcome = settings.save(open_draft(settings).state())
    assert token not in as_text([outcome, settings.view(), settings.show()])


@pytest.mark.parametrize(
    "body",
    [
        TYPED_BY_HAND.replace("</Target>", ""),
        TYPED_BY_HAND.replace("hunter3", 'a&b"hunter3'),
        TYPED_BY_HAND.replace('hunter3"', "hunter3"),
        TYPED_BY_HAND.replace('value="hunter3"/>', ">one\nhunter3</Parameter><"),
    ],
)
def test_a_broken_file_is_shown_without_its_values(site, settings, body):
    site.write_body(body)
    shown = settings.context_text()
    assert "hunter" not in shown.text
    assert shown.text.count("\n") == site.context.read_text().count("\n")
    assert shown.error_line > 0


def test_an_edit_around_a_hidden_secret_keeps_that_secret(by_hand, settings):
    draft = open_draft(settings)
    draft.set("url", draft.get("url").replace("@db/x", "@db/y"))
    draft.set("logins", [{"user": "bob"}, *draft.get("logins")])
    assert settings.save(draft.state()).is_saved
    values = by_hand.values()
    assert values["url"] == "postgresql://ann:hunter2@db/y"
    assert values["logins"][1]["pin"] == "hunter4"
    assert values["token"] == "hunter3"
    assert by_hand.files_with("hunter") == []


def test_a_launch_from_an_editor_has_the_hidden_secrets(by_hand, settings):
    launch = by_hand.loaded.launch(by_hand.entry(), open_draft(settings).settings())
    assert launch.parameters["url"] == "postgresql://ann:hunter2@db/x"


def test_a_hidden_secret_that_someone_else_changes_is_a_conflict(by_hand, settings):
    draft = open_draft(settings)
    draft.set("token", "mine")
    by_hand.type_in("hunter3", "theirs")
    assert not settings.save(draft.state()).is_saved


def test_a_placeholder_that_stands_for_nothing_is_not_saved(site, settings):
    draft = open_draft(settings)
    draft.set("password", "${hidden:password}")
    with pytest.raises(AdminError, match="Enter it again"):
        settings.save(draft.state())


def test_removing_asks_in_the_window_even_if_no_event_is_lost(site, settings):
    with pytest.raises(ConsentNeeded) as raised:
        settings.remove("Audit")
    assert raised.value.question.is_window_only
    assert site.entry()


@pytest.mark.parametrize("setting", ["files=LATER", "omit=BRITH"])
def test_a_command_saves_a_name_that_matches_nothing_and_warns(site, admin, setting):
    site.add("In", type_name="Feed", kind="source")
    known_names.write(site.folder, "In", KnownNames(files={"STAFF": KnownFile(fields={"BIRTH"})}))
    key, name = setting.split("=")
    assert f'"{name}"' in admin("set", "Test", "Audit", setting).stderr
    assert f'"{name}"' in admin("add", "Test", "target", "New", "Probe", setting).stderr
    assert site.entry().attribute(key) == name
    assert site.entry("New").attribute(key) == name


def listed_problems(admin, status):
    return json.loads(admin("problems", "Test", "--json", status=status).stdout)


def test_problems_gives_status_0_without_an_error(site, admin):
    assert "error" not in admin("problems", "Test").stdout


def test_problems_lists_errors_first_and_gives_status_1(site, admin):
    site.add("In", type_name="Feed", kind="source")
    first = listed_problems(admin, 1)[0]
    assert first.pop("message").startswith("Queue: ")
    assert first == {
        "severity": "error",
        "name": "In",
        "package": None,
        "setting": "queue",
        "command": None,
    }


def test_problems_lists_a_file_that_cannot_be_read(site, admin):
    site.type_in("</Context>", "")
    [problem] = listed_problems(admin, 1)
    assert "context.xml, line" in problem["message"]


@pytest.mark.parametrize(
    ("days", "severities"), [(91, []), (90, ["warning"]), (0, ["warning"]), (-1, ["error"])]
)
def test_a_licence_is_a_problem_from_90_days_before_its_end(site, settings, days, severities):
    licence = {"expiration_date": str(date.today() + timedelta(days=days))}
    startups = {"Audit": Startup(Kind.TARGET, "Audit", "Probe", license=licence)}
    Report(Occasion.CHECK, startups=startups).write(site.folder)
    assert [each.severity for each in settings.problems() if each.name] == severities
