"""Fills a Java library folder with ActiveMQ's client, for javax.jms or for jakarta.jms."""

import shutil
import struct
import zipfile

from tests.builtin.messaging.message_queue.activemq import LIBRARIES

CLIENT_JARS = [
    "activemq-client.jar",
    "geronimo-jms_1.1_spec.jar",
    "geronimo-j2ee-management-1.1-spec.jar",
    "hawtbuf.jar",
    "slf4j-api.jar",
]
UTF8 = 1
WIDE_CONSTANTS = (5, 6)
#: The size of each other kind of constant in a class file.
CONSTANT_SIZES = {7: 2, 8: 2, 16: 2, 19: 2, 20: 2, 15: 3, 5: 8, 6: 8}


def copy_client(folder):
    folder.mkdir(exist_ok=True)
    for name in CLIENT_JARS:
        shutil.copy(LIBRARIES / name, folder)


def copy_client_for_jakarta(folder):
    """Debian has no client for jakarta.jms, so the package is renamed within the class files."""
    folder.mkdir(exist_ok=True)
    for name in CLIENT_JARS:
        with zipfile.ZipFile(LIBRARIES / name) as old, zipfile.ZipFile(folder / name, "w") as new:
            for entry in old.namelist():
                content = old.read(entry)
                if entry.endswith(".class") and b"javax/jms" in content:
                    content = _renamed(content)
                new.writestr(entry.replace("javax/jms", "jakarta/jms"), content)


def _renamed(class_file):
    (count,) = struct.unpack_from(">H", class_file, 8)
    parts = [class_file[:10]]
    start = 10
    index = 1
    while index < count:
        kind = class_file[start]
        if kind == UTF8:
            end = start + 3 + int.from_bytes(class_file[start + 1 : start + 3])
            text = class_file[start + 3 : end].replace(b"javax/jms", b"jakarta/jms")
            parts.append(struct.pack(">BH", UTF8, len(text)) + text)
        else:
            end = start + 1 + CONSTANT_SIZES.get(kind, 4)
            parts.append(class_file[start:end])
        start = end
        index += 2 if kind in WIDE_CONSTANTS else 1
    return b"".join([*parts, class_file[start:]])
