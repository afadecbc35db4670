"""The framing of DRDA, the protocol of DB2, and the names of its code points."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum

_CHAINED = 0x40
_SAME_CORRELATOR = 0x10
_CONTINUED = 0x8000
_LONGEST_SEGMENT = 0x7FFF


class Code(IntEnum):
    """Code points, under the names that the standard gives them."""

    # Commands
    EXCSAT = 0x1041
    ACCSEC = 0x106D
    SECCHK = 0x106E
    ACCRDB = 0x2001
    CLSQRY = 0x2005
    CNTQRY = 0x2006
    DSCSQLSTT = 0x2008
    EXCSQLIMM = 0x200A
    EXCSQLSTT = 0x200B
    OPNQRY = 0x200C
    PRPSQLSTT = 0x200D
    RDBCMM = 0x200E
    RDBRLLBCK = 0x200F
    EXCSQLSET = 0x2014
    DISCONNECT = 0xC004  # IBM's own
    # Replies
    SECCHKRM = 0x1219
    EXCSATRD = 0x1443
    ACCSECRD = 0x14AC
    ACCRDBRM = 0x2201
    OPNQRYRM = 0x2205
    ENDQRYRM = 0x220B
    ENDUOWRM = 0x220C
    RDBNFNRM = 0x2211
    OPNQFLRM = 0x2212
    # Objects
    EXTDTA = 0x146C
    SQLCARD = 0x2408
    SQLDARD = 0x2411
    SQLDTA = 0x2412
    SQLSTT = 0x2414
    QRYDSC = 0x241A
    QRYDTA = 0x241B
    # Parameters
    FDODSC = 0x0010
    TYPDEFNAM = 0x002F
    TYPDEFOVR = 0x0035
    PRDID = 0x112E
    SRVCLSNM = 0x1147
    SVRCOD = 0x1149
    SRVRLSLV = 0x115A
    EXTNAM = 0x115E
    SRVNAM = 0x116D
    CCSIDSBC = 0x119C
    CCSIDDBC = 0x119D
    CCSIDMBC = 0x119E
    USRID = 0x11A0
    PASSWORD = 0x11A1
    SECMEC = 0x11A2
    SECCHKCD = 0x11A4
    MGRLVLLS = 0x1404
    FDODTA = 0x147A
    QRYPRCTYP = 0x2102
    RDBNAM = 0x2110
    PKGNAMCSN = 0x2113
    UOWDSP = 0x2115
    RTNSQLDA = 0x2116
    SQLCSRHLD = 0x211F
    TYPSQLDA = 0x2146
    QRYATTUPD = 0x2150
    QRYINSID = 0x215B
    LMTBLKPRC = 0x2417
    # Managers
    AGENT = 0x1403
    SECMGR = 0x1440
    CMNTCPIP = 0x1474
    SQLAM = 0x2407
    RDB = 0x240F


class Kind(IntEnum):
    """What a message is."""

    REQUEST = 1
    REPLY = 2
    OBJECT = 3


@dataclass
class Request:
    """A command, and the objects that came with it."""

    correlator: int
    code: int
    parameters: dict
    objects: list = field(default_factory=list)

    def contents(self, code):
        return [content for each, content in self.objects if each == code]


def item(code, *parts):
    """Puts the length and the code point before some content."""
    content = b"".join(parts)
    if len(content) + 4 > _LONGEST_SEGMENT:
        return struct.pack(">HHI", _CONTINUED + 8, code, len(content)) + content
    return struct.pack(">HH", len(content) + 4, code) + content


def number(code, value):
    return item(code, struct.pack(">H", value))


def text(code, value):
    return item(code, value.encode("cp500"))


def reply(code, *parts):
    return Kind.REPLY, item(code, *parts)


def data(code, *parts):
    return Kind.OBJECT, item(code, *parts)


def items(content):
    """Yields the code point and content of each item."""
    while content:
        size, code = struct.unpack_from(">HH", content)
        start = 4
        if size & _CONTINUED:
            # The length follows, unless the item is streamed and takes all that is left.
            start = size - _CONTINUED
            size = start + int.from_bytes(content[4:start]) if start > 4 else len(content)
        yield code, content[start:size]
        content = content[size:]


def read_chain(stream):
    """Reads the requests that the client sends in one go. There are none once it has hung up."""
    requests = []
    while len(header := stream.read(6)) == 6:
        size, _, flags, correlator = struct.unpack(">HBBH", header)
        segments = [stream.read((size & _LONGEST_SEGMENT) - 6)]
        while size & _CONTINUED:
            size = int.from_bytes(stream.read(2))
            segments.append(stream.read((size & _LONGEST_SEGMENT) - 2))
        found = list(items(b"".join(segments)))
        if flags & 0x0F == Kind.OBJECT:
            requests[-1].objects += found
        else:
            code, content = found[0]
            requests.append(Request(correlator, code, dict(items(content))))
        if not flags & _CHAINED:
            return requests
    return []


def framed(messages):
    """Chains messages, each of which is a correlator, a kind and its content."""
    frames = []
    for index, (correlator, kind, content) in enumerate(messages):
        flags = int(kind)
        if index + 1 < len(messages):
            flags |= _CHAINED
            if messages[index + 1][0] == correlator:
                flags |= _SAME_CORRELATOR
        rest = struct.pack(">BBH", 0xD0, flags, correlator) + content
        while len(rest) + 2 > _LONGEST_SEGMENT:
            frames.append(b"\xff\xff" + rest[: _LONGEST_SEGMENT - 2])
            rest = rest[_LONGEST_SEGMENT - 2 :]
        frames.append(struct.pack(">H", len(rest) + 2) + rest)
    return b"".join(frames)
