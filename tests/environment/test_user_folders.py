"""Where a user's own files go."""

import json

from admin_gui.environment import user_folders as places
from tests.fixtures import ending, start_admin


def test_all_of_a_users_files_lie_in_the_home_that_the_variable_names(user_folders):
    paths = [
        places.config_folder(),
        places.data_folder(),
        places.cache_folder(),
        places.log_folder(),
        places.key_file(),
    ]
    assert [path.relative_to(user_folders).as_posix() for path in paths] == [
        "config",
        "data",
        "cache",
        "log",
        "data/secrets.key",
    ]


def test_a_relative_home_is_the_same_folder_for_the_adapter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TARGET_ADMIN_HOME", "mine")
    assert ending(start_admin("init", "Demo", "--demo")) == (0, "")
    assert ending(start_admin("run", "Demo", "--until-idle")) == (0, "")
    listed = json.loads((tmp_path / "mine" / "config" / "environments.json").read_bytes())
    assert [row["name"] for row in listed["environments"]] == ["Demo"]
    assert not (tmp_path / "Demo" / "mine").exists()
