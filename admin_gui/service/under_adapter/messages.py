"""What a caller sends to the adapter's worker. The answers are those of a server."""

from __future__ import annotations

import msgspec

from admin_gui.model.consent import Consent
from admin_gui.model.hosts import HostPath
from admin_gui.service.remote.messages import Progress, Raised, Returned

#: After the call, this is all that a caller says.
CANCEL = b"cancel"


class AdapterCall(msgspec.Struct, frozen=True):
    """Holds a call, and all that it would have had from the caller's process."""

    module_name: str
    group_name: str
    method_name: str
    folder: HostPath
    arguments: dict[str, bytes]
    consent: Consent
    is_remote: bool
    #: Where the relative paths among the arguments begin.
    working_folder: HostPath
    #: Who acts, for the history and the log.
    account: str
    #: The answer to a question comes to another worker than the one that has asked.
    token_key: bytes


FromWorker = Progress | Returned | Raised
