"""The environment's setting `sameOrigins`: the operator's word that origins are one."""

from __future__ import annotations

from admin_gui.sdk.name_lists import split_names


class SameOrigins:
    """Reads such as `12/11 = 14/11`, or for whole databases `12 = 14`."""

    def __init__(self, text: str) -> None:
        #: Each origin or database as it was first written, in the order of the text.
        self._written: dict[str, str] = {}
        self._groups: list[set[str]] = []
        for equation in split_names(text):
            names = [name.strip() for name in equation.split("=") if name.strip()]
            for name in names:
                self._written.setdefault(name.casefold(), name)
            self._groups.append({name.casefold() for name in names})

    def all_names(self, origin: str) -> list[str]:
        """Returns an origin and all that are declared the same, directly or through others."""
        found = {origin.casefold(): origin}
        to_follow = [origin]
        while to_follow:
            for other in self._declared_same(to_follow.pop()):
                if other.casefold() not in found:
                    found[other.casefold()] = other
                    to_follow.append(other)
        return list(found.values())

    def representative(self, origin: str | None) -> str | None:
        """Returns the origin that stands for all that are the same: the one written first."""
        if origin is None:
            return None
        first = min(self.all_names(origin), key=self._rank)
        return self._written.get(first.casefold(), first)

    def _declared_same(self, origin: str) -> list[str]:
        database, rest = _split(origin)
        same = []
        for group in self._groups:
            if origin.casefold() in group:
                same += [self._written[name] for name in group]
            elif database.casefold() in group:
                same += [self._written[name] + rest for name in group if not _split(name)[1]]
        return same

    def _rank(self, origin: str) -> tuple[int, str]:
        keys = (origin.casefold(), _split(origin)[0].casefold())
        places = [place for place, name in enumerate(self._written) if name in keys]
        return min(places, default=len(self._written)), origin


def _split(origin: str) -> tuple[str, str]:
    """Returns an origin's database, and the rest with its separator."""
    for separator in "/.":
        database, found, rest = origin.partition(separator)
        if found:
            return database, separator + rest
    return origin, ""
