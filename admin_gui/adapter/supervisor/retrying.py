"""How long a source or target that has failed waits before it is tried again."""

from __future__ import annotations

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
#: Servers lock an account after a few wrong passwords in a short time.
LOGIN_PAUSES = (5 * 60, 15 * 60, 60 * 60)
#: With --until-idle, so many failures in a row at one position end a worker.
PATIENCE = 4


class Backoff:
    """Counts the failures in a row at one position."""

    def __init__(self) -> None:
        self._position = -1
        self._failures = 0
        self._refused_logins = 0

    def note_failure(
        self, position: int, *, is_login_refused: bool = False, is_narrowing: bool = False
    ) -> float:
        """Returns the seconds to wait. A smaller batch is tried at once."""
        if position != self._position:
            self._position = position
            self._failures = 0
            self._refused_logins = 0
        if is_login_refused:
            self._refused_logins += 1
            return LOGIN_PAUSES[min(self._refused_logins, len(LOGIN_PAUSES)) - 1]
        if is_narrowing:
            return 0
        self._failures += 1
        doublings = min(self._failures - 1, 10)
        return min(FIRST_PAUSE * 2.0**doublings, LONGEST_PAUSE)

    def forget_failures(self) -> None:
        """Begins to count anew, since what has failed is out of the way."""
        self._failures = 0

    @property
    def is_exhausted(self) -> bool:
        """Whether a run that is to end by itself gives up."""
        return self._failures >= PATIENCE or self._refused_logins > 0
