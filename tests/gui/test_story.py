"""The product's main job, from the first start to the log."""

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QTableView

PACKAGE = """
    from admin_gui.sdk import AbstractTarget, Boolean, Directory, Number, String

    __version__ = "4.2"

    class LedgerFeed(AbstractTarget):
        def getMetadata(self):
            return [
                Directory("folder", "Output folder", required=True),
                Number("limit", "Limit", default=10),
                String("password", "Password", secret=True),
            ]

        def getProperties(self):
            return [String("field", "Field"), Boolean("mask", "Mask")]

        def isServiceOkay(self):
            assert self.parameters["folder"].name == "ledger"
            assert self.parameters["limit"] == 9007199254740993
            assert self.parameters["password"] == "s3cr3t-word"
            assert self.read_properties() == [
                {"field": "SALARY", "mask": True},
                {"field": "NAME", "mask": False},
            ]
            return True

    class Unreachable(AbstractTarget):
        def isServiceOkay(self):
            raise ConnectionError("connection refused (db1:5432)")
"""


def test_an_operator_registers_a_package_edits_a_target_saves_and_checks(
    operator, qtbot, write, tmp_path
):
    package = write("mine/ledger.py", PACKAGE)
    Image.new("RGB", (16, 16), "#ff0080").save(package.with_name("LedgerFeed.png"))
    folder = tmp_path / "staging"
    window = operator.start()
    assert {"Demo", "Console Dump", "Audit Trail", "Audit"} <= set(operator.rows())

    def in_preferences(dialog):
        operator.press("Add", dialog, operator.filling("Create", Name="Staging", Folder=folder))
        operator.press("Register", dialog, operator.picking(package))
        assert operator.rows(dialog.adapter.packages) == ["ledger.py", "Ledger Feed", "Unreachable"]
        operator.press("Close", dialog)

    operator.choose("Preferences", in_preferences)
    assert (
        operator.select("Ledger Feed").icon.pixmap(16).toImage().pixelColor(8, 8).name()
        == "#ff0080"
    )

    operator.choose("Add Target", operator.filling("Add", Name="Books"))
    operator.type("Description", "For the accounts")
    operator.type("Output folder", "ledger")
    operator.type("Limit", "9007199254740993")
    operator.type("Password", "s3cr3t-word")
    table = window.tabs.editor.findChild(QTableView)
    QApplication.clipboard().setText("SALARY\tTRUE\r\nNAME\tFALSE\r\n")
    table.setFocus()
    qtbot.keyClick(table, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert operator.tabs() == ["Books [Staging] *"]
    assert operator.badge("Books").unsaved
    qtbot.keyClick(table, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert operator.tabs() == ["Books [Staging]"]

    operator.select("Unreachable")
    operator.choose("Add Target", operator.filling("Add", Name="Far away"))
    rows = operator.check()
    assert rows["Books"] == ["Ledger Feed", "4.2", "Active", ""]
    assert rows["Far away"][2] == "Not active"
    assert "connection refused (db1:5432)" in rows["Far away"][3]
    operator.press("Details")
    assert "ledger.py" in window.views.view("Startup").details.toPlainText()

    log = (folder / "logs" / "sqlrep.log").read_text()
    assert (
        "information at startup:\nType : Ledger Feed\nName : Books\n"
        "Description : For the accounts\nVersion : 4.2 [" in log
    )
    assert "ART0411I" in log
    assert "State : Active" in log
    assert "field.0=SALARY" in package.with_name("Books.Staging.properties").read_text()
    assert not any(
        b"s3cr3t-word" in path.read_bytes()
        for path in tmp_path.rglob("*")
        if path.is_file() and path != package
    )
