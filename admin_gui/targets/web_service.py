"""The built-in target that posts events to a web service."""

from admin_gui.sdk import AbstractTarget, Layout
from admin_gui.targets.web_settings import LAYOUT


class WebService(AbstractTarget):
    """Posts batches of events to a URL as JSON, each with an idempotency key."""

    libraries = ("httpx",)

    def getMetadata(self) -> Layout:
        return LAYOUT
