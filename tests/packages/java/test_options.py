"""A password in the JVM's options reaches the target's JVM, and no front end."""

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.folder import Environment
from admin_gui.packages.java.settings import expanded_jvm_options, java_settings, jvm_options

OPTIONS = "-Xmx1g -Ddb.password='hunter 9' -Da.password=${secret:Far away.password} -Db=1"


def write_options(site):
    written = f'<Parameter name="javaOptions" value="{OPTIONS}"/><Package path="absent.jar"/>'
    site.type_in("</Context>", f"{written}</Context>")
    return Environment.load(site.folder)


def test_a_password_that_was_written_by_hand_is_in_no_view(site):
    write_options(site)
    assert "hunter" not in repr(LoadedEnvironment.load(site.folder).front_end_view)


def test_a_scan_gets_the_options_that_hold_no_password(site):
    assert jvm_options(java_settings(write_options(site))) == ["-Xmx1g", "-Db=1"]


def test_a_target_gets_the_password(site):
    assert "-Ddb.password=hunter 9" in expanded_jvm_options(write_options(site), str)
