"""Compare and Promote between any two hosts."""

import json
import sys

import msgspec
import pytest
from msgspec.structs import replace

from admin_gui.actions.environments import lifecycle
from admin_gui.model.packages import Package, PackageForm
from admin_gui.model.transfers import Provenance
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host
from admin_gui.service.promotions import Promotions
from tests.fixtures import PROBE, Site

SHARING = """
    from admin_gui.sdk import AbstractTarget, String

    class Sharing(AbstractTarget):
        def getMetadata(self):
            return [String("token", "Token", secret=True, per_environment=False)]
"""
#: Makes a package leave a mark beside itself wherever it runs.
MARKING = "\nopen(__file__ + '.ran', 'w').close()\n"
DIRECTIONS = {"to a server": (0, 1), "from a server": (1, 0), "between servers": (1, 2)}


@pytest.fixture
def production(tmp_path):
    return Site(lifecycle.create(tmp_path / "Production"))


@pytest.fixture
def sharing(site, write):
    site.register(write("author/sharing.py", SHARING))
    site.add("Share", {"token": "hunter1"}, "Sharing")
    return site


@pytest.fixture
def places(direction, site, production, remote):
    """How commands name the site and the production."""
    hosts = [str, remote.url, remote.other("other.invalid").url]
    origin, destination = DIRECTIONS[direction]
    return hosts[origin](site.folder), hosts[destination](production.folder)


def promotions(folder):
    return Promotions(Host().environment(folder))


def labels(admin, *arguments):
    return [each["label"] for each in json.loads(admin("diff", *arguments, "--json").stdout)]


def marks(site):
    return list(site.folder.rglob("*.ran"))


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_settings_and_package_arrive_and_the_secrets_are_listed(admin, sharing, production, places):
    sharing.save({"count": "3", "password": "hunter2", "@properties": [{"salt": "hunter3"}]})
    printed = admin("promote", *places, "Audit", "Share", "--yes").stdout
    to_enter = printed.partition("Secrets to enter:\n")[2].splitlines()
    assert sorted(map(str.strip, to_enter)) == [
        "Audit: Password",
        "Audit: Properties",
        "Share: Token",
    ]
    assert production.secrets() == set()
    admin("accept", places[1], "--yes")
    assert production.loaded.settings(production.entry())["count"] == "3"
    assert production.loaded.view.type_of(production.entry("Share"))


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_secret_is_only_set_or_not_set_and_the_destinations_stays(
    admin, sharing, production, places
):
    admin("promote", *places, "Share", "--yes")
    admin("accept", places[1], "--yes")
    assert "Token" in labels(admin, *places, "--name", "Share")
    admin("set", places[1], "Share", "token=its-own")
    assert "Token" not in labels(admin, *places, "--name", "Share")
    assert "nothing to promote" in admin("promote", *places, "Share").stdout
    assert production.values("Share")["token"] == "its-own"


@pytest.mark.parametrize("direction", ["from a server", "between servers"])
def test_a_package_from_a_server_does_not_run_until_it_is_accepted(admin, site, production, places):
    site.package.write_text(PROBE + MARKING)
    assert "until you accept it: probe.py" in admin("promote", *places, "Audit", "--yes").stdout
    assert "accept" in admin("check", places[1], "Audit", status=1).stdout
    assert marks(production) == []
    admin("accept", places[1], "--yes")
    admin("check", places[1], "Audit")
    assert marks(production)


@pytest.mark.parametrize("direction", ["from a server"])
def test_a_held_version_takes_over_the_other_users_with_their_tables(
    admin, site, production, places
):
    admin("promote", site.folder, production.folder, "Audit", "--yes")
    production.add("Other", {"@properties": [{"field": "KEPT"}]})
    site.package.write_text(PROBE.replace("1.2", "2.0") + MARKING)
    site.save({"@properties": [{"field": "NEW"}]})
    admin("promote", *places, "Audit", "--yes")
    assert marks(production) == []
    admin("accept", production.folder, "--yes")
    assert "(Probe 2.0)" in admin("check", production.folder, "Other").stdout
    assert [production.rows(name)[0]["field"] for name in ("Audit", "Other")] == ["NEW", "KEPT"]


@pytest.mark.parametrize("direction", ["to a server"])
def test_the_users_own_package_runs_at_once(admin, places):
    assert "accept" not in admin("promote", *places, "Audit", "--yes").stdout
    admin("check", places[1], "Audit")


def test_on_one_server_a_shared_secret_is_compared_and_carried(admin, sharing, production, remote):
    places = remote.url(sharing.folder), remote.url(production.folder)
    assert "Secrets to enter" not in admin("promote", *places, "Share", "--yes").stdout
    assert production.values("Share")["token"] == "hunter1"
    production.save({"token": "another"}, "Share")
    assert "Token" in labels(admin, *places, "--name", "Share")
    assert "Token" in labels(admin, f"{places[1]}@2", places[1], "--name", "Share")


