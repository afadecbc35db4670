"""Events for tests, each record known by its ISN."""

import json


def insert(number, tx=None, op="insert", file="EMP", **data):
    return {"op": op, "file": file, "data": {"ISN": number, **data}} | ({"tx": tx} if tx else {})


def inserts(*bounds, **options):
    return [insert(number, **options) for number in range(*bounds)]


def commit(tx):
    return {"op": "commit", "tx": tx}


def create(file="EMP", **types):
    fields = [{"name": name, "type": kind} for name, kind in {"ISN": "integer", **types}.items()]
    return {"op": "create", "file": file, "key": ["ISN"], "fields": fields}


def as_lines(*events):
    """Bytes go in as they are."""
    return b"".join(
        each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n" for each in events
    )
