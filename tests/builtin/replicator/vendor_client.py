"""Has adapya-era, the vendor's open client, read and build messages.

Its code and byte order are module-wide, so each use is a process of its own.
"""

import contextlib
import importlib.util
import io
import json
import sys
import sysconfig
import time
from pathlib import Path

from adapya.base import datamap
from adapya.base.defs import Abuf
from adapya.era import reptor, urb


def _initial_state_script():
    """Imports the client's readris.py, which lays a record out by a field table."""
    path = next(
        path
        for folder in (sysconfig.get_path("scripts"), Path(urb.__file__).parents[5] / "bin")
        if (path := Path(folder, "readris.py")).exists()
    )
    specification = importlib.util.spec_from_file_location("readris", path)
    script = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(script)
    # The script imports and sets these only when it is run.
    vars(script).update(urb=urb, datamap=datamap, verbose=0)
    vars(script).update(Datamap=datamap.Datamap, Periodic=datamap.Periodic)
    # Its own way to spell names lies in a module that loads Adabas's native library.
    script.fixnamestyle = lambda name, namestyle: name.replace("-", namestyle)
    return script


def _values(fields):
    return {name: _value(getattr(fields, name)) for name in fields.keylist}


def _value(value):
    if isinstance(value, datamap.Datamap):
        return _values(value)
    if isinstance(value, datamap.Multiple):
        return [_value(item) for item in value]
    return value


def read(path):
    """Returns what it finds in messages that are given as lines of hexadecimal, and its time."""
    script = _initial_state_script()
    found = []

    def take_image(image, _):
        script.recordmap.buffer = image.buffer
        script.recordmap.offset = image.offset + image.urbdlenh
        found.append([image.urbdtyp, _values(script.recordmap)])

    reader = reptor.Replicator()
    reader.setHandler("URBF", script.gformatProcess)
    reader.setHandler("URBD", take_image)
    reader.setHandler(
        "URBT", lambda t, _: found.append([t.urbtsnam, t.urbttsnr, t.urbtdbid, t.urbtrcnt])
    )
    reader.setHandler("URBR", lambda r, _: found.append([r.urbrtyp, r.urbrfnr, r.urbrisn]))
    messages = [bytes.fromhex(line) for line in Path(path).read_text().split()]
    began = time.process_time()
    for message in messages:
        reader.process(message, len(message))
    return {"seconds": time.process_time() - began, "found": found}


def build(code, order, image):
    """Returns a message in hexadecimal, with an update of ISN 828 in file 11 of database 12."""
    data = bytes.fromhex(image)
    is_ebcdic = code == "ebcdic"
    size = 64 + 128 + 64 + 32 + len(data) + 32
    architecture = (order == "little") + (2 if is_ebcdic else 8)
    start = {"snam": "VENDOR", "tsnr": 5, "rcnt": 1, "dbid": 12, "arc": architecture}
    elements = [
        (urb.Urbh, 64, {"vers": "01", "bord": 1, "lent": size, "msnr": 1}),
        (urb.Urbt, 128, {**start, "acod": 37 if is_ebcdic else 819}),
        (urb.Urbr, 64, {"rsnr": 1, "dcnt": 1, "fnr": 11, "isn": 828, "typ": "U"}),
        (urb.Urbd, 32 + len(data), {"lenh": 32, "lend": len(data), "typ": "A"}),
        (urb.Urbe, 32, {"snam": "VENDOR", "tsnr": 5}),
    ]
    buffer = Abuf(size)
    offset = 0
    for element_type, length, members in elements:
        element = element_type(buffer=buffer, offset=offset)
        element.setEbcdic(is_ebcdic)
        element.setByteOrder(datamap.NETWORKBO if order == "big" else datamap.NATIVEBO)
        prefix = element_type.__name__.lower()
        for name, value in {"eye": prefix.upper(), "len": length, **members}.items():
            assert prefix + name in element.keylist, prefix + name
            setattr(element, prefix + name, value)
        offset += length
    message = buffer.raw
    return (message[:288] + data + message[288 + len(data) :]).hex()


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()):
        answer = {"read": read, "build": build}[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(answer, default=str))
