"""Loads into PostgreSQL against the same records from a file, as whole processes."""

from tests.benchmarks.initial_state import RECORDS, best_costs, memory_of

#: What each step does, and its target.
_LOADS = {
    "first": ("A first load of {} into PostgreSQL", "no slower"),
    "unfolded": ("A load of {} right after the run that read them", "no slower"),
    "again": ("A reload of {} that also deletes the old rows", "none"),
}


def _take_steps(new_environment):
    environment = new_environment()
    costs = {"file": environment.deliver_file()}
    environment.move_target()
    costs["unfolded"] = environment.reload()
    costs["first"] = environment.load_new_target()
    # This comes last, since the server goes on clearing up after it.
    costs["again"] = environment.reload()
    return costs


def measure():
    many, few = best_costs(_take_steps)
    for step, (text, target) in _LOADS.items():
        work = text.format(f"{RECORDS:,} records")
        work += f" ({memory_of(step, many, few)})"
        yield work, many[step].seconds, many["file"].seconds, "the same from a file", target
