"""Bundles and snapshots are plain data without secrets, which another host can use."""

import zipfile

import msgspec
import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.model import comparison
from admin_gui.model.consent import ConsentNeeded
from admin_gui.service import Host
from tests.fixtures import Site

SHARING = """
    from admin_gui.sdk import AbstractTarget, String

    class Sharing(AbstractTarget):
        def getMetadata(self):
            return [String("token", "Token", secret=True, per_environment=False)]
"""
REQUIREMENTS = (
    "--index-url https://ann:hunter2@index.example.com/simple\n"
    "--extra-index-url https://ann:${PASSWORD}@other.example.com/simple\n"
    "click\n"
)


@pytest.fixture
def production(tmp_path):
    return Site(lifecycle.create(tmp_path / "Production"))


@pytest.fixture
def sharing(site, write):
    """The target Share has a secret that is the same in every environment."""
    site.register(write("author/sharing.py", SHARING))
    site.add("Share", {"token": "hunter1"}, "Sharing")
    return site


def service(site):
    return Host().environment(site.folder)


def from_another_host(snapshot):
    secrets = dict.fromkeys(snapshot.secrets, "another fingerprint")
    return msgspec.structs.replace(snapshot, secrets=secrets, fingerprint_key_id="elsewhere")


def promote(bundle, destination):
    preview = service(destination).transfers.preview_promotion(bundle)
    service(destination).transfers.promote(bundle, [], preview.token)
    return preview


def test_neither_a_bundle_nor_a_snapshot_holds_a_secret_in_any_form(sharing):
    sharing.save({"password": "hunter2"})
    sharing.table().write_text("field.0=A\nsalt.0=hunter3\n")
    bundle = service(sharing).transfers.pack(["Audit", "Share"])
    sent = msgspec.msgpack.encode([bundle, service(sharing).versions.snapshot()], enc_hook=str)
    assert b"hunter" not in sent
    tokens = sharing.loaded.environment.secrets.tokens.values()
    assert [token for token in tokens if token.encode() in sent] == []


def test_a_bundle_from_another_host_brings_its_package_and_names_the_secret_to_enter(
    sharing, production, tmp_path
):
    bundle = service(sharing).transfers.pack(["Share"])
    bundle = msgspec.structs.replace(bundle, settings=from_another_host(bundle.settings))
    (tmp_path / "author" / "sharing.py").unlink()
    preview = promote(bundle, production)
    assert preview.warnings == ["Share needs its own values in Production for: Token."]
    assert production.loaded.view.type_of(production.entry("Share"))
    assert production.secrets() == set()


def test_between_hosts_a_secret_is_only_set_or_not_set(site):
    unset = service(site).versions.snapshot()
    site.save({"password": "hunter2"})
    here = service(site).versions.snapshot()
    assert comparison.differences(here, from_another_host(here)) == []
    (difference,) = comparison.differences(unset, from_another_host(here))
    assert difference.label == "Password"


def test_a_previews_token_holds_only_while_the_destination_stays_as_it_was(site, production):
    bundle = service(site).transfers.pack(["Audit"])
    preview = service(production).transfers.preview_promotion(bundle)
    production.save({"timeLimit": "5"}, "")
    with pytest.raises(ConsentNeeded):
        service(production).transfers.promote(bundle, [], preview.token)


def test_a_protected_destination_asks_once(site, production):
    production.save({"@protected": "true"}, "")
    promote(service(site).transfers.pack(["Audit"]), production)
    assert production.entry().type == "Probe"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_password_in_the_requirements_stays_behind(site, production, admin, tmp_path, encoding):
    site.package.with_name("requirements.txt").write_text(REQUIREMENTS, encoding=encoding)
    masked = REQUIREMENTS.replace("hunter2", "********")
    printed = admin("export", "Test", tmp_path / "test.zip").output
    assert "requirements.txt (with a mask for its password)" in printed
    with zipfile.ZipFile(tmp_path / "test.zip") as archive:
        assert archive.read("packages/requirements.txt").decode(encoding) == masked
    admin("clone", "Test", tmp_path / "Clone")
    assert (tmp_path / "Clone/packages/requirements.txt").read_text(encoding) == masked
    assert "stays behind" in admin("promote", "Test", "Production", "Audit", "--yes").output
    (copy,) = production.folder.rglob("requirements.txt")
    assert copy.read_text(encoding) == masked
    copy.write_text(REQUIREMENTS.replace("hunter2", "its-own"), encoding=encoding)
    assert "nothing to promote" in admin("promote", "Test", "Production", "Audit").output
