"""Which package a target belongs to, as packages come, go and change."""

import pytest

from admin_gui.actions.environments.problems import problems
from admin_gui.model.consent import ConsentNeeded
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from tests.fixtures import PROBE


@pytest.fixture
def twin(probe, tmp_path):
    """A package with the same module, class and type names."""
    return probe(tmp_path / "other" / "probe.py")


def package_of(site, name="Audit"):
    found = site.loaded.view.type_of(site.entry(name))
    return found and found.package.location


def test_types_of_one_name_in_two_packages_do_not_collide(site, twin):
    site.write_body('<Target name="Audit" type="Probe"/>')
    site.register(twin)
    with pytest.raises(AdminError, match=r'More than one type.*"packages/probe.py:probe.Probe"'):
        site.add("Other")
    site.add("Other", type_name=f"{twin}:probe.Probe")
    assert (package_of(site), package_of(site, "Other")) == (str(site.package), str(twin))


def test_a_hand_written_entry_that_fits_two_packages_says_so(site, twin):
    site.write_body(f'<Package path="{twin}"/><Target name="Audit" type="Probe"/>')
    with pytest.raises(AdminError, match="is in both"):
        site.values()


def test_a_deregistered_packages_target_does_not_go_over_to_a_namesake(site, twin, admin):
    site.register(twin)
    admin("deregister", site.folder, site.package)
    with pytest.raises(AdminError, match=r"Register packages/probe\.py"):
        site.values()
    site.register(site.package)
    assert package_of(site) == str(site.package)


def test_replacing_a_package_takes_its_targets_and_tables_over(site, twin):
    site.save({"password": "hunter2", "@properties": [{"field": "NAME"}]})
    before = site.values(), site.rows()
    site.register(twin, in_place_of=catalog.package_at(site.package))
    assert site.loaded.packages == [catalog.package_at(twin)]
    assert (package_of(site), site.values(), site.rows()) == (str(twin), *before)


@pytest.mark.parametrize("names_its_package", [True, False])
def test_a_package_registered_where_it_lies_now_takes_over_from_the_one_that_is_gone(
    site, twin, names_its_package
):
    site.save({"@properties": [{"field": "NAME"}]})
    if not names_its_package:
        site.type_in(' package="packages/probe.py"', "")
    site.package.unlink()
    site.register(twin)
    assert (package_of(site), [row["field"] for row in site.rows()]) == (str(twin), ["NAME"])


def test_a_new_version_brings_its_metadata_and_may_rename_the_type(site):
    site.save({"url": "kept"})
    renamed = (
        'class Probe(AbstractTarget):\n    def getTargetTypeName(self):\n        return "Sonde"\n'
    )
    site.package.write_text(
        PROBE.replace('"url"', '"host"').replace("class Probe(AbstractTarget):", renamed)
    )
    site.save({"host": "db"})
    assert site.loaded.view.type_of(site.entry()).name == "Sonde"
    assert (site.entry().settings, site.draft().strays) == ({"url": "kept", "host": "db"}, {"url"})


def test_targets_of_a_deleted_package_keep_every_setting_through_a_save(site, probe):
    site.save(
        {
            "count": "3",
            "password": "hunter2",
            "logins": [{"pin": "1"}],
            "@properties": [{"salt": "pepper"}],
        }
    )
    before = site.values(), site.rows()
    site.package.unlink()
    site.save({"@description": "edited"})
    assert [
        each.message
        for each in problems(site.loaded)
        if each.name == "Audit" and "is missing" in each.message
    ]
    probe(site.package)
    assert (site.values(), site.rows()) == before


def test_a_first_table_waits_in_the_editor_while_its_place_is_unknown(site, probe):
    site.type_in(' package="packages/probe.py"', "")
    draft = site.draft(edits={"@properties": [{"field": "NAME"}]})
    site.package.unlink()
    draft.read_again()
    draft.save()
    assert "type is missing" in draft.refusals()["@properties"]
    probe(site.package)
    draft.read_again()
    draft.save()
    assert site.rows()[0]["field"] == "NAME"


def test_a_package_reached_through_a_link_to_the_folder_is_not_registered_twice(site, tmp_path):
    (tmp_path / "link").symlink_to(site.folder)
    before = site.context.read_text()
    site.register(tmp_path / "link" / "packages" / "probe.py")
    assert site.context.read_text() == before


def test_a_path_that_xml_cannot_hold_is_refused(site, probe, tmp_path):
    with pytest.raises(AdminError, match="cannot hold"):
        site.register(probe(tmp_path / "a\x01b" / "probe.py"))


def test_deregistering_a_package_that_is_in_use_asks_first(site):
    packages = Host().environment(site.folder).packages
    with pytest.raises(ConsentNeeded, match="cannot start: Audit"):
        packages.deregister(catalog.package_at(site.package))
    assert site.loaded.packages


def test_deregistering_a_package_that_nothing_uses_does_not_ask(site, twin):
    site.register(twin)
    assert Host().environment(site.folder).packages.deregister(catalog.package_at(twin)) == []


def test_the_command_asks_before_deregistering_in_a_protected_environment(site, admin):
    site.save({"@protected": "true"}, "")
    assert "cannot start: Audit" in admin("deregister", site.folder, "probe.py", status=1).stderr
    admin("deregister", site.folder, "probe.py", "--yes")
    assert not site.loaded.packages


@pytest.mark.local_service("a server registers a copy")
def test_a_package_with_no_types_is_registered_only_with_a_yes(site, admin, write):
    path = write("bare.py", "")
    assert "Add --yes" in admin("register", site.folder, path, status=1).stderr
    assert catalog.package_at(path) not in site.loaded.packages
    assert "no types yet" in admin("register", site.folder, path, "--yes").stdout
    assert catalog.package_at(path) in site.loaded.packages
