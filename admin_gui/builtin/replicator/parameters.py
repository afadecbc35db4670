"""The parameters that every built-in source has for the format of its messages."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from admin_gui.sdk import Boolean, Choice, File, Number, String, Table
from admin_gui.sdk.parameters import Parameter


class MessageFormat(StrEnum):
    """What a source's messages hold."""

    JSON = "json"
    REPLICATOR = "replicator"


FORMAT_KEYS = ("format", "layouts", "codePage")
_FOR_REPLICATOR = {"format": MessageFormat.REPLICATOR.value}


def format_parameters() -> list[Parameter]:
    """Returns `format`, `layouts` and `codePage`, for a source's `getMetadata`."""
    return [
        Choice(
            "format",
            "Format",
            {
                MessageFormat.JSON.value: "JSON (ours or Debezium's)",
                MessageFormat.REPLICATOR.value: "Event Replicator (binary)",
            },
            default=MessageFormat.JSON.value,
        ),
        Table(
            "layouts",
            "Layouts",
            _layout_columns(),
            visible_when=_FOR_REPLICATOR,
            help="How to read each file whose messages carry no field table.",
        ),
        Number(
            "codePage",
            "Code page",
            whole=True,
            minimum=1,
            visible_when=_FOR_REPLICATOR,
            help="Of the records' text, where the messages name none. Such as 37, 273 or 1047.",
        ),
    ]


def _layout_columns() -> list[Parameter]:
    return [
        Number("fnr", "File number", whole=True, minimum=1, maximum=65535, required=True),
        String("name", "Name", help="The file's name in events. By default the DDM's."),
        File("fdt", "FDT", per_environment=False, help="FDT text, or ADACMP's FNDEF cards."),
        String(
            "buffer",
            "Format buffer",
            multiline=True,
            help="The subscription's, such as AA,AE,AIC,AI1-4.",
        ),
        File("ddm", "DDM", per_environment=False, help="A DDM source, or a SYSTRANS file."),
        Number("dbid", "Database", whole=True, minimum=1, help="By default any."),
        String("subscription", "Subscription", help="By default any."),
        String(
            "beforeBuffer",
            "Before buffer",
            multiline=True,
            help="For before images, if it differs.",
        ),
        String(
            "keyBuffer",
            "Key buffer",
            multiline=True,
            help="Without it, key images are passed over.",
        ),
        Boolean("skip", "Skip", default=False, help="Pass over this file's records."),
    ]


def reads_replicator(parameters: Mapping[str, Any]) -> bool:
    """Tells whether a source is set to the replicator's format."""
    return bool(parameters.get("format") == MessageFormat.REPLICATOR)
