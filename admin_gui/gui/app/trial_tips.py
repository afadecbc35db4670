"""Tells the four ways of trying something out apart, alike in menus and on buttons."""

CHECK_TIP = "See whether each saved source and target comes up. No events are sent"
TEST_TIP = "See whether this one comes up with the values shown. No events are sent"
TRY_TIP = "Send a target a few events, which it really writes, or see a source's first ones"
PREVIEW_TIP = "See what this target would create, such as tables. Nothing is written"


def values_tried(*, is_from_editor: bool) -> str:
    """Returns the words for the settings with which a Try runs."""
    if is_from_editor:
        return "the values in its editor, saved or not"
    return "the saved values"
