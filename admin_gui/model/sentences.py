"""Lets texts that others have written stand beside our own."""


def sentence(text: str) -> str:
    """Ends an error's words with a full stop, so that more can follow."""
    if text.endswith((".", "?", "!", "…")):
        return text
    return f"{text}."
