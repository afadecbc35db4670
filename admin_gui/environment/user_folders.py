"""Where the files of one user go."""

import os
from pathlib import Path

import platformdirs

APPLICATION = "target-adapter-admin"


def config_folder() -> Path:
    return platformdirs.user_config_path(APPLICATION, appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path(APPLICATION, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(APPLICATION, appauthor=False)


def key_file() -> Path:
    return Path(os.environ.get("TARGET_ADMIN_KEY_FILE") or data_folder() / "secrets.key")
