"""Makes large installations for the benchmarks."""

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry

PACKAGE = """
from admin_gui.sdk import AbstractTarget, Boolean, Choice, Directory, Group, Number, String

class Kind{number}(AbstractTarget):
    def getMetadata(self):
        return [
            String("host", "Host", required=True, help="Its name or address."),
            Number("port", "Port", default=5432, whole=True),
            Directory("folder", "Folder"),
            Choice("mode", "Mode", ["fast", "safe"], default="safe"),
            Group("Login", [String("user", "User"),
                            String("password", secret=True), Boolean("tls", "TLS")]),
        ]

    def getProperties(self):
        return [String("field"), Boolean("mask"), Number("keep")] if {number} % 4 == 0 else []
"""
TARGET = """  <Target name="Target {number}" type="Kind{kind}" class="kind{kind}.Kind{kind}"
    description="No. {number}">
    <Parameter name="host" value="db{number}.example.org"/>
    <Parameter name="port" value="{number}"/>
    <Parameter name="folder" value="out/{number}"/>
  </Target>
"""


def make(root, environments, packages_each=4, targets_each=100):
    """Returns the environments' folders, with every package scanned."""
    folders = []
    for site in range(environments):
        folder = root / f"Site {site}"
        (folder / "packages").mkdir(parents=True)
        kinds = range(site * packages_each, (site + 1) * packages_each)
        for kind in kinds:
            (folder / "packages" / f"kind{kind}.py").write_text(PACKAGE.format(number=kind))
        body = [f'  <Package path="packages/kind{kind}.py"/>\n' for kind in kinds]
        numbers = range(site * targets_each, (site + 1) * targets_each)
        body += [
            TARGET.format(number=number, kind=kinds[number % packages_each]) for number in numbers
        ]
        (folder / "context.xml").write_text(
            f'<Context formatVersion="1" name="{folder.name}">\n{"".join(body)}</Context>\n'
        )
        registry.remember(folder, folder.name)
        LoadedEnvironment.load(folder)
        folders.append(folder)
    return folders
