import pytest

from admin_gui.sdk import AbstractTarget, Boolean, IUserTarget, String


@pytest.mark.parametrize(
    ("name", "words"), [("HTTPAuditTrail", "HTTP Audit Trail"), ("Db2_Loader", "Db2 Loader")]
)
def test_the_type_name_is_the_class_name_in_words(name, words):
    assert type(name, (AbstractTarget,), {})().getTargetTypeName() == words


def test_the_base_class_has_the_whole_interface():
    assert isinstance(AbstractTarget(), IUserTarget)


def test_a_target_reads_its_typed_rows_from_the_file(write):
    class Masker(AbstractTarget):
        def getProperties(self):
            return [String("field"), Boolean("mask")]

    target = Masker()
    target.properties_path = write(
        "a.properties", "field.10=B\nfield.2=K\\u00f6ln\nmask.2=true\nother=1\n"
    )
    assert target.read_properties() == [
        {"field": "Köln", "mask": True},
        {"field": "B", "mask": False},
    ]
