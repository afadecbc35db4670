"""Where the files of one user go."""

import os
from pathlib import Path

import platformdirs

APPLICATION = "target-adapter-admin"


def config_folder() -> Path:
    """Returns the folder of the list of environments and of the preferences."""
    return platformdirs.user_config_path(APPLICATION, appauthor=False)


def data_folder() -> Path:
    """Returns the folder of the key, and of the environments that were given no other."""
    return platformdirs.user_data_path(APPLICATION, appauthor=False)


def cache_folder() -> Path:
    """Returns the folder of all that can be made again."""
    return platformdirs.user_cache_path(APPLICATION, appauthor=False)


def log_folder() -> Path:
    """Returns the folder of the window's own log."""
    return platformdirs.user_log_path(APPLICATION, appauthor=False)


def key_file() -> Path:
    """Returns the file of the key that encrypts the secrets."""
    return Path(os.environ.get("TARGET_ADMIN_KEY_FILE") or data_folder() / "secrets.key")
