"""The parameters of the Files target."""

from __future__ import annotations

from admin_gui.sdk import Boolean, Choice, Directory, File, Group, Layout, Number, String

_IN_S3 = {"storage": "s3"}
_WITH_KEYS = {"login": "keys"}

_BUCKET: Layout = [
    String(
        "bucket",
        "Bucket",
        required=True,
        pattern=r"[\w.-]+",
        pattern_words="a bucket's name alone, of letters, digits and . _ -",
        has_choices=True,
        visible_when=_IN_S3,
        per_environment=True,
        destination=True,
        help="The name alone. The bucket must exist.",
    ),
    String(
        "prefix",
        "Folder in the bucket",
        visible_when=_IN_S3,
        per_environment=True,
        destination=True,
        help="Such as adabas/hr.",
    ),
    String(
        "endpoint",
        "Endpoint",
        visible_when=_IN_S3,
        per_environment=True,
        destination=True,
        help="Empty for Amazon S3. For another server, its address, "
        "such as https://minio.example.com:9000.",
    ),
    String(
        "region",
        "Region",
        default="us-east-1",
        required=True,
        pattern=r"[\w-]+",
        pattern_words="a region's code, such as eu-central-1",
        visible_when=_IN_S3,
        per_environment=True,
        help="The bucket's region. MinIO takes us-east-1.",
    ),
    Choice(
        "login",
        "Login",
        {"keys": "Access key", "machine": "This machine's AWS profile or role"},
        default="keys",
        required=True,
        visible_when=_IN_S3,
        per_environment=True,
        help="It needs the rights to list, read, write and delete in the folder.",
    ),
    String(
        "accessKey",
        "Access key",
        required=True,
        visible_when=_WITH_KEYS,
        per_environment=True,
        help="Its ID.",
    ),
    String(
        "secretKey",
        "Secret key",
        required=True,
        secret=True,
        visible_when=_WITH_KEYS,
        help="Stored encrypted.",
    ),
    File(
        "caFile",
        "Trusted certificates",
        visible_when=_IN_S3,
        help="A PEM file, for a server whose certificate the system does not trust. Linux only.",
    ),
]

_ROLLING: Layout = [
    Number(
        "rollSize",
        "Roll over at (MB)",
        default=64,
        minimum="0.001",
        maximum=2000,
        required=True,
        help="The files are finished once one has this size, at the end of the transaction.",
    ),
    Number(
        "rollTime",
        "Roll over after (s)",
        default=10,
        minimum="0.1",
        maximum=86400,
        required=True,
        help="No event waits longer than this for its file to appear.",
    ),
]

LAYOUT: Layout = [
    Choice(
        "storage",
        "Write to",
        {"folder": "A folder", "s3": "An S3 bucket"},
        default="folder",
        required=True,
        per_environment=True,
        destination=True,
        help="A bucket needs pyarrow.",
    ),
    Directory(
        "folder",
        "Folder",
        required=True,
        visible_when={"storage": "folder"},
        destination=True,
        help="It is created if it is missing.",
    ),
    Choice(
        "format",
        "Format",
        {"jsonl": "JSON Lines", "csv": "CSV", "parquet": "Parquet"},
        default="jsonl",
        required=True,
        destination=True,
        help="JSON Lines can feed another adapter. "
        "CSV and Parquet make a folder for each file. Parquet needs pyarrow.",
    ),
    Boolean(
        "describeEach",
        "Describe the fields in every file",
        default=True,
        visible_when={"format": "jsonl"},
        help="Repeats the create events, so that a file can be read without those before it.",
    ),
    Choice(
        "separator",
        "Separator",
        {"comma": "Comma", "semicolon": "Semicolon", "tab": "Tab"},
        default="comma",
        required=True,
        visible_when={"format": "csv"},
        help="Choose the one that your spreadsheet expects.",
    ),
    Boolean(
        "exactText",
        "Write text unchanged",
        visible_when={"format": "csv"},
        help="For files that a program reads. Otherwise text such as +49 or =A1 "
        "gets a ' in front, so that a spreadsheet runs no formula.",
    ),
    Group("S3", _BUCKET),
    Group("Rolling", _ROLLING),
]
