"""A yes covers only what was there when it was asked for, and a question changes nothing."""

import pytest

from admin_gui.actions.environments import exporting, lifecycle
from admin_gui.actions.settings import removing
from admin_gui.model.consent import NO_CONSENT, ConsentNeeded


def assert_asks_again(action, change):
    with pytest.raises(ConsentNeeded) as raised:
        action(NO_CONSENT)
    change()
    with pytest.raises(ConsentNeeded):
        action(NO_CONSENT.adding(raised.value.tokens[0]))


def test_a_target_that_was_edited_meanwhile_is_not_removed(site):
    assert_asks_again(
        lambda consent: removing.remove(site.loaded, "Audit", consent=consent),
        lambda: site.save({"text": "theirs"}),
    )


def test_a_target_whose_address_has_changed_meanwhile_is_not_enabled(site):
    site.save({"@enabled": "false"})
    assert_asks_again(
        lambda consent: lifecycle.enable_all(site.folder, consent),
        lambda: site.save({"url": "production"}),
    )


def test_an_archive_that_was_written_meanwhile_is_not_replaced(site, write):
    archive = write("test.zip", "old")
    assert_asks_again(
        lambda consent: exporting.export(site.loaded, archive, consent=consent),
        lambda: write("test.zip", "someone else's"),
    )


def test_a_registration_that_nobody_agreed_to_accepts_no_code(site, admin, probe, tmp_path):
    site.save({"@protected": "true"}, "")
    package = probe(tmp_path / "elsewhere" / "other.py")
    admin("register", site.folder, package, status=1)
    site.type_in("<Package ", f'<Package path="{package}"/><Package ')
    assert [each.title for each in site.loaded.view.withheld_packages] == ["other.py"]
