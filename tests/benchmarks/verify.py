"""Verify Data against a load of the same records into PostgreSQL, as whole processes."""

import sys

from tests.benchmarks.initial_state import RECORDS, best_costs, cost_of, memory_of
from tests.benchmarks.timing import PROGRAM
from tests.builtin.database import servers

#: Runs a command that is meant to end with status 1.
_DIFFERING = "import subprocess, sys; sys.exit(subprocess.run(sys.argv[1:]).returncode != 1)"
#: What each step does, and its target.
_VERIFICATIONS = {
    "equal": ("Verify {} in PostgreSQL", "no slower"),
    "unfolded": ("Verify {} right after the run that read them", "none"),
    "differing": ("Verify {} that all differ", "none"),
}


def _take_steps(new_environment):
    environment = new_environment()
    environment.deliver_file()
    costs = {"unfolded": environment.verify()}
    costs["load"] = environment.load_new_target()
    costs["equal"] = environment.verify()
    servers.execute(environment.url, "UPDATE employees SET name = 'X'")
    verify = [*PROGRAM, "verify", environment.folder, environment.target]
    costs["differing"] = cost_of(sys.executable, "-c", _DIFFERING, *verify)
    return costs


def measure():
    many, few = best_costs(_take_steps)
    for step, (text, target) in _VERIFICATIONS.items():
        work = text.format(f"{RECORDS:,} records")
        work += f" ({memory_of(step, many, few)})"
        yield work, many[step].seconds, many["load"].seconds, "their first load", target
