"""Stands in for ssh: `python ssh_stand_in.py PORT ARGUMENT...`.

It hands its arguments and its input to the fixture `remote` on loopback, and does as that says.
"""

import json
import os
import socket
import struct
import sys
import threading

#: A record's kind, and the length of its data or else the exit status.
RECORD = struct.Struct(">cI")
OUTPUT = b"o"
ERRORS = b"e"
EXIT = b"x"


def forward_input(relay):
    try:
        while data := os.read(0, 65536):
            relay.sendall(data)
        relay.shutdown(socket.SHUT_WR)
    except OSError:
        pass


def main():
    port, *arguments = sys.argv[1:]
    if "-G" in arguments:
        return 0  # it has no config to print
    relay = socket.create_connection(("127.0.0.1", int(port)))
    relay.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    relay.sendall(json.dumps(arguments).encode() + b"\n")
    threading.Thread(target=forward_input, args=[relay], daemon=True).start()
    records = relay.makefile("rb")
    while len(header := records.read(RECORD.size)) == RECORD.size:
        kind, number = RECORD.unpack(header)
        if kind == EXIT:
            return number
        stream = sys.stdout.buffer if kind == OUTPUT else sys.stderr.buffer
        stream.write(records.read(number))
        stream.flush()
    return 255


if __name__ == "__main__":
    try:
        os._exit(main())
    except OSError:
        os._exit(255)
