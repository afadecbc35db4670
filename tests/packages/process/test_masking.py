import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.packages.process.masking import masker


@given(
    st.text(),
    st.sampled_from(
        [str, repr, ascii, json.dumps, quote, quote_plus, lambda text: repr(text + '"')]
    ),
)
def test_a_secret_is_masked_however_it_is_escaped(middle, escape):
    secret = f"Start{middle}End"
    masked = masker([secret])(f"<{escape(secret)}>")
    assert "Start" not in masked and "End" not in masked


def test_each_line_of_a_secret_is_masked_but_not_bare_punctuation():
    assert masker(["{\n  abc\r\n  def\n}"])("{ def }") == "{ ******** }"


def test_a_secret_that_holds_another_is_masked_whole():
    assert masker(["abc", "abcdef", "", " "])("a abcdef") == "a ********"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgresql://me:p@ss:x@db:5432/a", "postgresql://me:********@db:5432/a"),
        ("redis://:pass@db", "redis://:********@db"),
        ("jdbc:x://db?user=me&password=pass&ssl=1", "jdbc:x://db?user=me&password=********&ssl=1"),
        ("http://db:80/a@b and me@db", "http://db:80/a@b and me@db"),
    ],
)
def test_only_the_password_of_a_url_is_masked(text, masked):
    assert masker([])(text) == masked
