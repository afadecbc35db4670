"""Reads what a Files target has written, as a consumer does."""

import csv
import io
import json
from decimal import Decimal
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

FORMATS = ["jsonl", "csv", "parquet"]


class Output:
    def __init__(self, settings, system, root):
        self.settings, self.system, self.root = settings, system, str(root)

    def paths(self, *, hidden=False):
        found = self.system.get_file_info(
            fs.FileSelector(self.root, recursive=True, allow_not_found=True)
        )
        paths = sorted(each.path.removeprefix(f"{self.root}/") for each in found if each.is_file)
        return [path for path in paths if path.startswith(".") == hidden]

    def content(self, path):
        with self.system.open_input_stream(f"{self.root}/{path}") as stream:
            return stream.read()

    def events(self):
        return [event for path in self.paths() for event in _lines(self.content(path))]

    def rows(self, paths=None):
        """The records, oldest first."""
        rows = []
        for path in paths or self.paths():
            content, kind = self.content(path), PurePosixPath(path).suffix
            if kind == ".jsonl":
                rows += [event["data"] for event in _lines(content) if "data" in event]
            elif kind == ".csv":
                assert content.endswith(b"\r\n")
                rows += csv.DictReader(io.StringIO(content.decode(), newline=""), strict=True)
            else:
                rows += pq.ParquetFile(pa.BufferReader(content)).read().to_pylist()
        return rows

    def numbers(self):
        return [int(row["ISN"]) for row in self.rows()]

    def take(self):
        """The numbers in the finished files, which are deleted."""
        numbers = self.numbers()
        for path in self.paths():
            self.system.delete_file(f"{self.root}/{path}")
        return numbers


def _lines(content):
    assert content.endswith(b"\n")
    return [json.loads(line, parse_float=Decimal) for line in content.splitlines()]


def in_folder(folder):
    return Output({"folder": str(folder)}, fs.LocalFileSystem(), folder.as_posix())


def in_bucket(minio):
    settings = minio.new_bucket()
    return Output(settings, minio.client(), f"{settings['bucket']}/{settings['prefix']}")
