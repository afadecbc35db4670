from admin_gui.sdk import AbstractTarget, Layout
from admin_gui.targets.database.form import FORM


class Database(AbstractTarget):
    """Keeps SQL tables equal to the source's files."""

    def getMetadata(self) -> Layout:
        return FORM
