"""Times before 1970, which the functions of Windows refuse."""

import pytest

from admin_gui.model.search import time_text
from admin_gui.model.search_words import read_time


@pytest.mark.parametrize("text", ["1960-03-04 05:06:07", "1970-01-01 00:00:00"])
def test_an_early_time_is_shown_as_it_was_asked_for(text):
    assert time_text(read_time(text)) == text
