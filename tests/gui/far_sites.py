"""Puts environments into the user's list as a server's."""

from admin_gui.environment import registry, server_list

#: The call of an editor's Save.
SAVE = "watching.save_and_attend"


def list_on(remote, folder, name):
    """Lists a folder as the server's, which sees the same disk. Returns it as the window has it."""
    registry.forget(folder)
    server_list.remember(remote.path(folder), name)
    return remote.path(folder)
