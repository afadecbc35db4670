"""A folder in an S3 bucket, as the store of the Files target."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from pyarrow import fs

from admin_gui.builtin.files.bucket_address import endpoint_options, prefix_parts
from admin_gui.builtin.files.store import BUFFER_BYTES, HIDDEN_FOLDER
from admin_gui.sdk import AdminError

#: What the AWS library's message holds, and what the operator can do about it. pyarrow passes on
#: the library's error code in no other way.
_ADVICE = {
    r"curlCode: (60|77)\b": (
        "The server's certificate is not trusted. Name its CA in Trusted certificates (caFile)."
    ),
    r"curlCode: 35\b|HTTP request to an HTTPS": (
        "Check whether the Endpoint should start with http:// or https://."
    ),
    "NETWORK_CONNECTION|REQUEST_TIMEOUT": "Check the Endpoint, and that the server is running.",
    "NO_SUCH_BUCKET": "Create the bucket, or correct its name.",
    "SIGNATURE_DOES_NOT_MATCH": "Check the Secret key.",
    "INVALID_ACCESS_KEY_ID": "Check the Access key.",
    "ACCESS_DENIED": "The login needs the rights to list, read, write and delete there.",
    "(?i)region|PermanentRedirect": "Check the Region.",
}
_UPLOAD_PART_BYTES = 10 * 2**20


class BucketStore:
    """The `FileStore` for S3. A file waits in `scratch_folder` until its upload."""

    check_title = "Log in and list the bucket"

    def __init__(self, parameters: Mapping[str, Any], scratch_folder: Path) -> None:
        self._bucket = parameters["bucket"]
        self._root = "/".join([self._bucket, *prefix_parts(parameters["prefix"])])
        self._scratch_folder = scratch_folder
        self.location = f"s3://{self._root}"
        self._s3 = _file_system(parameters)

    def check(self) -> str:
        """Sees that the login works and the bucket exists, and returns a remark."""
        try:
            # Only a listing is answered with the cause of a refusal. This folder is empty,
            # however full the bucket.
            self.names(f"{HIDDEN_FOLDER}/test")
            has_bucket = self._has_bucket()
        except OSError as error:
            raise self.explained(error) from None
        if not has_bucket:
            advice = _ADVICE["NO_SUCH_BUCKET"]
            raise AdminError(f'There is no bucket "{self._bucket}". {advice}')
        return "The right to write shows only when a file is written."

    def _has_bucket(self) -> bool:
        try:
            return bool(self._s3.get_file_info(self._bucket).type != fs.FileType.NotFound)
        except OSError as error:
            # The login may see its own folder only.
            if "ACCESS_DENIED" in str(error):
                return True
            raise

    def explained(self, error: OSError) -> AdminError:
        """Returns a failure of the server or the local disk, with what to do about it."""
        is_local = error.filename or (error.errno and "AWS Error" not in str(error))
        if is_local:
            return AdminError(
                f"Cannot keep a file in {self._scratch_folder} until its upload: {error.strerror}."
            )
        return _server_failure(f"Cannot use {self.location}", error, _ADVICE)

    def names(self, folder: str) -> list[str]:
        """Returns the names in a folder. One that is missing has none."""
        selector = fs.FileSelector(self._full_path(folder), allow_not_found=True)
        return [found.base_name for found in self._s3.get_file_info(selector)]

    def exists(self, path: str) -> bool:
        """Tells whether an object exists."""
        return bool(self._s3.get_file_info(self._full_path(path)).is_file)

    def read(self, path: str) -> bytes:
        """Returns an object's content."""
        with self._s3.open_input_stream(self._full_path(path)) as stream:
            return bytes(stream.read())

    def replace(self, path: str, data: bytes) -> None:
        """Writes an object, which S3 shows whole or not at all."""
        with self._s3.open_output_stream(self._full_path(path)) as stream:
            stream.write(data)

    def begin(self, path: str) -> IO[bytes]:
        """Opens a local file, which `end` uploads."""
        # On the journal's disk, since the system's temporary folder may be held in memory.
        folder = self._scratch_folder if self._scratch_folder.is_dir() else None
        return tempfile.TemporaryFile(dir=folder, buffering=BUFFER_BYTES)

    def end(self, path: str, file: IO[bytes]) -> None:
        """Uploads a file from `begin`."""
        file.seek(0)
        with self._s3.open_output_stream(self._full_path(path)) as stream:
            shutil.copyfileobj(file, stream, _UPLOAD_PART_BYTES)

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        """Copies each object to its new path, and deletes the old one."""
        for old, new in moves:
            self._s3.move(self._full_path(old), self._full_path(new))

    def delete(self, path: str) -> None:
        """Deletes an object, if it exists."""
        if self.exists(path):
            self._s3.delete_file(self._full_path(path))

    def _full_path(self, path: str) -> str:
        return f"{self._root}/{path}"


def bucket_names(parameters: Mapping[str, Any]) -> list[str]:
    """Returns the buckets that the login may list."""
    if not parameters["region"]:
        raise AdminError("Enter the region first.")
    has_keys = parameters["accessKey"] and parameters["secretKey"]
    if parameters["login"] != "machine" and not has_keys:
        raise AdminError("Enter the access key and the secret key first.")
    try:
        buckets = _file_system(parameters).get_file_info(fs.FileSelector(""))
    except OSError as error:
        advice = {**_ADVICE, "ACCESS_DENIED": "This login may not list them. Type the name."}
        raise _server_failure("Cannot list the buckets", error, advice) from None
    return sorted(bucket.base_name for bucket in buckets)


def _server_failure(
    summary: str, error: OSError, advice_by_pattern: Mapping[str, str]
) -> AdminError:
    cause = str(error).rpartition("AWS Error ")[2].rstrip(". ")
    message = f"{summary}: {cause}."
    for pattern, advice in advice_by_pattern.items():
        if re.search(pattern, cause):
            return AdminError(f"{message} {advice}")
    return AdminError(message)


def _file_system(parameters: Mapping[str, Any]) -> fs.S3FileSystem:
    return fs.S3FileSystem(
        region=parameters["region"],
        # With the library's three tries, a server that is out of reach is reported within the
        # time for a start.
        connect_timeout=4,
        request_timeout=60,
        # In the background, a file's parts would pile up in memory.
        background_writes=False,
        allow_delayed_open=True,
        **_connection_options(parameters),
    )


def _connection_options(parameters: Mapping[str, Any]) -> dict[str, str]:
    options = endpoint_options(parameters["endpoint"])
    if parameters["login"] == "keys":
        options["access_key"] = parameters["accessKey"].strip()
        options["secret_key"] = parameters["secretKey"].strip()
    ca_file = parameters["caFile"]
    if ca_file:
        if not ca_file.is_file():
            raise AdminError(f"Trusted certificates (caFile): there is no file {ca_file}.")
        options["tls_ca_file_path"] = str(ca_file)
    return options