def test_nothing_that_comes_from_a_server_is_made_of_a_secret(sharing, production, remote):
    sharing.table().write_text("field.0=A\nsalt.0=hunter3\n")
    bundle = promotions(production.folder).pack([])

    def received():
        service = Host().environment(remote.path(sharing.folder))
        snapshot = service.versions.snapshot()
        sent = [snapshot, Promotions(service).pack(["Audit", "Share"])]
        assert b"hunter" not in msgspec.msgpack.encode(sent, enc_hook=str)
        return {*snapshot.secrets.values(), Promotions(service).preview(bundle).token}

    first = received()
    remote.cut()
    # What was worked out of the secrets alone would come again from a new process.
    assert len(first) == 3
    assert first.isdisjoint(received())


def test_a_server_cannot_pass_its_bundle_off_as_this_machines(sharing, production, remote):
    own = promotions(sharing.folder).pack(["Share"])
    forged = replace(own, folder=remote.path(sharing.folder), provenance=Provenance.SAME_HOST)
    destination = promotions(production.folder)
    promoted = destination.promote(forged, [], destination.preview(forged).token)
    assert promoted.held_packages == ["sharing.py"]
    assert production.secrets() == set()


@pytest.mark.parametrize("name", ["../../../escaped.py", "{folder}/escaped.py", "a\0.py"])
def test_a_file_of_a_bundle_cannot_leave_its_folder(site, production, remote, tmp_path, name):
    bundle = promotions(remote.path(site.folder)).pack(["Audit"])
    (package,) = bundle.packages
    stray = replace(package.files[0], name=name.format(folder=tmp_path))
    bundle = replace(bundle, packages=[replace(package, files=[*package.files, stray])])
    before = production.context.read_bytes()
    destination = promotions(production.folder)
    with pytest.raises(AdminError, match=r"leave its folder|faulty name"):
        destination.promote(bundle, [], destination.preview(bundle).token)
    assert list(tmp_path.rglob("escaped.py")) == []
    assert production.context.read_bytes() == before


def test_a_bundle_cannot_register_a_file_of_the_destinations(site, production, remote):
    bundle = promotions(remote.path(site.folder)).pack(["Audit"])
    bundle = replace(bundle, packages=[replace(bundle.packages[0], files=[])])
    with pytest.raises(AdminError, match="no file"):
        promotions(production.folder).preview(bundle)


def test_a_bundle_cannot_have_its_table_written_beside_a_package_of_the_users(
    site, production, remote, probe, tmp_path
):
    site.save({"@properties": [{"field": "A"}]})
    own = probe(tmp_path / "elsewhere" / "probe.py")
    forged = Package(PackageForm.DISTRIBUTION, str(own))
    bundle = promotions(remote.path(site.folder)).pack(["Audit"])
    bundle = replace(
        bundle,
        entries=[replace(bundle.entries[0], package=forged)],
        packages=[replace(bundle.packages[0], package=forged)],
    )
    destination = promotions(production.folder)
    with pytest.raises(AdminError, match="is no file or folder"):
        destination.promote(bundle, [], destination.preview(bundle).token)
    assert list(own.parent.glob("*.properties")) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only there a name can be any bytes")
def test_a_package_whose_path_is_no_text_is_named(admin, site, production, remote, tmp_path):
    moved = site.folder.rename(tmp_path / "K\udcf6ln")
    refusal = admin("promote", remote.url(moved), production.folder, "Audit", status=1).stderr
    assert "is not UTF-8" in refusal


def promoted_versions(admin, production):
    versions = json.loads(admin("history", production.folder, "--json").stdout)
    return [each for each in versions if each["summary"].startswith("Promote")]


def test_a_promotion_whose_answer_is_cut_off_happens_once(admin, site, production, remote):
    bundle = promotions(site.folder).pack(["Audit"])
    destination = promotions(remote.path(production.folder))
    token = destination.preview(bundle).token
    remote.cut_at("transfers.promote", remote.AFTER)
    assert destination.promote(bundle, [], token).held_packages == []
    assert remote.starts == 2
    assert len(promoted_versions(admin, production)) == 1


@pytest.mark.parametrize("call", ["staging.append", "transfers.promote"])
def test_a_promotion_that_is_cut_on_its_way_changes_nothing(admin, site, production, remote, call):
    before = production.files()
    arguments = ("promote", site.folder, remote.url(production.folder), "Audit", "--yes")
    remote.cut_at(call, remote.BEFORE, stays_down=True)
    admin(*arguments, status=1)
    assert production.files() == before
    remote.allow()
    admin(*arguments)
    assert len(promoted_versions(admin, production)) == 1
