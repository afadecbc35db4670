"""The editor flags a name that matches nothing, at its field."""

from admin_gui.adapter.journal import known_names
from admin_gui.model.known_names import KnownFile, KnownNames


def test_a_misspelt_name_is_flagged_until_it_is_confirmed(operator, site):
    site.add("In", {"queue": "q"}, "Feed", "source")
    known_names.write(site.folder, "In", KnownNames(files={"STAFF": KnownFile(fields={"BIRTH"})}))
    operator.start(site.folder)
    editor = operator.open("Audit")
    editor.form.focus_field("@omit")
    operator.type("Fields to leave out", "BRITH")
    assert "Do you mean BIRTH?" in operator.field("Fields to leave out").accessibleDescription()
    operator.type("Names that may match nothing", "BRITH")
    assert not operator.field("Fields to leave out").property("invalid")
