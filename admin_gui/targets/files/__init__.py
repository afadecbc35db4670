"""The built-in target that writes files."""

from admin_gui.sdk import AbstractTarget, Layout
from admin_gui.targets.files.settings import LAYOUT


class Files(AbstractTarget):
    """Writes JSON Lines, CSV or Parquet files to a folder or an S3 bucket."""

    def getMetadata(self) -> Layout:
        return LAYOUT
