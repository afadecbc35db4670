import pytest

from admin_gui.builtin.files.target import Files
from admin_gui.sdk.testing import Harness
from tests.builtin.files.minio import MinIO
from tests.builtin.files.output import in_bucket, in_folder


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    server = MinIO(tmp_path_factory.mktemp("minio"))
    yield server
    server.kill()


@pytest.fixture
def output(request, tmp_path):
    """A folder, or with the indirect parameter "s3" a bucket."""
    if getattr(request, "param", None) == "s3":
        return in_bucket(request.getfixturevalue("minio"))
    return in_folder(tmp_path / "out")


@pytest.fixture
def files(output, tmp_path):
    """`files("csv", rollSize=1)` is a harness that writes to `output`."""
    return lambda format, **more: Harness(
        Files, {**output.settings, "format": format, **more}, tmp_path
    )
