"""Scans one package in a child, and again without the module or class that hung or crashed it."""

from __future__ import annotations

import threading

import msgspec

from admin_gui.model.packages import REQUIREMENTS, Package, PassedOver, Scan, TypeDescription
from admin_gui.packages.process.child import Child, Ending
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.protocol import untyped
from admin_gui.packages.scan.locations import first_stamps

#: Each hang costs a whole time limit.
MAX_MISHAPS = 3


def scan_one(package: Package, time_limit: float, cancel: threading.Event) -> Scan:
    stamps = first_stamps(package)
    mishaps: list[PassedOver] = []
    timed_out = False
    while True:
        attempt = _Attempt(Scan(package, stamps=stamps))
        is_last = len(mishaps) == MAX_MISHAPS
        ending = attempt.run([each.name for each in mishaps], is_last, time_limit, cancel)
        timed_out |= ending.how == ExitKind.TIMED_OUT
        if ending.how == ExitKind.FINISHED:
            break
        mishaps.append(
            PassedOver(
                attempt.name or package.title, ending.reason(attempt.step), True, ending.traceback
            )
        )
        if attempt.is_everything or is_last:
            attempt.nothing_loaded = attempt.is_everything
            break
    scan = attempt.scan
    scan.passed_over += mishaps
    scan.timed_out_after = time_limit if timed_out else 0
    if is_last:
        reason = f"After {MAX_MISHAPS} hangs or crashes, what follows {mishaps[-1].name} was not looked at."
        scan.passed_over.append(PassedOver(package.title, reason))
    if attempt.nothing_loaded and (
        fault := next((each for each in scan.passed_over if each.is_fault), None)
    ):
        scan.passed_over.remove(fault)
        scan.error, scan.traceback = fault.reason, fault.traceback
    if attempt.needs_problem:
        scan.passed_over.append(PassedOver(REQUIREMENTS, attempt.needs_problem))
    scan.version = scan.version or next((each.version for each in scan.types if each.version), "")
    return scan


class _Attempt:
    """What one child has reported so far."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        #: The module or class at hand, what is being done with it, and whether nothing is left without it.
        self.name, self.step, self.is_everything = "", "Loading", True
        self.nothing_loaded = False
        self.needs_problem = ""

    def run(
        self, skip: list[str], is_last: bool, time_limit: float, cancel: threading.Event
    ) -> Ending:
        scan = self.scan
        job = {
            "package": msgspec.to_builtins(scan.package),
            "skip": skip,
            "stop_at": skip[-1] if is_last else "",
        }
        with Child(
            untyped("admin_gui.packages.scan.scan_worker"),
            job,
            time_limit,
            cancel=cancel,
            patient=True,
        ) as child:
            for message in child:
                match message:
                    case {"stamp": [path, value]}:
                        scan.stamps.setdefault(path, value)
                    case {"step": [name, step]}:
                        self.name, self.step, self.is_everything = (
                            name,
                            step,
                            not name or message.get("only", False),
                        )
                        child.restart_clock(time_limit)
                    case {"type": plain}:
                        scan.types.append(
                            msgspec.convert({**plain, "package": scan.package}, TypeDescription)
                        )
                    case {"passed_over": fields}:
                        scan.passed_over.append(msgspec.convert(fields, PassedOver))
                    case {"needs": [lines, unmet, problem, _]}:
                        scan.requirements, scan.unmet_requirements, self.needs_problem = (
                            lines,
                            unmet,
                            problem,
                        )
                    case {"version": version}:
                        scan.version = version
                    case {"nothing_loaded": True}:
                        self.nothing_loaded = True
                    case {"error": error, "traceback": traceback}:
                        scan.error, scan.traceback = error, traceback
        assert child.ending
        if child.ending.how == ExitKind.FINISHED or child.ending.traceback:
            return child.ending
        return msgspec.structs.replace(child.ending, traceback=child.output.text())
