"""Where the files of one user go."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

APPLICATION = "target-adapter-admin"
#: Names one folder for all of the user's files, in place of the system's folders.
HOME_VARIABLE = "TARGET_ADMIN_HOME"
KEY_VARIABLE = "TARGET_ADMIN_KEY_FILE"


def config_folder() -> Path:
    """Returns the folder of the list of environments and of the preferences."""
    return _folder("config", platformdirs.user_config_path)


def data_folder() -> Path:
    """Returns the folder of the key, and of the environments that were given no other."""
    return _folder("data", platformdirs.user_data_path)


def cache_folder() -> Path:
    """Returns the folder of all that can be made again."""
    return _folder("cache", platformdirs.user_cache_path)


def log_folder() -> Path:
    """Returns the folder of the window's own log."""
    return _folder("log", platformdirs.user_log_path)


def key_file() -> Path:
    """Returns the file of the key that encrypts the secrets."""
    return Path(os.environ.get(KEY_VARIABLE) or data_folder() / "secrets.key")


def _folder(name_in_home: str, system_folder: Callable[..., Path]) -> Path:
    home = os.environ.get(HOME_VARIABLE)
    if home:
        return Path(home, name_in_home)
    return system_folder(APPLICATION, appauthor=False)


def _make_variables_absolute() -> None:
    """Keeps a relative path's meaning for the adapter, which works in another folder."""
    for variable in (HOME_VARIABLE, KEY_VARIABLE):
        path = os.environ.get(variable)
        if path:
            os.environ[variable] = os.path.abspath(os.path.expanduser(path))


_make_variables_absolute()
