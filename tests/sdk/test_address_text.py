"""An address as one text and as fields: nothing is lost between the two."""

import os
import random

import pytest

from admin_gui.builtin.database.connecting.url import parse
from admin_gui.sdk.address_text import (
    AddressParts,
    edited_settings,
    edited_url,
    is_settings_form,
    split_settings,
    split_url,
)

SEEDS = range(int(os.environ.get("ADDRESS_SEEDS", "300")))
REFERENCES = ["${env:NAME}", "${secret:a/b?c@d:e,f;g}", "${hidden:url.password#2}"]
URL_PARTS = {
    "kind": ["postgresql", "postgres", "mysql+pymysql", "DB2", "${env:KIND}"],
    "login": ["", "u", "u:p%40", "u:p@s/s:#?", "a@corp:x", *(f"u:{each}" for each in REFERENCES)],
    "host": ["", "db1", "10.0.0.1", "[::1]", "[fe80::1%25eth0]", "a,b", "a,[::2]", *REFERENCES],
    "port": ["", "5432", "05432", *REFERENCES],
    "database": ["", "hr", "a%20b", "a b", "/abs/ü.db", "C:\\data\\x.db", *REFERENCES],
    "options": ["", "a=1", "b=2&a=%2F&a=3", "host=/run/pg", *(f"p={each}" for each in REFERENCES)],
}
SETTINGS = {"host": "HOSTNAME", "port": "PORT", "database": "DATABASE"}
SETTING_VALUES = ["h", "50000", "{a;b}", "a b ", "::1", *REFERENCES]


def written(parts):
    """Writes a URL without the code under test."""
    hosts = [parts.host] if parts.host in REFERENCES else parts.host.split(",")
    port = parts.port and f":{parts.port}"
    return "".join(
        [
            f"{parts.kind}://",
            parts.login and f"{parts.login}@",
            ",".join(host + port for host in hosts),
            parts.database and f"/{parts.database}",
            parts.options and f"?{parts.options}",
        ]
    )


def test_a_url_splits_into_what_it_was_made_of_and_an_edit_touches_one_part():
    for seed in SEEDS:
        chance = random.Random(seed)
        parts = AddressParts(**{name: chance.choice(texts) for name, texts in URL_PARTS.items()})
        text = written(parts)
        assert split_url(text) == parts, seed
        assert edited_url(parts, parts) == text, seed
        name = chance.choice(["kind", "host", "port", "database", "options"])
        edited = parts._replace(**{name: chance.choice(URL_PARTS[name])})
        assert edited_url(parts, edited) == written(edited), seed


def test_settings_keep_their_order_case_and_spaces_through_an_edit():
    for seed in SEEDS:
        chance = random.Random(seed)
        names = chance.sample([*SETTINGS.values(), "UID", "PWD", "Security"], chance.randint(1, 6))
        values = {name: chance.choice(SETTING_VALUES) for name in names}
        pieces = {}
        for name in names:
            spelled = chance.choice([name, name.lower()])
            pieces[name] = (spelled + chance.choice(["=", " = "]), chance.choice([";", "; "]))

        def text_of(values, pieces=pieces):
            return "".join(start + values[name] + end for name, (start, end) in pieces.items())

        text = text_of(values)
        assert is_settings_form(text), seed
        parts = split_settings(text, "db2")
        assert edited_settings(text, parts, parts) == text, seed
        part, name = chance.choice(list(SETTINGS.items()))
        assert getattr(parts, part) == values.get(name, ""), seed
        edited = parts._replace(**{part: chance.choice(SETTING_VALUES)})
        new_text = edited_settings(text, parts, edited)
        assert split_settings(new_text, "db2") == edited, seed
        if name in values:
            assert new_text == text_of({**values, name: getattr(edited, part)}), seed


def test_any_text_that_is_split_adds_up_to_itself_again():
    atoms = [*"a1:/?@,[];={} #%", "://", "x://", "PORT=", *REFERENCES]
    for seed in SEEDS:
        chance = random.Random(seed)
        text = chance.choice(["x://", "A="]) + "".join(
            chance.choices(atoms, k=chance.randint(0, 9))
        )
        parts = split_url(text)
        if parts:
            assert edited_url(parts, parts) in (text, text.removesuffix("/")), seed
        parts = split_settings(text, "db2")
        if parts:
            assert edited_settings(text, parts, parts) == text, seed


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        ("postgresql://h:1/d", {"host": "::1"}, "postgresql://[::1]:1/d"),
        ("postgresql://h:1/d", {"host": "a,b:2"}, "postgresql://a:1,b:2/d"),
        ("postgresql://a:1,b:2/d", {"database": "e"}, "postgresql://a:1,b:2/e"),
        ("postgresql://u:p@h/d", {"options": "a=b@c"}, "postgresql://u:p@h/d?a=b%40c"),
        ("postgresql://h/d", {"database": "why?"}, "postgresql://h/why%3F"),
        ("sqlite:///a.db", {"database": "/tmp/b.db"}, "sqlite:////tmp/b.db"),
    ],
)
def test_what_is_typed_into_a_field_stays_in_that_part(text, edit, expected):
    parts = split_url(text)
    assert edited_url(parts, parts._replace(**edit)) == expected


def test_the_database_target_reads_each_part_as_the_fields_show_it(tmp_path):
    old = split_url("postgresql://u:p@s/s@h/d")
    text = edited_url(old, old._replace(host="::1", port="7", options="application_name=a@b"))
    url = parse(text, None, None, tmp_path).url
    assert (url.password, url.host, url.port, url.database) == ("p@s/s", "::1", 7, "d")
    assert url.query == {"application_name": "a@b"}


def test_new_options_take_the_place_of_the_other_settings():
    text = "UID=u;HOSTNAME=h;Security=SSL;DATABASE=d"
    parts = split_settings(text, "db2")
    assert parts.options == "UID=u;Security=SSL"
    edited = parts._replace(options="UID=v", port="1")
    assert edited_settings(text, parts, edited) == "HOSTNAME=h;DATABASE=d;PORT=1;UID=v"


@pytest.mark.parametrize("text", ["${env:URL}", "no address", " postgresql://h/d", "x://h?"])
def test_a_text_that_the_fields_would_change_is_not_split(text):
    assert split_url(text) is None
