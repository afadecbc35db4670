"""The files, origins, subscriptions and fields that sources have had."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from admin_gui.model.entries import folded
from admin_gui.sdk.declared_fields import MAX_FIELDS
from admin_gui.sdk.event_format import Line, origin_of
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.schema import decode_exactly


class FieldArrival(msgspec.Struct, array_like=True):
    """An event that has brought fields which its file had never had."""

    new_paths: list[str]
    #: The paths that it had beside those.
    other_paths: list[str]
    #: Whether it was a `create`.
    is_declared: bool
    #: Whether it was the file's first event from some origin, or by some subscription.
    is_of_new_place: bool
    #: Whether all targets had it before its names were learnt, as under version 1.
    was_delivered: bool = False

    def lacks(self, path: str) -> bool:
        """Tells whether it was without a field. An empty group tells nothing of its members."""
        present = [*self.new_paths, *self.other_paths]
        groups = [each for each in present if f"{path}.".startswith(f"{each}.")]
        if not groups:
            return True
        innermost = max(groups, key=len)
        return innermost != path and any(each.startswith(f"{innermost}.") for each in present)


class KnownFile(msgspec.Struct):
    """What has been seen under one file name."""

    #: In the order in which they came.
    origins: list[str] = []
    subscriptions: set[str] = set()
    #: Each field and group with its path, such as `INCOME.SALARY`.
    fields: set[str] = set()
    #: The names of its key's fields, if a `create` has told them.
    key: list[str] = []
    #: In their order, which holds within one source. So `KnownNames.merge` leaves them out.
    arrivals: list[FieldArrival] = []

    @property
    def origins_or_none(self) -> Sequence[str | None]:
        """The origins, or just None for a file whose events name none."""
        return self.origins or (None,)

    @property
    def size(self) -> int:
        """The number of names that are known."""
        return len(self.origins) + len(self.subscriptions) + len(self.fields)

    def learn_fields(self, paths: list[str], line: Line, is_of_new_place: bool) -> None:
        """Takes in the paths that an event has."""
        if self.fields.issuperset(paths):
            return
        distinct = dict.fromkeys(paths)
        new = [path for path in distinct if path not in self.fields]
        others = [path for path in distinct if path in self.fields]
        others += line.unchanged or ()
        self.arrivals.append(FieldArrival(new, others, line.op == "create", is_of_new_place))
        self.fields.update(new)


class KnownNames(msgspec.Struct):
    """What has been seen of some sources."""

    version: int = 1
    files: dict[str, KnownFile] = {}

    def learn(self, line: Line) -> bool:
        """Takes in the names of one event. Returns whether any was new."""
        if line.file is None or line.op == "command":
            return False
        is_new = line.file not in self.files
        file = self.files.setdefault(line.file, KnownFile())
        size = file.size
        origin = origin_of(line)
        if origin is not None and origin not in file.origins:
            file.origins.append(origin)
        if line.subscription:
            file.subscriptions.add(line.subscription)
        is_of_new_place = file.size > size
        if line.op == "create":
            if line.key and list(line.key) != file.key:
                file.key = list(line.key)
                is_new = True
            paths = declared_paths(decode_exactly(line.fields or b"[]"))
            file.learn_fields(list(paths), line, is_of_new_place)
        elif len(file.fields) < MAX_FIELDS:
            for record in filter(None, (line.before, line.data)):
                file.learn_fields(list(_paths(decode_exactly(record))), line, is_of_new_place)
        return is_new or file.size > size

    def merge(self, other: KnownNames) -> None:
        """Takes in all that another knows."""
        for name, theirs in other.files.items():
            file = self.files.setdefault(name, KnownFile())
            file.origins += [origin for origin in theirs.origins if origin not in file.origins]
            file.subscriptions |= theirs.subscriptions
            file.fields |= theirs.fields
            file.key = theirs.key or file.key

    def has_file(self, written: str) -> bool:
        """Tells whether `FILE` or `ORIGIN:FILE` names a known file."""
        if written in self.files:
            return True
        for name, file in self.files.items():
            if any(names_file(written, name, origin) for origin in file.origins_or_none):
                return True
        return False

    def has_subscription(self, written: str) -> bool:
        """Tells whether a subscription is known, in any letter case."""
        names = (name for file in self.files.values() for name in file.subscriptions)
        return folded(written) in map(folded, names)

    def has_field(self, written: str) -> bool:
        """Tells whether `SALARY`, `INCOME.SALARY` or `STAFF.INCOME.SALARY` fits a known field."""
        file_name, _, path = written.partition(".")
        if file_name in self.files and path in self.files[file_name].fields:
            return True  # as the Data tab writes it, which needs no search
        last_step = written.casefold().rpartition(".")[2]
        for name, file in self.files.items():
            paths = [path for path in file.fields if path.casefold().endswith(last_step)]
            for origin in file.origins_or_none:
                if any(names_field(written, name, origin, path) for path in paths):
                    return True
        return False


def names_field(written: str, file: str, origin: str | None, path: str) -> bool:
    """Tells whether a text names the field at a path: by its last steps, or after its file."""
    written = written.casefold()
    path = path.casefold()
    if f".{path}".endswith(f".{written}"):
        return True
    return written.endswith(f".{path}") and names_file(
        written.removesuffix(f".{path}"), file, origin
    )


def declared_paths(fields: Iterable[Mapping[str, Any]], prefix: str = "") -> Iterator[str]:
    """Yields the path of each field and group of a `create`."""
    for field in fields:
        yield prefix + field["name"]
        yield from declared_paths(field.get("fields") or (), f"{prefix}{field['name']}.")


def _paths(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield prefix + name
            if isinstance(member, dict | list):
                yield from _paths(member, f"{prefix}{name}.")
    elif isinstance(value, list):
        for occurrence in value:
            if isinstance(occurrence, dict | list):
                yield from _paths(occurrence, prefix)
