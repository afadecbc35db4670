"""Words a number of things in English."""


def plural(noun: str, number: float) -> str:
    """Returns the form of a regular noun that goes with a number."""
    return noun if number == 1 else f"{noun}s"


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 row" or "2,500 rows"."""
    return f"{number:,} {plural(noun, number)}"
