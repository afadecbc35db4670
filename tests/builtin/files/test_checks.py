"""Test explains what is wrong with a folder or a bucket."""

import shutil
import socket

import pytest
from cryptography.hazmat.primitives import serialization

from admin_gui.builtin.files.target import Files
from admin_gui.sdk import AdminError
from admin_gui.sdk.testing import Harness
from tests.builtin.files.minio import MinIO
from tests.builtin.files.output import in_bucket
from tests.builtin.messaging.adapters import insert
from tests.builtin.messaging.certificates import KEY_PASSWORD, PEM, PKCS8, make_certificates


def refusal(settings, folder):
    with pytest.raises(AdminError) as caught, Harness(Files, settings, folder, checking=True):
        pass
    return str(caught.value)


def test_a_file_in_the_folder_s_place_is_named(tmp_path):
    (tmp_path / "out").touch()
    assert f"{tmp_path / 'out'} is not a folder" in refusal({"folder": "out/below"}, tmp_path)


def test_an_s3_address_is_not_taken_for_a_local_folder(tmp_path):
    assert "takes no S3 address" in refusal({"folder": "s3://bucket/x"}, tmp_path)


def test_a_failed_write_names_the_path(files, tmp_path):
    with files("csv") as harness:
        (tmp_path / "out").mkdir()
        (tmp_path / "out" / "F").touch()
        with pytest.raises(AdminError, match=r"Cannot write to .*F: "):
            harness.feed([insert(1)])


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"secretKey": "wrong-words"}, "Check the Secret key"),
        ({"accessKey": "nobody"}, "Check the Access key"),
        ({"bucket": "missing"}, "Create the bucket"),
        ({"prefix": "a/../b"}, "Must be a plain path"),
        ({"caFile": "none.pem"}, "there is no file"),
        ({"secretKey": ""}, "Secret key (secretKey): Required"),
    ],
)
def test_a_wrong_setting_of_a_bucket_is_named(minio, tmp_path, wrong, words):
    assert words in refusal(minio.new_bucket() | wrong, tmp_path)


def test_an_endpoint_with_a_path_or_the_wrong_scheme_is_explained(minio, tmp_path):
    settings = minio.new_bucket()
    assert "address alone" in refusal(settings | {"endpoint": f"{minio.endpoint}/bucket"}, tmp_path)
    assert "http:// or https://" in refusal(
        settings | {"endpoint": f"127.0.0.1:{minio.port}"}, tmp_path
    )


def test_a_server_that_is_down_is_explained(minio, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = minio.new_bucket() | {"endpoint": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        assert "that the server is running" in refusal(settings, tmp_path)


def test_tls_is_verified_and_a_private_authority_can_be_trusted(tmp_path):
    (served := tmp_path / "served" / "CAs").mkdir(parents=True)
    shutil.copy(make_certificates(tmp_path) / "ca.pem", served)
    shutil.copy(tmp_path / "server.pem", served.parent / "public.crt")
    key = serialization.load_pem_private_key(
        (tmp_path / "server.key").read_bytes(), KEY_PASSWORD.encode()
    )
    (served.parent / "private.key").write_bytes(
        key.private_bytes(PEM, PKCS8, serialization.NoEncryption())
    )
    minio = MinIO(tmp_path, served.parent)
    try:
        output = in_bucket(minio)
        assert "certificate is not trusted" in refusal(output.settings, tmp_path)
        with Harness(Files, output.settings | {"caFile": "ca.pem"}, tmp_path) as harness:
            harness.feed([insert(1)])
        assert output.numbers() == [1]
    finally:
        minio.kill()


def test_the_buckets_are_offered_before_one_is_named(admin, site, minio):
    settings = minio.new_bucket()
    bucket = settings.pop("bucket")
    site.add("Out", settings, "Files")
    assert bucket in admin("choices", site.folder, "Out", "bucket").stdout.split()
    site.save({"secretKey": "not-this-one"}, "Out")
    assert "Check the Secret key" in admin("choices", site.folder, "Out", "bucket", status=1).stderr
