"""Takes the colour out of what may no longer be true, so that none of it looks well."""

from __future__ import annotations

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget


def grey_out(widget: QWidget, is_grey: bool) -> None:
    """Shows a widget and all within it in shades of grey, or in its colours again."""
    effect = widget.graphicsEffect()
    if effect is not None:
        effect.setEnabled(is_grey)
    elif is_grey:
        # Imported on first use, to keep the window's start quick.
        from PySide6.QtWidgets import QGraphicsColorizeEffect

        greying = QGraphicsColorizeEffect(widget)
        greying.setColor(QColor("black"))
        widget.setGraphicsEffect(greying)
