"""The one door through which the window and the commands reach environments.

`Host` stands for a machine and an account, and `EnvironmentService` for one environment there.
Their calls lie in groups, a module for each in `calls`. All that a call takes or returns is plain
data, so it can cross a process.
"""

from admin_gui.service.interface import EnvironmentService, Host
from admin_gui.service.request import Request

__all__ = ["EnvironmentService", "Host", "Request"]
