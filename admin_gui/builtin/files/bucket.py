"""A folder in an S3 bucket, as the store of the Files target."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from pyarrow import fs

from admin_gui.sdk import AdminError

#: What the AWS library's message holds, and what the operator can do about it.
_ADVICE = {
    r"curlCode: (60|77)\b": "The server's certificate is not trusted. Name its CA in Trusted certificates (caFile).",
    r"curlCode: 35\b|HTTP request to an HTTPS": "Check whether the Endpoint should start with http:// or https://.",
    "NETWORK_CONNECTION|REQUEST_TIMEOUT": "Check the Endpoint, and that the server is running.",
    "NO_SUCH_BUCKET": "Create the bucket, or correct its name.",
    "SIGNATURE_DOES_NOT_MATCH": "Check the Secret key.",
    "INVALID_ACCESS_KEY_ID": "Check the Access key.",
    "ACCESS_DENIED": "The login needs the rights to list, read, write and delete there.",
    "(?i)region|PermanentRedirect": "Check the Region.",
}
_ENDPOINT = re.compile(r"(?:(https?)://)?([^/@\s?#]+)/?", re.I)


class Bucket:
    check_title = "Log in and list the bucket"

    def __init__(self, parameters: Mapping[str, Any], scratch: Path) -> None:
        steps = [step for step in (parameters["prefix"] or "").strip().split("/") if step]
        if {".", ".."} & set(steps) or "://" in (parameters["prefix"] or ""):
            raise AdminError(
                "Folder in the bucket (prefix) must be a plain path, such as adabas/hr."
            )
        self._bucket, self._root = parameters["bucket"], "/".join([parameters["bucket"], *steps])
        self.where, self._scratch = f"s3://{self._root}", scratch
        self._s3 = fs.S3FileSystem(
            region=parameters["region"],
            # With the library's three tries, a server that is out of reach is reported within the time for a start.
            connect_timeout=4,
            request_timeout=60,
            # In the background, a file's parts would pile up in memory.
            background_writes=False,
            allow_delayed_open=True,
            **_connection(parameters),
        )

    def check(self) -> str:
        try:
            # Only a listing is answered with the cause of a refusal. This folder is empty, however full the bucket.
            self._s3.get_file_info(
                fs.FileSelector(f"{self._root}/.target-adapter/test", allow_not_found=True)
            )
            if not self._has_bucket():
                raise AdminError(
                    f'There is no bucket "{self._bucket}". {_ADVICE["NO_SUCH_BUCKET"]}'
                )
        except OSError as error:
            raise self.explained(error) from None
        return "The right to write shows only when a file is written."

    def _has_bucket(self) -> bool:
        try:
            return bool(self._s3.get_file_info(self._bucket).type != fs.FileType.NotFound)
        except OSError as error:
            if "ACCESS_DENIED" in str(error):  # the login may see its own folder only
                return True
            raise

    def explained(self, error: OSError) -> AdminError:
        if error.filename or (error.errno and "AWS Error" not in str(error)):
            return AdminError(
                f"Cannot keep a file in {self._scratch} until its upload: {error.strerror}."
            )
        cause = str(error).rpartition("AWS Error ")[2].rstrip(". ")
        advice = next((text for sign, text in _ADVICE.items() if re.search(sign, cause)), "")
        return AdminError(f"Cannot use {self.where}: {cause}. {advice}".strip())

    def names(self, folder: str) -> list[str]:
        found = self._s3.get_file_info(
            fs.FileSelector(f"{self._root}/{folder}", allow_not_found=True)
        )
        return [each.base_name for each in found]

    def exists(self, path: str) -> bool:
        return bool(self._s3.get_file_info(f"{self._root}/{path}").is_file)

    def read(self, path: str) -> bytes:
        with self._s3.open_input_stream(f"{self._root}/{path}") as stream:
            return bytes(stream.read())

    def replace(self, path: str, data: bytes) -> None:
        with self._s3.open_output_stream(f"{self._root}/{path}") as stream:
            stream.write(data)

    def begin(self, path: str) -> IO[bytes]:
        # On the journal's disk, since the system's temporary folder may be held in memory.
        return tempfile.TemporaryFile(
            dir=self._scratch if self._scratch.is_dir() else None, buffering=2**18
        )

    def end(self, path: str, file: IO[bytes]) -> None:
        file.seek(0)
        with self._s3.open_output_stream(f"{self._root}/{path}") as stream:
            shutil.copyfileobj(file, stream, 10 * 2**20)

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        for old, new in moves:
            self._s3.move(f"{self._root}/{old}", f"{self._root}/{new}")

    def delete(self, path: str) -> None:
        if self.exists(path):
            self._s3.delete_file(f"{self._root}/{path}")


def _connection(parameters: Mapping[str, Any]) -> dict[str, str]:
    options: dict[str, str] = {}
    if endpoint := (parameters["endpoint"] or "").strip():
        if not (found := _ENDPOINT.fullmatch(endpoint)):
            raise AdminError(
                "Endpoint (endpoint) must be a server's address alone, such as https://example.com:9000."
            )
        options |= {"scheme": (found[1] or "https").lower(), "endpoint_override": found[2]}
    if parameters["login"] == "keys":
        options |= {
            "access_key": parameters["accessKey"].strip(),
            "secret_key": parameters["secretKey"].strip(),
        }
    if trusted := parameters["caFile"]:
        if not trusted.is_file():
            raise AdminError(f"Trusted certificates (caFile): there is no file {trusted}.")
        options["tls_ca_file_path"] = str(trusted)
    return options
