"""Exporting, in the window, a package into which someone has typed a password."""

import zipfile


def test_export_asks_about_a_password_in_code_and_can_be_called_off(operator, site, tmp_path):
    with open(site.folder / "packages" / "probe.py", "a") as package:
        package.write('\nAPI_PASSWORD = "hunter2-typed"\n')
    archive = tmp_path / "test.zip"
    operator.start(site.folder)

    def call_off(question):
        assert "packages/probe.py, line" in question.text() + question.informativeText()
        assert "hunter2" not in question.text() + question.informativeText()
        operator.press("Cancel", question)

    def try_to_export(dialog):
        operator.press("Export", dialog, call_off)
        operator.press("Cancel", dialog)

    operator.choose("Export Environment", operator.picking(archive), try_to_export)
    assert not archive.exists()
    operator.choose("Export Environment", operator.picking(archive), "Export", "Export Anyway")
    with zipfile.ZipFile(archive) as files:
        assert "packages/probe.py" in files.namelist()
