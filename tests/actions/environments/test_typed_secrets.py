"""An export asks before it takes a password that was typed into a package."""

import pytest

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.typed_secrets import lines_with_secrets
from tests.fixtures import Site

PACKAGE = """from admin_gui.sdk import AbstractTarget
PASSWORD = "hunter22"
class Mailer(AbstractTarget):
    pass
"""


def test_an_export_names_the_line_and_waits_for_a_yes(tmp_path, write, admin):
    write("Downloads/mailer.py", PACKAGE)
    site = Site(lifecycle.create(tmp_path / "Test"))
    site.register(tmp_path / "Downloads" / "mailer.py")
    archive = tmp_path / "test.zip"
    printed = admin("export", site.folder, archive, status=1).output
    assert "mailer.py, line 2" in printed
    assert "hunter22" not in printed
    assert not archive.exists()
    admin("export", site.folder, archive, "--yes")
    assert archive.exists()


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.py", 'self.api_key: str = "abc"'),
        ("a.py", 'connect(user="ann", password="abc")'),
        ("a.py", 'post(url, auth=("ann", "abc"))'),
        ("a.py", 'headers = {"Authorization": "Bearer abc"}'),
        ("a.py", 'headers["X-Api-Key"] = b"abc"'),
        ("a.py", 'def log_in(user, password="abc"): pass'),
        ("a.py", 'word = os.environ.get("DB_PASSWORD", "abc")'),
        ("a.py", 'URL = "postgresql://ann:abc@db/hr"'),
        ("a.py", "# postgresql://ann:abc@db/hr"),
        ("a.py", 'password = "abc" and no Python ('),
        ("a.ini", "password = abc"),
        ("a.json", '{"user": "ann", "token": "abc"}'),
    ],
)
def test_a_typed_secret_is_found(tmp_path, name, line):
    (tmp_path / name).write_text(f"\n{line}\n")
    assert lines_with_secrets(tmp_path / name) == [2]


@pytest.mark.parametrize(
    "line",
    [
        'String("password", "Password", secret=True)',
        'password = self.parameters["password"]',
        'PASSWORD = "password"',
        'token = ""',
        'TOKEN_HEADER = "X-Token"',
        'url = f"postgresql://{user}:{password}@db/hr"',
        'url = "postgresql://{}:{}@db/hr".format(user, password)',
        'headers = {"Authorization": f"Bearer {token}"}',
    ],
)
def test_code_that_only_handles_a_secret_is_not(tmp_path, line):
    (tmp_path / "a.py").write_text(line)
    assert lines_with_secrets(tmp_path / "a.py") == []
